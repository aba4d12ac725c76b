package search

import (
	"cmp"
	"slices"

	"github.com/minisql/minisql/internal/expr"
	"github.com/minisql/minisql/planner/cost"
	"github.com/minisql/minisql/planner/distribution"
	"github.com/minisql/minisql/planner/estimate"
	"github.com/minisql/minisql/planner/physical"
)

// A group is one result, and the plans for it that are worth keeping.
type group struct {
	estimate *estimate.Relation
	live     expr.ColumnSet // the columns that later operators read
	placing  expr.ColumnSet // those, and their equals, by which it may help to have rows placed
	equal    distribution.Equalities
	weight   float64
	// scalar says that the result is at most one row, such as a subquery's value.
	scalar bool
	plans  []*step // best first
}

func (p *planner) newGroup(rows *estimate.Relation, equal distribution.Equalities, d demand) *group {
	g := &group{estimate: rows, live: d.columns.Intersect(rows.Columns), equal: equal}
	if p.Settings.Nodes > 1 {
		g.placing = equal.Closure(d.keys.Intersect(g.live))
	}
	for id := range g.live.All() {
		g.weight += cost.Weight(p.estimator.Lookup(id).ValueType)
	}
	return g
}

// columns returns the columns that have the IDs in a set.
func (p *planner) columns(set expr.ColumnSet) []expr.Column {
	return p.lookup(slices.Collect(set.All()))
}

func (p *planner) lookup(ids []expr.ColumnID) (columns []expr.Column) {
	for _, id := range ids {
		columns = append(columns, p.estimator.Lookup(id))
	}
	return columns
}

// An operator is what a step does.
type operator interface {
	// price returns the cost of s alone, from its rows and its inputs'. It sets
	// the bytes that s sends, and its pieces if they are not its first input's.
	price(s *step) float64
	// admit applies a test within s, which is a fresh copy, or reports that it cannot.
	admit(s *step, t test) bool
	// lower returns the physical operator, with its columns.
	lower(l *lowering, s *step, inputs []physical.Operator, at place) physical.Operator
}

// A step is one operator of a plan, and stands for the plan beneath it too.
type step struct {
	*group
	op     operator
	inputs []*step

	lies distribution.Provided
	// relies says that the step is right only if its inputs lie as they claim to.
	relies bool
	// load is the busiest node's rows, as a multiple of an even share.
	load float64
	// stored is the columns whose rows still come in the order of a table's chunks.
	stored expr.ColumnSet

	rows   float64 // in one copy
	share  float64 // of the rows that there would be without tests
	tests  *applied
	pieces float64 // how many times a node finishes a morsel, each of which ends its frames

	own, cost    float64 // alone, and with all beneath
	bytes, moved float64 // likewise
	// relief is how much of the cost the tests of later joins are expected to save.
	relief float64
	// merit counts wishes that the plan grants, such as hints. It outranks cost.
	merit int
}

// above returns a step, not yet priced, that leaves its input's rows where they are.
func above(input *step, op operator, g *group) *step {
	return &step{
		group: g, op: op, inputs: []*step{input}, lies: input.lies, load: input.load, stored: input.stored,
		rows: input.rows * (g.estimate.Rows / input.estimate.Rows), share: 1, relief: input.relief, merit: input.merit,
	}
}

// priced works out what s costs, and returns it.
func (s *step) priced() *step {
	if len(s.inputs) > 0 {
		s.pieces = s.inputs[0].pieces
	}
	s.own = s.op.price(s)
	s.cost, s.moved = s.own, s.bytes
	for _, input := range s.inputs {
		s.cost, s.moved = cost.Sum(s.cost, input.cost), s.moved+input.moved
	}
	return s
}

func (s *step) satisfies(required distribution.Required) bool {
	return distribution.Satisfies(s.lies, required, s.equal)
}

func (s *step) isReplicated() bool { return s.lies.Kind == distribution.Replicated }

// compareSteps orders plans from best to worst.
func compareSteps(a, b *step) int {
	return cmp.Or(b.merit-a.merit, cmp.Compare(a.cost-a.relief, b.cost-b.relief))
}

// better returns the better plan, or the first if they tie. Either may be nil.
func better(a, b *step) *step {
	if a == nil || b != nil && compareSteps(b, a) < 0 {
		return b
	}
	return a
}

// beats reports whether s is as good as another plan for a later operator that moves their rows anyway.
func (s *step) beats(other *step) bool {
	return s.merit > other.merit || compareSteps(s, other) <= 0 && s.rows <= other.rows*1.001
}

// covers reports whether s is as good as another plan for every later operator.
func (s *step) covers(other *step) bool {
	return s.merit > other.merit || s.beats(other) && s.lies.Covers(other.lies, s.equal)
}

// mostPlans bounds a group's plans, and so the work of each join above it.
const mostPlans = 6

// offer keeps a plan that was just made, unless the group has one that covers it.
func (g *group) offer(s *step) {
	s.lies = s.lies.Restrict(g.placing.Has)
	for _, kept := range g.plans {
		if kept.covers(s) {
			return
		}
	}
	g.plans = slices.DeleteFunc(g.plans, s.covers)
	at := len(g.plans)
	for at > 0 && compareSteps(s, g.plans[at-1]) < 0 {
		at--
	}
	g.plans = slices.Insert(g.plans, at, s)
	g.plans = g.plans[:min(len(g.plans), mostPlans)]
}

func (g *group) best() *step { return g.plans[0] }

// mostUseful returns, of the plans that cost about the least, the one that is hashed on the
// fewest keys. It suits the most groupings, which is the best guess for readers not yet planned.
func (g *group) mostUseful() *step {
	useful := g.best()
	for _, s := range g.plans[1:] {
		if n := len(s.lies.Keys); s.cost < 1.02*g.best().cost && n > 0 && n < len(useful.lies.Keys) {
			useful = s
		}
	}
	return useful
}

// leads reports whether s is worth moving: no better plan of its group has as few rows.
func (s *step) leads() bool {
	for _, other := range s.plans {
		if other == s || other.beats(s) {
			return other == s
		}
	}
	return true
}
