// Package table stores rows across the nodes of a cluster.
//
// A [Table] is an immutable snapshot: a write makes a new one, which shares the
// chunks that did not change. Each node owns a partition, and a partition is a
// list of chunks. A [Chunk] holds a packed column for each of the table's, and is
// the unit of both parallel work and skipping. The [Layout] says which node owns a row.
package table

import (
	"github.com/minisql/minisql/internal/types"
	"github.com/minisql/minisql/internal/vector"
)

// ChunkRows is the most rows in a chunk. Split among eight nodes, one still fills a batch for each.
const ChunkRows = 8 * vector.BatchRows

// Table is one version of a table.
type Table struct {
	Definition
	// Partitions has each node's chunks. Every node lists all of a replicated table's.
	Partitions [][]*Chunk
	Statistics *Statistics
}

// Definition is what CREATE TABLE says.
type Definition struct {
	Schema, Name string
	Columns      []Column
	Layout       Layout
	Keys         []Key
}

// Column is one column's definition.
type Column struct {
	Name    string
	Type    types.Type
	NotNull bool
	Default string // SQL text, or empty for NULL
}

// Key is a PRIMARY KEY or UNIQUE constraint.
type Key struct {
	Columns []int
	Primary bool
}

// Layout says how rows are spread over nodes.
type Layout struct {
	Kind LayoutKind
	// ShardKey is the columns whose [vector.Hash] places a row of a hashed table.
	ShardKey []int
}

// LayoutKind is a way of spreading rows.
type LayoutKind uint8

// The layouts.
const (
	Random     LayoutKind = iota // runs of rows are dealt to the nodes in turn
	Hashed                       // rows with equal shard keys are on one node
	Replicated                   // every node has every row
)

// Chunk is up to ChunkRows rows, and never none.
type Chunk struct {
	Rows    int
	Columns []*vector.Packed
}
