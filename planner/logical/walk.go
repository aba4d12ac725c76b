package logical

import (
	"iter"

	"github.com/minisql/minisql/internal/expr"
)

// Equated yields the two sides of an equality, null-safe or not, in both orders.
// It yields nothing for any other condition, or a volatile one.
func Equated(condition expr.Expr) iter.Seq2[expr.Expr, expr.Expr] {
	return func(yield func(a, b expr.Expr) bool) {
		call, ok := condition.(*expr.Call)
		if ok && (call.Name == expr.Equal || call.Name == expr.NotDistinct) && !expr.IsVolatile(call) {
			_ = yield(call.Args[0], call.Args[1]) && yield(call.Args[1], call.Args[0])
		}
	}
}

// Renaming assigns each of sources to the column at the same position.
func Renaming(columns, sources []expr.Column) []expr.Assignment {
	assignments := make([]expr.Assignment, len(columns))
	for i, column := range columns {
		assignments[i] = expr.Assignment{Column: column, Value: sources[i]}
	}
	return assignments
}

// Readers returns the Reuse nodes of a tree.
func Readers(n Node) (readers []*Reuse) {
	if reuse, ok := n.(*Reuse); ok {
		return []*Reuse{reuse}
	}
	for _, input := range n.Inputs() {
		readers = append(readers, Readers(*input)...)
	}
	return readers
}
