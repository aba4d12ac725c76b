package logical

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/minisql/minisql/internal/expr"
)

const (
	lineWidth = 100
	// maxIndent leaves room for text however deep the tree is.
	maxIndent = 60
)

// Format returns the lines of EXPLAIN LOGICAL: the plan as an indented tree, and then each shared result.
func Format(q *Query) []string {
	f := formatter{shared: SharedResults(q.Root)}
	f.tree(q.Root, 0)
	for _, shared := range f.shared {
		f.wrap("Shared "+f.sharedName(shared), 0)
		f.tree(shared.Root, 2)
	}
	return f.lines
}

type formatter struct {
	shared []*Shared
	lines  []string
}

func (f *formatter) sharedName(shared *Shared) string {
	return fmt.Sprintf("#%d %s", slices.Index(f.shared, shared)+1, shared.Name)
}

func (f *formatter) tree(n Node, indent int) {
	f.wrap(f.describe(n), min(indent, maxIndent))
	for _, input := range n.Inputs() {
		f.tree(*input, indent+2)
	}
}

// wrap adds text, broken at spaces where it can be. Further lines stand deeper than the node's inputs.
func (f *formatter) wrap(text string, indent int) {
	rest := []rune(text)
	for margin := indent; len(rest) > 0; margin = indent + 4 {
		line := string(rest[:min(len(rest), lineWidth-margin)])
		if space := strings.LastIndexByte(line, ' '); len(rest) > lineWidth-margin && space > 0 {
			line = line[:space+1]
		}
		rest = rest[utf8.RuneCountInString(line):]
		f.lines = append(f.lines, strings.Repeat(" ", margin)+strings.TrimRight(line, " "))
	}
}

func (f *formatter) describe(n Node) string {
	switch n := n.(type) {
	case *Scan:
		return "Scan " + aliased(n.Table.Name, n.Table.Name, n.Alias) + list(": ", n.Output, plainName)
	case *Reuse:
		return "Reuse " + aliased(f.sharedName(n.Source), n.Source.Name, n.Alias) + list(": ", n.Output, plainName)
	case *Values:
		return "Values " + rowCount(int64(len(n.Rows))) + list(": ", n.Output, plainName)
	case *Series:
		return fmt.Sprintf("Series %s from %s: %s", rowCount(n.Count), n.Start.SQL(), n.Output.Name)
	case *Filter:
		return "Filter " + namesAt(n).conditions(n.Conditions)
	case *Project:
		return "Project" + list(" ", n.Assignments, namesAt(n).assignment)
	case *Join:
		return describeJoin(n)
	case *Aggregate:
		return "Aggregate" + list(" ", n.Calls, expr.Aggregate.String) + list(" by ", n.Keys, namesAt(n).column)
	case *Window:
		return "Window" + list(" ", n.Calls, describeWindowCall) +
			list(" partition by ", n.PartitionBy, namesAt(n).column) + list(" order by ", n.OrderBy, expr.SortKey.String)
	case *Sort:
		return "Sort" + list(" ", n.Keys, expr.SortKey.String)
	case *Limit:
		return describeLimit(n)
	}
	return "Union" + list(" ", n.Columns(), plainName)
}

func describeJoin(join *Join) string {
	text := "Join " + join.Kind.String()
	if join.Kind == Mark {
		text += " as " + join.Mark.Name
	}
	if len(join.Conditions) > 0 {
		text += " on " + namesAt(join).conditions(join.Conditions)
	}
	return text
}

func describeLimit(limit *Limit) string {
	text := "Limit all"
	if limit.Count != NoLimit {
		text = fmt.Sprint("Limit ", limit.Count)
	}
	if limit.Offset > 0 {
		text += fmt.Sprint(" offset ", limit.Offset)
	}
	return text
}

func describeWindowCall(call expr.WindowCall) string {
	text := call.String()
	if call.IgnoreNulls {
		text += " ignore nulls"
	}
	if frame := call.Frame; frame != DefaultFrame {
		unit := [...]string{"range", "rows", "groups"}[frame.Unit]
		text += fmt.Sprintf(" %s between %s and %s", unit, describeBound(frame.Start), describeBound(frame.End))
	}
	return text
}

func describeBound(bound expr.FrameBound) string {
	kind := [...]string{"unbounded preceding", "preceding", "current row", "following", "unbounded following"}[bound.Kind]
	if bound.Offset == nil {
		return kind
	}
	return expr.Format(bound.Offset) + " " + kind
}

func aliased(label, name, alias string) string {
	if alias == "" || strings.EqualFold(alias, name) {
		return label
	}
	return label + " " + alias
}

func rowCount(rows int64) string {
	if rows == 1 {
		return "1 row"
	}
	return fmt.Sprint(rows, " rows")
}

func plainName(column expr.Column) string { return column.Name }

// list returns the items after a prefix, or nothing if there are none.
func list[T any](prefix string, items []T, format func(T) string) string {
	var text strings.Builder
	for _, item := range items {
		text.WriteString(prefix + format(item))
		prefix = ", "
	}
	return text.String()
}

// names counts the columns of each name that a node can read, so that only those that clash are qualified.
type names map[string]int

func namesAt(n Node) names {
	counts := names{}
	for _, input := range n.Inputs() {
		for _, column := range (*input).Columns() {
			counts[column.Name]++
		}
	}
	return counts
}

func (counts names) column(column expr.Column) string {
	if counts[column.Name] > 1 && column.Qualifier != "" {
		return column.Qualifier + "." + column.Name
	}
	return column.Name
}

func (counts names) conditions(conditions []expr.Expr) string {
	return expr.FormatWith(Connect(expr.And, conditions...), counts.column)
}

func (counts names) assignment(assignment expr.Assignment) string {
	value := expr.FormatWith(assignment.Value, counts.column)
	if Passes(assignment) || expr.Format(assignment.Value) == assignment.Column.Name {
		return value
	}
	return value + " AS " + assignment.Column.Name
}
