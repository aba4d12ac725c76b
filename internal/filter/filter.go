package filter

import (
	"math/bits"
	"slices"

	"github.com/minisql/minisql/internal/kernel"
	"github.com/minisql/minisql/internal/memory"
	"github.com/minisql/minisql/internal/vector"
)

// Filter is a set of digests. Once made, any number of workers may test against it.
type Filter struct {
	Shape
	// bits is a bit for each word from Bounds.Min if the shape is exact. Otherwise
	// it is a Bloom filter in which each digest sets four bits of one word.
	bits  []uint64
	shift uint
}

// New returns the filter that holds digests.
func New(shape Shape, digests []int64, account *memory.Account) *Filter {
	f := &Filter{Shape: shape}
	if shape.Exact {
		f.bits = memory.Make[uint64](account, int((shape.Bounds.Span()+1)/64+1))
		for _, digest := range digests {
			bit := uint64(digest - shape.Bounds.Min)
			f.bits[bit/64] |= 1 << (bit % 64)
		}
		return f
	}
	// At least 16 bits a key, and more while the whole stays in the first cache.
	order := bits.Len(uint(max(len(digests)/4, min(len(digests)*4, 2047), 1)))
	f.bits, f.shift = memory.Make[uint64](account, 1<<order), uint(64-order)
	for _, digest := range digests {
		word, mask := f.locate(digest)
		f.bits[word] |= mask
	}
	return f
}

func (f *Filter) locate(digest int64) (word, mask uint64) {
	high, low := bits.Mul64(uint64(digest)^0x2545f4914f6cdd1d, 0x9e3779b97f4a7c15)
	h := high ^ low
	return h >> (f.shift & 63), 1<<(h&63) | 1<<(h>>6&63) | 1<<(h>>12&63) | 1<<(h>>18&63)
}

// Digests returns the digest of each key that has no NULL, in new memory.
func (s Shape) Digests(columns []*vector.Vector, account *memory.Account) []int64 {
	digests := memory.Scratch[int64](account, columns[0].Len())
	copy(digests, s.digest(digests, columns))
	if !hasNulls(columns) {
		return digests
	}
	kept := digests[:0]
	for row, digest := range digests {
		if !isNull(columns, row) {
			kept = append(kept, digest)
		}
	}
	return kept
}

func (s Shape) digest(scratch []int64, columns []*vector.Vector) []int64 {
	if s.Exact {
		return columns[0].Words
	}
	hashes, drop := memory.As[uint64](scratch), uint(64-s.HashBits)&63
	vector.Hash(hashes, columns...)
	for i := range hashes {
		hashes[i] >>= drop
	}
	return scratch
}

// Select returns the rows whose key may be in the filter. out and scratch must be as long as the columns.
func (f *Filter) Select(out []int32, scratch []int64, columns []*vector.Vector) []int32 {
	digests := f.digest(scratch, columns)
	if f.Exact {
		out = kernel.WhereInBitmap(out, digests, f.Bounds.Min, f.bits)
	} else {
		out = f.whereInBloom(out, digests)
	}
	if !hasNulls(columns) {
		return out
	}
	n := 0
	for _, row := range out {
		out[n] = row
		n += kernel.Bit(!isNull(columns, int(row)))
	}
	return out[:n]
}

func (f *Filter) whereInBloom(out []int32, digests []int64) []int32 {
	n, local := 0, *f
	for i, digest := range digests {
		word, mask := local.locate(digest)
		out[n] = int32(i)
		n += kernel.Bit(local.bits[word]&mask == mask)
	}
	return out[:n]
}

func hasNulls(columns []*vector.Vector) bool {
	for _, v := range columns {
		if v.Nulls != nil {
			return true
		}
	}
	return false
}

func isNull(columns []*vector.Vector, row int) bool {
	for _, v := range columns {
		if v.IsNull(row) {
			return true
		}
	}
	return false
}

// Mask clears the bits of a stored column's rows that are not in the filter,
// NULLs aside, and reports whether it could do so without unpacking them.
func (f *Filter) Mask(mask []uint64, p *vector.Packed) bool {
	if !f.Exact || p.Bounds.Union(f.Bounds).Bits() > 31 {
		return false
	}
	switch offset := uint32(p.Base() - f.Bounds.Min); p.Width {
	case 1:
		kernel.MaskBitmap(mask, p.Data, offset, f.bits)
	case 2:
		kernel.MaskBitmap(mask, memory.As[uint16](p.Data), offset, f.bits)
	default:
		kernel.MaskBitmap(mask, memory.As[uint32](p.Data), offset, f.bits)
	}
	return true
}

// MayHold reports whether any key may lie within bounds.
func (f *Filter) MayHold(bounds vector.Bounds) bool {
	const mostWords = 4096 // more would take longer to search than a chunk does to test
	both := bounds.Intersect(f.Bounds)
	if both.IsEmpty() || !f.Exact || both.Span()/64 > mostWords {
		return !both.IsEmpty()
	}
	words := f.bits[(both.Min-f.Bounds.Min)/64 : (both.Max-f.Bounds.Min)/64+1]
	return slices.ContainsFunc(words, func(word uint64) bool { return word != 0 })
}
