//go:build unix

package main

import (
	"fmt"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

func TestASignalEndsTheWaitForANamedPipe(t *testing.T) {
	for _, statement := range []string{"SELECT * FROM '%s';", "COPY (SELECT 1) TO '%s';", "\n\\i %s\n"} {
		path := filepath.Join(t.TempDir(), "pipe")
		if err := syscall.Mkfifo(path, 0o600); err != nil {
			t.Fatal(err)
		}
		d := drive(t)
		d.ask("SELECT 1;" + fmt.Sprintf(statement, path))
		time.Sleep(50 * time.Millisecond) // so that it is most likely waiting
		if err := d.Process.Signal(syscall.SIGTERM); err != nil {
			t.Fatal(err)
		}
		if err := d.Wait(); d.ProcessState.ExitCode() != interrupted {
			t.Errorf("%s ended with %v", statement, err)
		}
	}
}
