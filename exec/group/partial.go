package group

import (
	"github.com/minisql/minisql/exec/flow"
	"github.com/minisql/minisql/internal/keys"
	"github.com/minisql/minisql/internal/vector"
	"github.com/minisql/minisql/planner/physical"
)

const (
	// A table of this many groups stays in a core's own cache.
	smallTable = 4 * flow.MorselRows
	// Beyond this many, its misses cost more than bucketing the rows would.
	largeTable = 1 << 20
)

// preaggregate fills buckets with partial groups of input.
func preaggregate(s *flow.Scope, op *physical.Aggregate, g grouping, input flow.Source, buckets *flow.Buckets) error {
	rows := op.Input.Info().Estimate.Rows / float64(s.Nodes)
	limit := smallTable
	if groups := op.Estimate.Rows / float64(s.Nodes); groups < largeTable && rows > 2*groups*float64(s.Workers()) {
		limit = max(smallTable, min(2*int(groups), largeTable))
	}
	stages := flow.PerWorker(s, func(w *flow.Worker) *preaggregator {
		return &preaggregator{
			grouping: g, limit: limit, expected: int(min(rows, largeTable)), buckets: buckets.Sink(w),
			scratch: keys.Scratch{Account: s.Account}, tables: make([]*groups, s.Nodes),
		}
	})
	if err := input(flow.Into(stages)); err != nil {
		return err
	}
	all := stages.All()
	if len(g.keys) == 0 || op.Estimate.Rows < flow.MorselRows/4 {
		return s.Run(1, func(*flow.Worker, int) error { return drain(all) })
	}
	return s.Run(len(all), func(_ *flow.Worker, task int) error { return drain(all[task : task+1]) })
}

func drain(stages []*preaggregator) error {
	for _, p := range stages {
		for node, table := range p.tables {
			if table != nil {
				if err := p.empty(table, node); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// A preaggregator is one worker's first pass.
type preaggregator struct {
	grouping
	limit, expected int
	buckets         flow.Stage
	scratch         keys.Scratch
	tables          []*groups // for each node
	// bypass is how many more rows to pass on ungrouped before trying a table again.
	bypass int
}

func (*preaggregator) Flush() error { return nil }

func (p *preaggregator) Push(b *vector.Batch) error {
	if p.tables[b.Node] == nil {
		p.tables[b.Node] = newGroups(p.grouping, p.expected, &p.scratch)
	}
	table := p.tables[b.Node]
	if p.bypass > 0 && table.rows == 0 {
		p.bypass -= b.Rows
		return table.passOn(b, p.buckets)
	}
	if err := table.add(b); err != nil {
		return err
	}
	// Keys that arrive in order will not come again, so keeping them gains nothing.
	if count := table.count(); count < smallTable || count < p.limit && !table.keys.IsAscending() {
		return nil
	}
	if table.rows < table.count()*3/2 && !table.keys.IsAscending() {
		p.bypass = 32 * table.rows
	}
	return p.empty(table, b.Node)
}

func (p *preaggregator) empty(table *groups, node int) error {
	defer table.reset()
	for from := 0; table.rows > 0 && from < table.count(); from += 2 * smallTable {
		if err := table.emit(from, min(from+2*smallTable, table.count()), node, p.buckets); err != nil {
			return err
		}
	}
	return nil
}
