// Package planner turns a logical query into a physical plan.
package planner

import (
	"errors"

	"github.com/minisql/minisql/catalog/options"
	"github.com/minisql/minisql/catalog/table"
	"github.com/minisql/minisql/planner/logical"
	"github.com/minisql/minisql/planner/physical"
)

// Request is what a statement may ask of a plan beyond its rows. The zero value asks nothing.
type Request struct {
	// Layout is where the output rows must be. Its shard key is positions in the query's
	// Output. A replicated layout gives every node every row; a random one moves nothing.
	Layout table.Layout
	// Force, if Join is not zero, is how the join of that number must run. The
	// plan keeps the order and the numbers that its joins would otherwise have.
	Join  int
	Force physical.Choice
	// Imagined gives tables, by qualified name, layouts that they do not have. Such a plan must not be run.
	Imagined map[string]table.Layout
}

// Plan returns the cheapest plan that it finds for a rewritten query, which it leaves unchanged.
func Plan(q *logical.Query, settings options.Values) (*physical.Plan, error) {
	return PlanWith(q, settings, Request{})
}

// PlanWith is [Plan] for a statement that asks for more.
func PlanWith(*logical.Query, options.Values, Request) (*physical.Plan, error) {
	return nil, errors.New("the planner has no search yet")
}
