// Package rewrite turns the binder's plan into one that the join search can do its best with.
//
// A pass is a function that changes a plan and not its rows. [Apply] runs the
// table of passes once, in order. None consults an estimate: a choice that
// depends on sizes belongs to the search. Afterwards no join is dependent,
// conditions stand as low as they can, and no projection parts joins that could
// be reordered.
//
// A tree is the plan's root or that of a shared result, with the nodes beneath it.
//
// A hazard is a call that fails on ordinary values, so that users guard it with a
// condition: a division, or a cast from text. As in PostgreSQL, a condition with a
// hazard sinks beneath the joins that the user wrote. It never overtakes an earlier
// condition elsewhere, and no new condition is derived from it. A hazard is pinned,
// by being marked volatile, where moving it would show it a subquery's rows that no
// outer row asked for. No pass moves or repeats a volatile expression.
package rewrite

import (
	"fmt"
	"slices"

	"github.com/minisql/minisql/planner/logical"
)

// Options are for tests. The zero value runs every pass.
type Options struct {
	Minimal bool // skip the passes that only make a plan faster
	Verify  bool // check the plan after each pass
}

type pass struct {
	name     string
	run      func(*logical.Query)
	required bool
}

var passes = []pass{
	// What is filtered before it is unnested has smaller domains, and needs fewer.
	{name: "inline", run: inlineSingleUses},
	{name: "simplify", run: eachNode(simplifyNode)},
	{name: "push filters", run: eachTree(pushFilters)},
	{name: "unnest", run: unnest, required: true},
	{name: "inline", run: inlineCheapResults},
	{name: "prune", run: prune},
	{name: "projections", run: renaming(flattenProjections)},

	{name: "nulls", run: eachNode(useNotNull)},
	{name: "outer joins", run: eachTree(reduceOuterJoins)},
	{name: "push filters", run: eachTree(pushFilters)},
	{name: "imply", run: eachNode(implyFromDisjunctions)},
	{name: "carry", run: eachTree(carryBounds)},
	{name: "push filters", run: eachTree(pushFilters)},
	{name: "filter shared", run: filterSharedResults},
	{name: "empty", run: eachNode(propagateEmpty)},

	{name: "unions", run: eachNode(flattenUnion)},
	{name: "counts", run: renaming(countRows)},
	{name: "distinct", run: eachNode(dropNeedlessGrouping)},
	{name: "share", run: shareAggregates},
	{name: "group keys", run: renaming(dropDeterminedKeys)},
	{name: "projections", run: renaming(flattenProjections)},
	{name: "nulls", run: eachNode(useNotNull)},
	{name: "sorts", run: eachTree(dropNeedlessSorts)},
	{name: "limits", run: eachNode(pushLimit)},
	{name: "prune", run: prune},
	{name: "semi joins", run: introduceSemiJoins},
}

// Apply rewrites q in place. It fails only if verifying finds a fault.
func Apply(q *logical.Query, options Options) error { return apply(q, passes, options) }

func apply(q *logical.Query, passes []pass, options Options) error {
	unnested := false // until then a plan has free columns, which the check refuses
	for _, pass := range passes {
		if options.Minimal && !pass.required {
			continue
		}
		pass.run(q)
		if unnested = unnested || pass.required; unnested && options.Verify {
			if err := logical.Check(q); err != nil {
				return fmt.Errorf("after the rewrite %q: %w", pass.name, err)
			}
		}
	}
	return nil
}

// eachTree makes a pass that changes each tree, before those that read it.
func eachTree(change func(*logical.Query, logical.Node) logical.Node) func(*logical.Query) {
	return func(q *logical.Query) {
		for _, shared := range logical.SharedResults(q.Root) {
			shared.Root = change(q, shared.Root)
		}
		q.Root = change(q, q.Root)
	}
}

// eachNode makes a pass that changes each node, after its inputs.
func eachNode(change func(logical.Node) logical.Node) func(*logical.Query) {
	return eachTree(func(_ *logical.Query, root logical.Node) logical.Node { return logical.Transform(root, change) })
}

// readersFirst returns the shared results, each before those that it reads.
func readersFirst(q *logical.Query) []*logical.Shared {
	results := logical.SharedResults(q.Root)
	slices.Reverse(results)
	return results
}
