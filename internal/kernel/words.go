// Package kernel holds the innermost loops, over plain slices.
//
// They know nothing of types or NULLs, never allocate, and do not branch on their data.
// A selection is a list of row numbers. A mask is a bit for each row.
// The output's length says how many rows a loop handles, unless it returns a selection.
package kernel

import "math"

// Unsigned is the element of a narrow stored column.
type Unsigned interface {
	uint8 | uint16 | uint32 | uint64
}

// Bit is 1 for true and 0 for false. It compiles to no branch.
func Bit(b bool) int {
	if b {
		return 1
	}
	return 0
}

// Fill sets every element to value.
func Fill[T any](out []T, value T) {
	for i := range out {
		out[i] = value
	}
}

// Sequence sets out to first, first+1, and so on.
func Sequence[T int32 | int64](out []T, first T) {
	for i := range out {
		out[i] = first + T(i)
	}
}

// Add sets out to a+b, wrapping on overflow.
func Add(out, a, b []int64) {
	a, b = a[:len(out)], b[:len(out)]
	for i := range out {
		out[i] = a[i] + b[i]
	}
}

// Subtract sets out to a-b, wrapping on overflow.
func Subtract(out, a, b []int64) {
	a, b = a[:len(out)], b[:len(out)]
	for i := range out {
		out[i] = a[i] - b[i]
	}
}

// Multiply sets out to a*b, wrapping on overflow.
func Multiply(out, a, b []int64) {
	a, b = a[:len(out)], b[:len(out)]
	for i := range out {
		out[i] = a[i] * b[i]
	}
}

// Less sets out to 1 where a < b and 0 elsewhere, or the reverse if invert is 1.
func Less(out, a, b []int64, invert int64) {
	a, b = a[:len(out)], b[:len(out)]
	for i := range out {
		out[i] = int64(Bit(a[i] < b[i])) ^ invert
	}
}

// Equal sets out to 1 where a = b and 0 elsewhere, or the reverse if invert is 1.
func Equal(out, a, b []int64, invert int64) {
	a, b = a[:len(out)], b[:len(out)]
	for i := range out {
		out[i] = int64(Bit(a[i] == b[i])) ^ invert
	}
}

// Sum returns the total of words, wrapping on overflow.
func Sum(words []int64) (sum int64) {
	for _, w := range words {
		sum += w
	}
	return sum
}

// MinMax returns the least and greatest of words. With no words, least > greatest.
func MinMax(words []int64) (least, greatest int64) {
	least, greatest = math.MaxInt64, math.MinInt64
	for _, w := range words {
		least, greatest = min(least, w), max(greatest, w)
	}
	return least, greatest
}

// Where selects the rows whose word is 1, of words that are all 0 or 1.
// out must be as long as words.
func Where(out []int32, words []int64) []int32 {
	n := 0
	for i, w := range words {
		out[n] = int32(i)
		n += int(w)
	}
	return out[:n]
}

// Gather sets out[i] to in[rows[i]].
func Gather[T any](out, in []T, rows []int32) {
	out = out[:len(rows)]
	for i, row := range rows {
		out[i] = in[row]
	}
}

// Widen sets out[i] to base+in[i].
func Widen[T Unsigned](out []int64, in []T, base int64) {
	in = in[:len(out)]
	for i := range out {
		out[i] = base + int64(in[i])
	}
}

// WidenRows sets out[i] to base+in[rows[i]].
func WidenRows[T Unsigned](out []int64, in []T, base int64, rows []int32) {
	out = out[:len(rows)]
	for i, row := range rows {
		out[i] = base + int64(in[row])
	}
}

// Narrow sets out[i] to in[i]-base.
func Narrow[T Unsigned](out []T, in []int64, base int64) {
	in = in[:len(out)]
	for i := range out {
		out[i] = T(in[i] - base)
	}
}
