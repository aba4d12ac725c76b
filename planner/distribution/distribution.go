// Package distribution describes how a relation's rows lie across the nodes.
//
// What a plan's output is like is [Provided]. What an operator asks of its input
// is [Required]. [Satisfies] relates the two, and where it says no, the planner
// adds an exchange. Columns that always hold equal values stand for one another,
// and [Equalities] records which those are.
package distribution

import (
	"slices"

	"github.com/minisql/minisql/internal/expr"
)

// Provided is where the rows of a plan are.
type Provided struct {
	Kind Kind
	// Keys are the columns, in order, whose hash places each row of a Hashed relation.
	Keys []expr.ColumnID
	// Intact are columns none of whose values is on two nodes, though no rule says
	// which node has it. A table's unique columns are so until its rows move.
	Intact []expr.ColumnID
}

// Kind is a way for rows to lie.
type Kind uint8

// The kinds.
const (
	Scattered  Kind = iota // each row is on some node
	Hashed                 // each row is on the node that owns its keys
	Single                 // every row is on node 0
	Replicated             // every row is on every node
)

// Required is where an operator needs the rows of its input to be.
type Required struct {
	Need Need
	Keys []expr.ColumnID
}

// Need is a kind of requirement.
type Need uint8

// The needs.
const (
	Once        Need = iota // no row is on two nodes
	Together                // rows with equal keys are on one node, whichever it is
	OnOwner                 // each row is on the node that owns its keys, taken in order
	OnFirst                 // every row is on node 0
	OnEveryNode             // every row is on every node
)

// Satisfies reports whether rows that lie as provided also lie as required.
func Satisfies(provided Provided, required Required, equal Equalities) bool {
	among := func(column expr.ColumnID) bool { return equal.Among(column, required.Keys) }
	switch required.Need {
	case Together:
		outside := func(column expr.ColumnID) bool { return !among(column) }
		return provided.Kind == Single || slices.ContainsFunc(provided.Intact, among) ||
			provided.Kind == Hashed && !slices.ContainsFunc(provided.Keys, outside)
	case OnOwner:
		return provided.Kind == Hashed && slices.EqualFunc(provided.Keys, required.Keys, equal.Same)
	case OnFirst:
		return provided.Kind == Single
	case OnEveryNode:
		return provided.Kind == Replicated
	}
	return provided.Kind != Replicated
}

// Alike reports whether p and other say the same.
func (p Provided) Alike(other Provided, equal Equalities) bool {
	return p.Kind == other.Kind &&
		slices.EqualFunc(p.Keys, other.Keys, equal.Same) && slices.EqualFunc(p.Intact, other.Intact, equal.Same)
}

// Covers reports whether p says at least as much as other, and spreads rows as widely.
func (p Provided) Covers(other Provided, equal Equalities) bool {
	return (p.Kind == Hashed && other.Kind == Scattered || p.Kind == other.Kind && slices.EqualFunc(p.Keys, other.Keys, equal.Same)) &&
		!slices.ContainsFunc(other.Intact, func(column expr.ColumnID) bool {
			return !Satisfies(p, Required{Need: Together, Keys: []expr.ColumnID{column}}, equal)
		})
}

// Restrict forgets what p says of columns that are of no more use.
func (p Provided) Restrict(useful func(expr.ColumnID) bool) Provided {
	useless := func(column expr.ColumnID) bool { return !useful(column) }
	if slices.ContainsFunc(p.Keys, useless) {
		p.Kind, p.Keys = Scattered, nil
	}
	if slices.ContainsFunc(p.Intact, useless) {
		p.Intact = slices.DeleteFunc(slices.Clone(p.Intact), useless)
	}
	return p
}

// Rename returns p in terms of other columns, and forgets those that have no new name.
func (p Provided) Rename(rename func(expr.ColumnID) (expr.ColumnID, bool)) Provided {
	p = p.Restrict(func(column expr.ColumnID) bool {
		_, ok := rename(column)
		return ok
	})
	p.Keys, p.Intact = slices.Clone(p.Keys), slices.Clone(p.Intact)
	for _, columns := range [][]expr.ColumnID{p.Keys, p.Intact} {
		for i, column := range columns {
			columns[i], _ = rename(column)
		}
	}
	return p
}
