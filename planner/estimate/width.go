package estimate

import (
	"math"

	"github.com/minisql/minisql/internal/expr"
	"github.com/minisql/minisql/internal/frame"
	"github.com/minisql/minisql/internal/vector"
)

// Width is the bytes that a column takes in frames. A frame packs a column from
// its own least value, and sends a repeated string once, so it matters which rows share one.
type Width struct {
	Whole  float64 // a row, in a frame that holds a stored chunk
	Split  float64 // a row, in a frame that holds one node's share of a chunk
	Mixed  float64 // a row, in a frame of rows from anywhere in the table
	Header float64 // a frame
}

// Add adds a multiple of another width.
func (w *Width) Add(other Width, times float64) {
	w.Whole += other.Whole * times
	w.Split += other.Split * times
	w.Mixed += other.Mixed * times
	w.Header += other.Header * times
}

func uniformWidth(bytes, header float64) Width { return Width{bytes, bytes, bytes, header} }

// Width returns a column's width.
func (e *Estimator) Width(id expr.ColumnID) Width { return e.origins[id].width.get() }

// widthOfDraw measures a column that is not stored.
func (o *origin) widthOfDraw() Width {
	const someNumber, someText = 4, 16
	switch values, t := o.draw.get(), o.column.ValueType; {
	case values != nil:
		return uniformWidth(framed(values))
	case t.IsString():
		return uniformWidth(someText, frame.EstimateHeader(0))
	case t.IsFloat():
		return uniformWidth(8, frame.EstimateHeader(math.MaxInt64))
	default:
		least, greatest := t.Range()
		bits := vector.Bounds{Min: least, Max: greatest}.Bits()
		return uniformWidth(min(someNumber, float64(bits)/8), frame.EstimateHeader(0))
	}
}

// framed returns the bytes that values take in a frame: each, and for their header.
func framed(values *vector.Vector) (each, header float64) {
	header = frame.EstimateHeader(values.Words[0])
	size := frame.Size(&vector.Batch{Columns: []*vector.Vector{values}, Rows: values.Len()}) - frame.Size(&vector.Batch{Rows: values.Len()})
	header = min(header, float64(size))
	return (float64(size) - header) / float64(values.Len()), header
}

// storedWidth returns the width of a table's column in the output of its scan.
func (e *Estimator) storedWidth(o *origin, scanned *Relation, filtered bool) Width {
	statistics := o.table.Statistics
	if injected := statistics.Columns[o.ordinal].Width; injected > 0 {
		return uniformWidth(injected, frame.EstimateHeader(0))
	}
	column := scanned.Column(o.column.ID)
	if statistics.Injected && o.column.ValueType.IsOrdinal() {
		width := o.widthOfDraw()
		return uniformWidth(max(width.Mixed, math.Ceil(math.Log2(column.domain))/8), width.Header)
	}
	if statistics.Injected || statistics.Rows == 0 {
		return o.widthOfDraw()
	}
	width := measure(o.table, o.ordinal, e.nodes).width
	if !filtered {
		return width
	}
	limit := math.Inf(1)
	if column.bounds != vector.Unbounded {
		limit = (float64(column.bounds.Bits()) + math.Ceil(column.Nulls)) / 8
	}
	return Width{min(width.Split, limit), min(width.Split, limit), min(width.Mixed, limit), width.Header}
}
