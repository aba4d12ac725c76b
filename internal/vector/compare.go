package vector

import (
	"bytes"
	"cmp"

	"github.com/minisql/minisql/internal/kernel"
	"github.com/minisql/minisql/internal/types"
)

// Compare orders row i of a against row j of b. NULLs are equal, and sort high.
func Compare(a *Vector, i int, b *Vector, j int) int {
	x, y := a.Words[i], b.Words[j]
	switch {
	case a.IsNull(i) || b.IsNull(j):
		return kernel.Bit(a.IsNull(i)) - kernel.Bit(b.IsNull(j))
	case a.Type.IsString():
		return bytes.Compare(a.Pool.Bytes(x), b.Pool.Bytes(y))
	case a.Type.IsFloat():
		return cmp.Compare(types.FloatOrder(x), types.FloatOrder(y))
	case a.IsWide() || b.IsWide():
		return cmp.Or(cmp.Compare(a.HighAt(i), b.HighAt(j)), cmp.Compare(uint64(x), uint64(y)))
	}
	return cmp.Compare(x, y)
}

// CompareRows orders row i of some columns against row j of others, column by column.
func CompareRows(a []*Vector, i int, b []*Vector, j int) int {
	for c := range a {
		if order := Compare(a[c], i, b[c], j); order != 0 {
			return order
		}
	}
	return 0
}

// MarkDifferent sets different[k] where row aRows[k] of a is distinct from row bRows[k] of b.
func MarkDifferent(different []bool, a *Vector, aRows []int32, b *Vector, bRows []int32) {
	different, bRows = different[:len(aRows)], bRows[:len(aRows)]
	nullable := a.Nulls != nil || b.Nulls != nil
	byWord := a.Type.IsOrdinal() && !a.IsWide() && !b.IsWide() ||
		a.Type.IsString() && a.Pool == b.Pool && a.Pool.Dictionary
	switch {
	case byWord && !nullable:
		for k, i := range aRows {
			if a.Words[i] != b.Words[bRows[k]] {
				different[k] = true
			}
		}
	case a.Type.IsString() && !nullable:
		markDifferentText(different, a, aRows, b, bRows)
	default:
		for k, i := range aRows {
			if Compare(a, int(i), b, int(bRows[k])) != 0 {
				different[k] = true
			}
		}
	}
}

// markDifferentText takes a few rows at a time, and fetches b's strings first: they are scattered.
func markDifferentText(different []bool, a *Vector, aRows []int32, b *Vector, bRows []int32) {
	var room [256]int64
	for from := 0; from < len(aRows); from += len(room) {
		entries := room[:min(len(room), len(aRows)-from)]
		kernel.Gather(entries, b.Words, bRows[from:][:len(entries)])
		b.Pool.Touch(entries)
		for k, entry := range entries {
			if a.Text(int(aRows[from+k])) != b.Pool.At(entry) {
				different[from+k] = true
			}
		}
	}
}
