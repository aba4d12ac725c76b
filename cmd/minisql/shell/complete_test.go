package shell

import (
	"strings"
	"testing"

	"github.com/minisql/minisql"
)

func TestCompletion(t *testing.T) {
	db, err := minisql.Open(minisql.Config{Demo: true})
	if err != nil {
		t.Fatal(err)
	}
	s := New(db, nil, false)
	for entry, want := range map[string]string{
		"SELE|":                     "SELECT",
		"sele|":                     "select",
		"SELECT * FROM ev|":         "events",
		"SELECT * FROM sys.p|":      "sys.partitions",
		"SELECT u.pl| FROM users u": "u.plan",
		"SELECT bal| FROM users":    "",
		"SET broadcast_t|":          "broadcast_threshold",
		"UPDATE accounts SET bal|":  "balance",
		"USE d|":                    "demo",
		`\f|`:                       `\format`,
		`\format js|`:               "json jsonl",
	} {
		before, after, _ := strings.Cut(entry, "|")
		if _, got := s.complete(before, after); strings.Join(got, " ") != want {
			t.Errorf("%s completes to %q, not %q", entry, got, want)
		}
	}
}

func TestEnterRunsOnlyAWholeEntry(t *testing.T) {
	for entry, want := range map[string]bool{
		"": true, "SELECT 1;": true, "SELECT 1; -- done": true, `\d`: true,
		"SELECT 1": false, "SELECT ';": false, "SELECT 1; SELECT": false, "/* ; ": false,
	} {
		if isComplete(entry) != want {
			t.Errorf("isComplete(%q) is not %v", entry, want)
		}
	}
}
