package estimate

import (
	"math"
	"slices"

	"github.com/minisql/minisql/internal/eval"
	"github.com/minisql/minisql/internal/expr"
)

// Filter estimates the rows of a relation that satisfy some conditions.
func (e *Estimator) Filter(input *Relation, conditions []expr.Expr) *Relation {
	share := e.selectivity(conditions, input)
	return newRelation(input.Rows*share, input.Columns, func(id expr.ColumnID) Column {
		direct, nulls := 1.0, input.Column(id).Nulls
		for _, condition := range conditions {
			if reads := expr.Reads(condition); !reads.Has(id) || reads.Len() > 1 {
				continue
			}
			if _, ok := expr.AsCall(condition, expr.IsNotNull); ok {
				nulls = 0
			} else {
				direct *= e.selectivityOf(condition, input)
			}
		}
		column := input.Column(id).restrict(input.Rows, max(direct, share), share)
		column.Nulls = nulls
		return column
	})
}

// restrict describes the column when a share of the rows is left. Conditions on the
// column itself keep the share direct, and so choose values; the rest choose at random.
func (c *Column) restrict(rows, direct, share float64) Column {
	if direct == 0 {
		return unknown(1)
	}
	column := c.thin(rows, share)
	column.domain = c.domain * direct
	column.Distinct = Survivors(max(1, c.Distinct*direct), rows*direct, share/direct)
	return column
}

// selectivity returns the share of rows that satisfy every condition, taken as independent.
func (e *Estimator) selectivity(conditions []expr.Expr, rows *Relation) float64 {
	share := 1.0
	for _, condition := range conditions {
		share *= e.selectivityOf(condition, rows)
	}
	return share
}

// selectivityOf gives a condition the same answer each time, wherever a join order puts it.
func (e *Estimator) selectivityOf(condition expr.Expr, rows *Relation) float64 {
	call, ok := condition.(*expr.Call)
	if !ok || call.Name == expr.IsNull || call.Name == expr.IsNotNull {
		return guess(condition, rows) // draws know nothing of padding
	}
	share, known := e.selectivities[call]
	if known {
		return share
	}
	share = guess(condition, rows)
	if columns, batch := e.drawFor(condition); batch != nil {
		if passed, err := eval.CompileFilter([]expr.Expr{condition}, columns, nil).Select(batch); err == nil {
			share = weigh(len(passed), batch.Rows, share)
		}
	}
	e.selectivities[call] = share
	return share
}

// weigh returns a selectivity, given that so many sampled rows passed. When
// those are few, what was expected beforehand counts as one more observation.
func weigh(passed, sampled int, expected float64) float64 {
	if passed >= 4 {
		return float64(passed) / float64(sampled)
	}
	return float64(passed+1) / (float64(sampled) + 1/expected)
}

// The selectivities of conditions about which nothing is known.
const (
	someRange   = 1.0 / 3
	somePattern = 0.1
	someOther   = 0.5
)

// countsValues reports whether a condition's selectivity follows from a count of distinct values.
func countsValues(condition expr.Expr) bool {
	call, ok := condition.(*expr.Call)
	return ok && slices.Contains([]string{expr.Equal, expr.NotDistinct, expr.NotEqual, expr.In}, call.Name)
}

// guess estimates a condition from its shape, without running it.
func guess(condition expr.Expr, rows *Relation) float64 {
	call, ok := condition.(*expr.Call)
	if !ok {
		return someOther
	}
	switch call.Name {
	case expr.And, expr.Or:
		all, none := 1.0, 1.0
		for _, arg := range call.Args {
			share := guess(arg, rows)
			all, none = all*share, none*(1-share)
		}
		if call.Name == expr.And {
			return all
		}
		return 1 - none
	case expr.Not:
		return 1 - guess(call.Args[0], rows)
	case expr.Equal, expr.NotDistinct:
		return 1 / mostDistinct(call, rows)
	case expr.NotEqual:
		return math.Max(someOther, 1-1/mostDistinct(call, rows))
	case expr.In:
		return min(1, float64(len(call.Args)-1)/mostDistinct(call, rows))
	case expr.IsNull:
		return nullShare(call.Args[0], rows)
	case expr.IsNotNull:
		return 1 - nullShare(call.Args[0], rows)
	case expr.Less, expr.LessEqual, expr.Greater, expr.GreaterEqual:
		return someRange
	case expr.Like:
		return somePattern
	}
	return someOther
}

// mostDistinct returns the most values that any column of e has.
func mostDistinct(e expr.Expr, rows *Relation) float64 {
	most := 1.0
	for id := range expr.Reads(e).All() {
		most = max(most, rows.Column(id).Distinct)
	}
	return most
}

// nullShare takes e to be NULL when a column that it reads is.
func nullShare(e expr.Expr, rows *Relation) (share float64) {
	for id := range expr.Reads(e).All() {
		share = max(share, rows.Column(id).Nulls)
	}
	return share
}
