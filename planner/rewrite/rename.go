package rewrite

import (
	"slices"

	"github.com/minisql/minisql/internal/expr"
	"github.com/minisql/minisql/planner/logical"
)

// A renamer makes the nodes that a pass has yet to visit read some columns in place of others.
type renamer struct {
	query *logical.Query
	old   expr.ColumnSet
	next  map[expr.ColumnID]expr.Column
}

// renaming makes a pass that changes each node, after its inputs, and may replace the columns that it produces.
func renaming(change func(*renamer, logical.Node) logical.Node) func(*logical.Query) {
	return func(q *logical.Query) {
		r := &renamer{query: q, next: map[expr.ColumnID]expr.Column{}}
		eachNode(func(n logical.Node) logical.Node { return change(r, r.node(n)) })(q)
		q.Output = slices.Clone(q.Output)
		for i, column := range q.Output {
			q.Output[i].ID = r.column(column).ID
		}
	}
}

func (r *renamer) replace(old, next expr.Column) {
	r.old.Add(old.ID)
	r.next[old.ID] = next
	for i, hint := range r.query.Hints {
		if hint.Columns.Has(old.ID) {
			r.query.Hints[i].Columns = hint.Columns.Union(expr.SetOf(next))
		}
	}
}

func (r *renamer) column(column expr.Column) expr.Column {
	for r.old.Has(column.ID) {
		column = r.next[column.ID]
	}
	return column
}

func (r *renamer) node(n logical.Node) logical.Node {
	if len(r.next) == 0 {
		return n
	}
	logical.EachExpression(n, func(e *expr.Expr) { *e = r.expression(*e) })
	switch n := n.(type) {
	case *logical.Project:
		n.Assignments = r.assignments(n.Assignments)
	case *logical.Aggregate:
		n.Keys = distinctColumns(r.columns(n.Keys))
		for i := range n.Calls {
			r.call(&n.Calls[i])
		}
	case *logical.Window:
		n.PartitionBy, n.OrderBy = r.columns(n.PartitionBy), r.order(n.OrderBy)
		for i := range n.Calls {
			call := &n.Calls[i]
			r.call(&call.Aggregate)
			call.Frame.Start.Offset, call.Frame.End.Offset = r.expression(call.Frame.Start.Offset), r.expression(call.Frame.End.Offset)
		}
	case *logical.Sort:
		n.Keys = r.order(n.Keys)
	case *logical.Union:
		for i, arm := range n.Arms {
			n.Arms[i].Columns = r.columns(arm.Columns)
		}
	case *logical.Reuse:
		n.Reads = r.columns(n.Reads)
	}
	return n
}

func (r *renamer) expression(e expr.Expr) expr.Expr {
	if !readsAny(e, r.old) {
		return e
	}
	return expr.Rewrite(e, func(e expr.Expr) expr.Expr {
		if column, ok := e.(expr.Column); ok && r.old.Has(column.ID) {
			return r.column(column)
		}
		return e
	})
}

// assignments passes a column on once, even if it now stands for several.
func (r *renamer) assignments(all []expr.Assignment) (renamed []expr.Assignment) {
	var produced expr.ColumnSet
	for _, assignment := range all {
		if assignment.Column = r.column(assignment.Column); !produced.Has(assignment.Column.ID) {
			produced.Add(assignment.Column.ID)
			renamed = append(renamed, assignment)
		}
	}
	return renamed
}

func (r *renamer) call(call *expr.Aggregate) {
	call.Args, call.OrderBy = r.columns(call.Args), r.order(call.OrderBy)
}

func (r *renamer) columns(columns []expr.Column) []expr.Column {
	columns = slices.Clone(columns)
	for i, column := range columns {
		columns[i] = r.column(column)
	}
	return columns
}

func (r *renamer) order(keys []expr.SortKey) []expr.SortKey {
	keys = slices.Clone(keys)
	for i, key := range keys {
		keys[i].Column = r.column(key.Column)
	}
	return keys
}
