package minisql_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/minisql/minisql"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func open(t testing.TB, config minisql.Config) *minisql.DB {
	t.Helper()
	db, err := minisql.Open(config)
	must(t, err)
	t.Cleanup(func() { must(t, db.Close()) })
	return db
}

func newSession(t testing.TB) *minisql.Session {
	return open(t, minisql.Config{DefaultNodes: 3}).NewSession()
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func execute(t testing.TB, session *minisql.Session, script string) minisql.Result {
	t.Helper()
	result, err := session.Exec(t.Context(), script)
	if err != nil {
		t.Fatalf("%s: %v", script, err)
	}
	return result
}

// readText returns a line for each row, with | between values.
func readText(rows *minisql.Rows, err error) (string, error) {
	if err != nil {
		return "", err
	}
	var lines []string
	for rows.NextBatch() {
		batch := rows.Batch()
		for row := range batch.Len() {
			values := make([]string, batch.Width())
			for column := range values {
				values[column] = batch.Column(column).Text(row)
			}
			lines = append(lines, strings.Join(values, "|"))
		}
	}
	return strings.Join(lines, "\n"), rows.Err()
}

func expect(t testing.TB, session *minisql.Session, want, query string, args ...any) {
	t.Helper()
	if got, err := readText(session.Query(t.Context(), query, args...)); err != nil || got != want {
		t.Errorf("%s\ngot  %q, %v\nwant %q", query, got, err, want)
	}
}

func expectError(t testing.TB, err error, part string) {
	t.Helper()
	if !strings.Contains(fmt.Sprint(err), part) {
		t.Errorf("got error %v, want one with %q", err, part)
	}
}

// eventually waits for what a background goroutine or the collector must bring about.
func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("still waiting for " + what)
		}
	}
}

func memoryInUse(db *minisql.DB) int64 {
	used, _ := db.Memory()
	return used
}
