package distribution

import (
	"slices"

	"github.com/minisql/minisql/internal/expr"
)

// Equalities sorts columns into classes whose members are not distinct in any row.
// The zero value knows of none. Methods never change their receiver.
type Equalities []member

// A member is a column, and another that stands for its class.
type member struct{ column, leader expr.ColumnID }

func (e Equalities) leader(column expr.ColumnID) expr.ColumnID {
	for _, m := range e {
		if m.column == column {
			return m.leader
		}
	}
	return column
}

// Same reports whether two columns are equal in every row.
func (e Equalities) Same(a, b expr.ColumnID) bool { return a == b || e.leader(a) == e.leader(b) }

// Among reports whether a column is the same as one of others.
func (e Equalities) Among(column expr.ColumnID, others []expr.ColumnID) bool {
	return slices.ContainsFunc(others, func(other expr.ColumnID) bool { return e.Same(column, other) })
}

// Closure returns some columns and all that are the same as one of them.
func (e Equalities) Closure(columns expr.ColumnSet) expr.ColumnSet {
	closure := slices.Clone(columns)
	for _, m := range e {
		if columns.Has(m.column) {
			closure.Add(m.leader)
		}
	}
	for _, m := range e {
		if closure.Has(m.leader) {
			closure.Add(m.column)
		}
	}
	return closure
}

// With returns e and the fact that a equals b.
func (e Equalities) With(a, b expr.ColumnID) Equalities {
	kept, merged := e.leader(a), e.leader(b)
	if kept == merged {
		return e
	}
	more := append(slices.Clip(e), member{merged, kept})
	for i := range more {
		if more[i].leader == merged {
			more[i].leader = kept
		}
	}
	return more
}

// Beside returns the equalities of two relations that share no column.
func (e Equalities) Beside(other Equalities) Equalities { return slices.Concat(e, other) }
