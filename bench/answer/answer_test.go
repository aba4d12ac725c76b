package answer

import (
	"math"
	"strings"
	"testing"
)

func TestCells(t *testing.T) {
	for _, test := range []struct {
		a, b  Cell
		agree bool
	}{
		{Exact("100.00"), Exact("100"), true},
		{Exact("100"), Exact("1"), false},
		{Exact("9007199254740993"), Exact("9007199254740992"), false},
		{Exact("0.3"), Double(0.30000000000000004), true},
		{Double(1), Double(1.000001), false},
		{Double(0.1), Real(0.1), true},
		{Double(math.NaN()), Double(math.NaN()), true},
		{Double(math.Inf(1)), Double(1), false},
		{Text("NULL"), Cell{}, false},
		{Text("1"), Exact("1"), false},
	} {
		if got := test.a.agrees(test.b); got != test.agree {
			t.Errorf("%v and %v agree: %v", test.a, test.b, got)
		}
	}
}

func rows(words string) (all []Row) {
	for word := range strings.FieldsSeq(words) {
		all = append(all, Row{Text(word)})
	}
	return all
}

func TestSameRows(t *testing.T) {
	for got, right := range map[string]bool{"b a a": true, "a b b": false, "a b": false, "a a b b": false} {
		if err := SameRows(rows(got), rows("a a b")); (err == nil) != right {
			t.Errorf("%s: %v", got, err)
		}
	}
}

func TestTies(t *testing.T) {
	forward, backward := rows("a1 a2 b1 c1 c2 c3"), rows("a2 a1 b1 c3 c2 c1")
	for got, right := range map[string]bool{
		"a2 a1 b1 c2": true, "a1 a2 b1 c3 c1": true,
		"a1 b1 a2 c1": false, "a1 a2 c1 c2": false, "a1 a1 b1 c1": false, "a1 a2 b1 d1": false,
	} {
		if err := SameUpToTies(rows(got), forward, backward); (err == nil) != right {
			t.Errorf("%s: %v", got, err)
		}
	}
}
