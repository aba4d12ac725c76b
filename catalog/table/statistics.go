package table

import (
	"github.com/minisql/minisql/internal/types"
	"github.com/minisql/minisql/internal/vector"
)

// Statistics is what the planner knows of a table's rows.
type Statistics struct {
	Rows    float64
	Columns []ColumnStatistics
	// Sample is rows drawn evenly at random, the same ones for any layout: all of a small table.
	Sample *vector.Batch
	// Injected says that the figures were set by hand. They then only guide costs, and prove nothing.
	Injected bool
}

// ColumnStatistics describes one column.
type ColumnStatistics struct {
	// Nulls is exact, so zero proves that the column has none.
	Nulls float64
	// Distinct estimates how many different values there are, apart from NULL.
	Distinct float64
	// Unique, if set, proves that no row is NULL and no two are equal.
	Unique bool
	// Bounds contains every word of an ordinal column.
	Bounds vector.Bounds
	// Frequent is the commonest values, most frequent first.
	Frequent []Frequency
	// Width, if not zero, is the injected size of a value in a frame, in bytes.
	Width float64
}

// Frequency is the share of all rows that hold a value.
type Frequency struct {
	Value types.Value
	Share float64
}
