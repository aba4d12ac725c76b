package search

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/minisql/minisql/catalog/options"
	"github.com/minisql/minisql/internal/expr"
	"github.com/minisql/minisql/planner/distribution"
	"github.com/minisql/minisql/planner/flip"
	"github.com/minisql/minisql/planner/physical"
)

// A candidate is a choice for a join whose inputs are held fixed. Its plan is nil if a rule bars it.
type candidate struct {
	physical.Candidate
	plan *step
}

// decide explains one join of the final plan. relied says that a later operator counts on where its rows are.
func (l *Solution) decide(number int, relied bool) *physical.Decision {
	s := l.joins[number-1]
	o := s.op.(*join)
	d := &physical.Decision{Number: number, Left: o.name(left), Right: o.name(right)}
	for _, key := range o.Keys {
		d.Keys = append(d.Keys, [2]expr.Column{l.estimator.Lookup(key.Left), l.estimator.Lookup(key.Right)})
	}
	for _, c := range l.candidates(o, s.tests) {
		d.Candidates = append(d.Candidates, c.Candidate)
	}
	if chosen := &d.Candidates[0]; len(d.Candidates) > 1 && d.Candidates[1].Barred == "" && d.Candidates[1].Cost < chosen.Cost {
		chosen.Remark = "its rows end up where a later step needs them"
		if meritOf(o.wishes, o.choice) > 0 {
			chosen.Remark = "as asked"
		} else if !relied {
			chosen.Remark = "it was the cheapest before later joins' filters were known"
		}
	}
	choose := l.chooserFor(s, relied)
	if len(l.joins) == 1 {
		choose = l.chooser
	}
	d.Flips = flip.Find(l.Settings, o.choice.Strategy == physical.Broadcast, choose)
	return d
}

// chooser says how the only join of a query runs under other settings, by planning it again.
func (s *Solution) chooser(settings options.Values) string {
	problem := s.Problem
	problem.Settings = settings
	o := Solve(problem).joins[0].op.(*join)
	return o.strategyLabel(o.choice)
}

// chooserFor says how a join would run under other settings, with the same inputs. The
// candidate that was chosen keeps whatever advantage later operators saw in it.
func (p *planner) chooserFor(chosen *step, relied bool) func(options.Values) string {
	o, advantage := chosen.op.(*join), 0.0
	if relied {
		advantage = p.costOfMoving(chosen)
	}
	cheapest := func(p *planner) (best *step) {
		p.eachChoice(o.joining, o.given, func(c physical.Choice) {
			if p.ruleAgainst(o.joining, c, o.given) == allowed {
				s := p.rejoin(o, c, chosen.tests)
				if o.strategyLabel(c) == o.strategyLabel(o.choice) {
					s.cost -= advantage
				}
				best = better(best, s)
			}
		})
		return best
	}
	if best := cheapest(p); o.strategyLabel(best.op.(*join).choice) != o.strategyLabel(o.choice) {
		advantage = 2 * (chosen.cost - best.cost)
	}
	return func(settings options.Values) string {
		other := *p
		other.Settings = settings
		return o.strategyLabel(cheapest(&other).op.(*join).choice)
	}
}

// rejoin returns a join's plan for another choice, under the tests of the joins above it.
func (p *planner) rejoin(o *join, c physical.Choice, tests *applied) *step {
	s := *p.newJoin(o.joining, c, o.given).under(tests.inOrder())
	s.relief = 0
	return &s
}

// candidates returns each strategy at its best, and the chosen one with each other algorithm.
func (p *planner) candidates(o *join, tests *applied) []candidate {
	var list []candidate
	add := func(c physical.Choice) {
		next := candidate{Candidate: physical.Candidate{Choice: c, Label: p.label(o, c)}}
		if r := p.ruleAgainst(o.joining, c, o.given); r != allowed {
			next.Barred = p.describe(r, o, c)
		} else {
			next.plan = p.rejoin(o, c, tests)
			next.Cost, next.Bytes, next.Remark = next.plan.cost, next.plan.moved, p.remark(next.plan)
		}
		switch i := slices.IndexFunc(list, func(other candidate) bool { return other.Label == next.Label }); {
		case i < 0:
			list = append(list, next)
		case i > 0 && better(list[i].plan, next.plan) != list[i].plan:
			list[i] = next
		}
	}
	add(o.choice)
	if list[0].Chosen = true; o.choice.Strategy == physical.Broadcast {
		list[0].Remark = p.compareWithThreshold(o.given[buildSide(o.choice)], "<")
	}
	usual := p.usualAlgorithm(o.joining)
	p.eachChoice(o.joining, o.given, func(c physical.Choice) {
		if c.Algorithm == usual || c.Algorithm == o.choice.Algorithm {
			add(c)
		}
	})
	for _, algorithm := range allAlgorithms {
		add(physical.Choice{Strategy: o.choice.Strategy, Algorithm: algorithm, BuildsLeft: o.choice.BuildsLeft, On: o.choice.On})
	}
	list = append(list, p.missingPlacements(o, list)...)
	slices.SortStableFunc(list[1:], func(a, b candidate) int {
		return cmp.Or(cmp.Compare(min(1, len(a.Barred)), min(1, len(b.Barred))), cmp.Compare(a.Cost, b.Cost))
	})
	return list
}

