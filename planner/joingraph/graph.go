// Package joingraph says in which orders a tree of joins may be run.
//
// A [Graph] is such a tree, taken apart. Its relations are the inputs that are
// not themselves taken apart. Most are free: inner joins may pair them in any
// order. The right input of a left, semi, anti or mark join is dependent: it
// joins by that kind of join, alone, to any set that has the relations that its
// conditions read. Those are the conflict rules, and they allow
//
//	(a LEFT JOIN b ON a.x = b.x) JOIN c ON a.y = c.y
//
// to join a with c first, but never b with c. A full join is a graph of its own.
//
// Equalities between free relations form classes, so that a.x = b.x and b.x = c.x
// let a join c directly. Any other condition is a predicate, tested at the lowest
// join that has all its columns.
package joingraph

import (
	"iter"
	"math/bits"

	"github.com/minisql/minisql/internal/expr"
	"github.com/minisql/minisql/planner/logical"
)

// Set is some of a graph's relations.
type Set uint64

// maxRelations is how many relations a Set can hold. Larger trees become several graphs.
const maxRelations = 64

// Only returns the set of one relation.
func Only(relation int) Set { return 1 << relation }

// Len returns the number of relations.
func (s Set) Len() int { return bits.OnesCount64(uint64(s)) }

// First returns the lowest-numbered relation.
func (s Set) First() int { return bits.TrailingZeros64(uint64(s)) }

// Contains reports whether every relation of other is in s.
func (s Set) Contains(other Set) bool { return other&^s == 0 }

// All yields the relations in order.
func (s Set) All() iter.Seq[int] {
	return func(yield func(int) bool) {
		for rest := s; rest != 0 && yield(rest.First()); {
			rest &= rest - 1
		}
	}
}

// A Pair is two sets that might be joined.
type Pair [2]Set

// Graph is a tree of joins, apart from their order.
type Graph struct {
	Relations []Relation
	// Written is the joins as the query has them, lowest first.
	Written []Pair

	classes    [][]operand // each in order of preference
	predicates []predicate
	computed   []computed
}

// Relation is one input of a graph.
type Relation struct {
	// Node includes the conditions and key expressions that concern this relation alone.
	Node logical.Node
	// Kind is Inner for a free relation.
	Kind logical.JoinKind

	columns    expr.ColumnSet
	neighbours Set
	// Of a dependent relation:
	requires Set
	on       []predicate
	mark     expr.Column
}

// An operand is a column, and the least set that produces it.
type operand struct {
	column expr.Column
	home   Set
}

type predicate struct {
	condition expr.Expr
	reads     expr.ColumnSet
	needs     Set
	// An equality that can be a join's key has operands with homes.
	left, right operand
	nullSafe    bool
}

// computed is a key expression that reads several relations.
type computed struct {
	expr.Assignment
	home Set
}

// Key is an equality between a column of each side of a join.
type Key struct {
	Left, Right expr.ColumnID
	NullSafe    bool
}

// Edge is how to join two sets.
type Edge struct {
	Kind        logical.JoinKind
	Left, Right Set
	Keys        []Key
	Residual    []expr.Expr
	Mark        expr.Column
	// The join's output is filtered by After, given the Computed columns, and filtered by Last.
	After    []expr.Expr
	Computed []expr.Assignment
	Last     []expr.Expr
}

// Whole returns the set of all relations.
func (g *Graph) Whole() Set { return upTo(len(g.Relations) - 1) }

// upTo returns the relations from the first to last.
func upTo(last int) Set { return Only(last)<<1 - 1 }

// dependent returns the dependent relation that is all of s, or nil.
func (g *Graph) dependent(s Set) *Relation {
	if relation := &g.Relations[s.First()]; s.Len() == 1 && relation.Kind != logical.Inner {
		return relation
	}
	return nil
}

// KindOf returns the kind of join by which a set joins others: Inner, unless it is one dependent relation.
func (g *Graph) KindOf(s Set) logical.JoinKind {
	if relation := g.dependent(s); relation != nil {
		return relation.Kind
	}
	return logical.Inner
}

// Allows reports whether two disjoint sets may be joined to each other.
func (g *Graph) Allows(pair Pair) bool {
	left, right := g.orient(pair)
	relation := g.dependent(right)
	return relation == nil || g.dependent(left) == nil && left.Contains(relation.requires)
}

// orient puts a dependent relation on the right, and otherwise keeps the written order.
func (g *Graph) orient(pair Pair) (left, right Set) {
	left, right = pair[0], pair[1]
	if g.dependent(left) != nil || g.dependent(right) == nil && right.First() < left.First() {
		return right, left
	}
	return left, right
}

// Edge returns the join of a pair that the graph allows.
func (g *Graph) Edge(pair Pair) (edge Edge) {
	edge.Left, edge.Right = g.orient(pair)
	if relation := g.dependent(edge.Right); relation != nil {
		edge.Kind, edge.Mark = relation.Kind, relation.mark
		for i := range relation.on {
			edge.match(&relation.on[i])
		}
	}
	for _, class := range g.classes {
		if left, right := representative(class, edge.Left), representative(class, edge.Right); left != nil && right != nil {
			edge.Keys = append(edge.Keys, Key{Left: left.ID, Right: right.ID})
		}
	}
	var fresh expr.ColumnSet
	for _, column := range g.computed {
		if edge.completes(column.home) {
			edge.Computed = append(edge.Computed, column.Assignment)
			fresh.Add(column.Column.ID)
		}
	}
	for i := range g.predicates {
		switch p := &g.predicates[i]; {
		case !edge.completes(p.needs):
		case p.reads.Intersects(fresh):
			edge.Last = append(edge.Last, p.condition)
		case edge.Kind != logical.Inner:
			edge.After = append(edge.After, p.condition)
		default:
			edge.match(p)
		}
	}
	return edge
}

// completes reports whether this is the lowest join to have all of s.
func (e *Edge) completes(s Set) bool {
	return (e.Left | e.Right).Contains(s) && !e.Left.Contains(s) && !e.Right.Contains(s)
}

// match makes a predicate part of what a pair of rows must satisfy.
func (e *Edge) match(p *predicate) {
	left, right := &p.left, &p.right
	if !e.Left.Contains(left.home) {
		left, right = right, left
	}
	if left.home != 0 && e.Left.Contains(left.home) && e.Right.Contains(right.home) {
		e.Keys = append(e.Keys, Key{left.column.ID, right.column.ID, p.nullSafe})
	} else {
		e.Residual = append(e.Residual, p.condition)
	}
}

// representative returns the member that stands for a class in s, or nil.
func representative(class []operand, s Set) *expr.Column {
	for i := range class {
		if s.Contains(class[i].home) {
			return &class[i].column
		}
	}
	return nil
}

// Live returns the columns that joins above s read. Some belong to other relations.
func (g *Graph) Live(s Set) (live expr.ColumnSet) {
	add := func(columns expr.ColumnSet) {
		for id := range columns.All() {
			live.Add(id)
		}
	}
	for _, class := range g.classes {
		if column := representative(class, s); column != nil && representative(class, ^s) != nil {
			live.Add(column.ID)
		}
	}
	for i := range g.predicates {
		if p := &g.predicates[i]; !s.Contains(p.needs) {
			add(p.reads)
		}
	}
	for _, column := range g.computed {
		if !s.Contains(column.home) {
			add(expr.Reads(column.Value))
		}
	}
	for i := range g.Relations {
		if s&Only(i) == 0 || s == Only(i) {
			for _, p := range g.Relations[i].on {
				add(p.reads)
			}
		}
	}
	return live
}
