package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"minisql": main}) }

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:           "testdata",
		UpdateScripts: os.Getenv("UPDATE") != "",
		Cmds:          map[string]func(*testscript.TestScript, bool, []string){"exits": exits},
	})
}

// exits runs minisql with the arguments after the first, which is the status that it must end with.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	status := 0
	if failure, ok := ts.Exec("minisql", args[1:]...).(*exec.ExitError); ok { //nolint:errorlint // it is never wrapped
		status = failure.ExitCode()
	}
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("the status is %d", status)
	}
}

// A driver talks to the command over pipes, as a program would.
type driver struct {
	*exec.Cmd
	ask func(text string) (answer map[string]any)
}

func drive(t *testing.T, args ...string) driver {
	command := exec.CommandContext(t.Context(), "minisql", append(args, "--format", "json")...)
	in, _ := command.StdinPipe()
	out, _ := command.StdoutPipe()
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = command.Wait() })
	lines := bufio.NewReader(out)
	return driver{command, func(text string) (answer map[string]any) {
		fmt.Fprint(in, text)
		line, err := lines.ReadBytes('\n')
		if err != nil || json.Unmarshal(line, &answer) != nil {
			t.Fatalf("%s gave %q, %v", text, line, err)
		}
		return answer
	}}
}

func TestEachStatementIsAnsweredAtItsSemicolon(t *testing.T) {
	d := drive(t, "--keep-going")
	for _, exchange := range [][3]string{
		{"CREATE TABLE t (s VARCHAR);", "rows", "[]"},
		{"INSERT INTO t VALUES (';'), ('b'); SELECT", "rows_affected", "2"},
		{" min(s) FROM t;", "rows", "[[;]]"},
		{"\nSELECT nope;", "error", "line 2, column 8"},
		{"SELECT 1;", "rows", "[[1]]"},
	} {
		if answer := d.ask(exchange[0]); !strings.HasPrefix(fmt.Sprint(answer[exchange[1]]), exchange[2]) {
			t.Errorf("%s gave %v", exchange[0], answer)
		}
	}
}

func TestAnInterruptEndsAScript(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a process cannot be sent an interrupt")
	}
	d := drive(t)
	d.ask("SELECT 1; SELECT sum(i % 7) FROM generate_series(1, 1000000000000) AS g(i);")
	if err := d.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	if answer := d.ask(""); answer["error"] != "the statement was cancelled" {
		t.Errorf("got %v", answer)
	}
	if err := d.Wait(); d.ProcessState.ExitCode() != interrupted {
		t.Errorf("it ended with %v", err)
	}
}
