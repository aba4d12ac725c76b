// Package flip finds the settings at which a join's strategy changes.
//
// A flip point is the nearest value of one option at which the planner chooses
// otherwise. It is found by asking the planner, so it cannot drift from the cost model.
package flip

import (
	"math"

	"github.com/minisql/minisql/catalog/options"
	"github.com/minisql/minisql/planner/physical"
)

// A dial is an option whose values have been numbered in order.
type dial struct {
	name     string
	position int64
	set      func(*options.Values, int64)
	value    func(int64) float64
	// continuous says that there are values between those that are numbered.
	continuous bool
	// approximate says that really turning it changes the planner's facts too. Another
	// number of nodes deals the rows into other chunks, which encode to other widths.
	approximate bool
}

// droppedBits are the low bits of a factor, which leave it seven digits.
const droppedBits = 28

func factorPosition(factor float64) int64 {
	return int64(math.Float64bits(math.Abs(factor)) >> droppedBits)
}

func factorAt(position int64) float64 { return math.Float64frombits(uint64(position) << droppedBits) }

func whole(position int64) float64 { return float64(position) }

// Find returns the flip points of a join. choose names its strategy under any settings.
func Find(settings options.Values, isBroadcast bool, choose func(options.Values) string) []physical.Flip {
	if settings.Nodes == 1 {
		return nil
	}
	factor := dial{
		name: "broadcast_factor", position: factorPosition(settings.BroadcastFactor), value: factorAt, continuous: true,
		set: func(v *options.Values, at int64) { v.BroadcastFactor = factorAt(at) },
	}
	threshold := dial{
		name: "broadcast_threshold", position: settings.BroadcastThreshold, value: whole,
		set: func(v *options.Values, at int64) { v.BroadcastThreshold = at },
	}
	nodes := dial{
		name: "nodes", position: int64(settings.Nodes), value: whole, approximate: true,
		set: func(v *options.Values, at int64) { v.Nodes = int(at) },
	}
	f := finder{settings: settings, choose: choose, current: choose(settings)}
	if isBroadcast {
		f.turn(factor, factorPosition(math.MaxFloat64))
		f.turn(threshold, 0)
	} else {
		f.turn(factor, 0)
		f.turn(threshold, math.MaxInt32)
	}
	f.turn(nodes, options.MaxNodes)
	f.turn(nodes, 2)
	return f.flips
}

type finder struct {
	settings options.Values
	choose   func(options.Values) string
	current  string
	flips    []physical.Flip
}

func (f *finder) choiceAt(d dial, position int64) string {
	settings := f.settings
	d.set(&settings, position)
	return f.choose(settings)
}

// turn records where the choice changes on the way to an end of a dial, if it is different there.
func (f *finder) turn(d dial, end int64) {
	same, changed, becomes := d.position, end, f.choiceAt(d, end)
	if becomes == f.current {
		return
	}
	for max(same-changed, changed-same) > 1 {
		middle := (same + changed) / 2
		if choice := f.choiceAt(d, middle); choice == f.current {
			same = middle
		} else {
			changed, becomes = middle, choice
		}
	}
	flip := physical.Flip{Option: d.name, Becomes: becomes, Approximate: d.approximate}
	switch {
	case end > d.position:
		flip.Relation, flip.Bound = ">", d.value(same)
	case d.continuous:
		flip.Relation, flip.Bound = "<", d.value(same)
	default:
		flip.Relation, flip.Bound = "≤", d.value(changed)
	}
	f.flips = append(f.flips, flip)
}