// missingPlacements says why a join cannot be colocated, or hash-distributed, if its candidates lack either.
func (p *planner) missingPlacements(o *join, list []candidate) (missing []candidate) {
	for _, strategy := range []physical.Strategy{physical.HashDistributed, physical.Colocated} {
		if p.Settings.Nodes == 1 || slices.ContainsFunc(list, func(c candidate) bool { return c.Strategy == strategy }) {
			continue
		}
		c := physical.Candidate{Choice: physical.Choice{Strategy: strategy, Algorithm: o.choice.Algorithm}, Label: strategy.String()}
		switch {
		case len(o.Keys) == 0:
			c.Barred = p.describe(needsEquality, o, c.Choice)
		case strategy == physical.HashDistributed:
			c.Barred = "both sides are already hashed on the keys"
		default:
			c.Barred = o.whyNotColocated()
		}
		missing = append(missing, candidate{Candidate: c})
	}
	return missing
}

func (o *join) whyNotColocated() string {
	for side, s := range o.given {
		switch {
		case s.isReplicated():
			return o.name(side) + " is replicated"
		case s.lies.Kind == distribution.Single:
			return o.name(side) + " is on one node"
		case o.placement(s, side) != nil:
		case isRandomTable(s):
			return o.name(side) + " is distributed randomly"
		default:
			return o.name(side) + " is not hashed on the join's keys"
		}
	}
	return "the two sides are hashed on different keys"
}

func isRandomTable(s *step) bool {
	op, ok := s.op.(*scan)
	return ok && op.random
}

func (p *planner) describe(r rule, o *join, c physical.Choice) string {
	side := buildSide(c)
	if c.Strategy == physical.Reference {
		side = slices.IndexFunc(o.given[:], (*step).isReplicated)
	}
	switch r {
	case scalarIsSent:
		return "a subquery's one value is always sent to the other side"
	case needsEquality:
		return "the join has no equality"
	case algorithmIsOff:
		return "enable_" + strings.ReplaceAll(c.Algorithm.String(), "-", "") + "join is off"
	case loopIsNotHashed:
		return "a nested loop is never hash-distributed"
	case nothingReplicated:
		return "neither side is replicated"
	case mayNotCopy:
		return fmt.Sprintf("copies of %s would repeat rows of this %s join", o.name(side), o.Kind)
	case alreadyEverywhere:
		return o.name(side) + " is already on every node"
	case broadcastIsOff:
		return "enable_broadcast_join is off"
	default:
		return p.compareWithThreshold(o.given[side], "≥")
	}
}

func (p *planner) compareWithThreshold(s *step, relation string) string {
	return fmt.Sprintf("%s rows %s broadcast_threshold %s", humanize.Commaf(shownRows(s)), relation, humanize.Comma(p.Settings.BroadcastThreshold))
}

// remark returns what is worth knowing about an eligible candidate.
func (p *planner) remark(s *step) string {
	o := s.op.(*join)
	for side, placed := range o.placed(o.choice.On, o.given) {
		if placed && o.choice.Strategy == physical.HashDistributed {
			return o.name(side) + " is already hashed on the keys"
		}
	}
	return ""
}

func (o *join) strategyLabel(c physical.Choice) string {
	if c.Strategy == physical.Broadcast {
		return "broadcast " + o.name(buildSide(c))
	}
	return c.Strategy.String()
}

// label tells a choice from the others that are listed. The side that is built is named only where it moves.
func (p *planner) label(o *join, c physical.Choice) string {
	label := o.strategyLabel(c)
	if c.Strategy == physical.HashDistributed && len(o.Keys) > 1 && c.Algorithm == p.usualAlgorithm(o.joining) {
		var names []string
		for _, column := range p.lookup(o.keys(c.On, left)) {
			names = append(names, column.Name)
		}
		label += " on " + strings.Join(names, ", ")
	}
	if c.Algorithm != physical.Hash && len(o.Keys) > 0 || c.Algorithm != physical.NestedLoop && len(o.Keys) == 0 {
		label += " (" + c.Algorithm.String() + ")"
	}
	return label
}

// name returns what a side is called: its table, or the first few of its tables.
func (o *join) name(side int) string {
	const mostNames = 3
	var names [2][]string
	for i, s := range o.given {
		names[i] = sources(s, nil, mostNames+1)
		if len(names[i]) > mostNames {
			names[i][mostNames] = "…"
		}
	}
	name := strings.Join(names[side], "+")
	if slices.Equal(names[left], names[right]) {
		name += [...]string{" (left)", " (right)"}[side]
	}
	return name
}

// sources appends the names of what a plan reads, up to a limit.
func sources(s *step, names []string, limit int) []string {
	switch op := s.op.(type) {
	case *scan:
		return append(names, cmp.Or(op.Alias, op.Table.Name))
	case *generator:
		return append(names, op.name)
	}
	for _, input := range s.inputs {
		if len(names) < limit {
			names = sources(input, names, limit)
		}
	}
	return names
}
