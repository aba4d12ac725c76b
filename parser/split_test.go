package parser

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func splitInPieces(script string, size int) (sources []Source) {
	var splitter Splitter
	for piece := range slices.Chunk([]byte(script), size) {
		sources = append(sources, splitter.Feed(string(piece))...)
	}
	if rest, ok := splitter.Flush(); ok {
		sources = append(sources, rest)
	}
	return sources
}

func TestSplit(t *testing.T) {
	for script, want := range map[string]string{
		"\uFEFFa;;\r\n é ; b -- c\n":       "[{a {1 1}} {é {2 2}} {b -- c {2 6}}]",
		"-- ;\n/* ; /* ; */ ; */ a; -- ;":  "[{a {2 19}}]",
		"a ';'';' \";\" `;`;b":             "[{a ';'';' \";\" `;` {1 1}} {b {1 18}}]",
		`a E'\';''\';' like'\';b`:          `[{a E'\';''\';' like'\' {1 1}} {b {1 23}}]`,
		"a $$;$$ $x$;$$;$x$ b$c$;$1;":      "[{a $$;$$ $x$;$$;$x$ b$c$ {1 1}} {$1 {1 25}}]",
		"a; /* never closed; ":             "[{a {1 1}} {/* never closed; {1 4}}]",
		"-- old line ending\ra; 'open; ; ": "[{a {1 20}} {'open; ; {1 23}}]",
	} {
		for size := 1; size <= len(script); size++ {
			if got := fmt.Sprint(splitInPieces(script, size)); got != want {
				t.Fatalf("%q in pieces of %d:\n got %s\nwant %s", script, size, got, want)
			}
		}
	}
}

func TestSplitterYieldsAtOnce(t *testing.T) {
	var splitter Splitter
	for _, step := range []struct {
		text    string
		yields  int
		pending bool
	}{
		{"--note", 0, false}, {"\n/* ;", 0, true}, {"*/", 0, false}, {"a", 0, true}, {"';", 0, true}, {"';", 1, false},
	} {
		if got := splitter.Feed(step.text); len(got) != step.yields || splitter.Pending() != step.pending {
			t.Fatalf("after %q: yielded %v, pending %v", step.text, got, splitter.Pending())
		}
	}
}

func TestSplitterDropsOverflow(t *testing.T) {
	const piece = 1 << 20
	sources := splitInPieces("SELECT "+strings.Repeat("1,", MaxStatementBytes/2+2*piece)+"; SELECT 2", piece)
	if len(sources) != 2 || sources[1].Text != "SELECT 2" {
		t.Fatalf("got %d statements", len(sources))
	}
	if kept := len(sources[0].Text); kept <= MaxStatementBytes || kept > MaxStatementBytes+piece {
		t.Errorf("kept %d bytes", kept)
	}
}
