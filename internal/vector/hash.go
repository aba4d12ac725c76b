package vector

import (
	"github.com/zeebo/xxh3"

	"github.com/minisql/minisql/internal/kernel"
	"github.com/minisql/minisql/internal/types"
)

// HashMask is applied to every row's hash. Tests clear most of its bits, to
// prove that no operator takes equal hashes for equal keys.
var HashMask = ^uint64(0)

const nullWord = 0x6a09e667f3bcc908

// Hash sets out to the hash of each row of columns. Equal rows hash equally
// however they are held, and this one function places stored rows, routes
// exchanges and fills filters, so that all of them agree.
func Hash(out []uint64, columns ...*Vector) {
	clear(out)
	for _, v := range columns {
		v.mixInto(out)
	}
	if mask := HashMask; mask != ^uint64(0) {
		for i := range out {
			out[i] &= mask
		}
	}
}

// HashValues returns the hash of one row.
func HashValues(row ...types.Value) uint64 {
	columns := make([]*Vector, len(row))
	for i, value := range row {
		columns[i] = Of(value.Type, value)
	}
	var hash [1]uint64
	Hash(hash[:], columns...)
	return hash[0]
}

// NodeOf returns the node that owns rows with this hash. It reads the low half,
// which leaves the high half evenly spread for that node's own tables.
func NodeOf(hash uint64, nodes int) int { return int(uint64(uint32(hash)) * uint64(nodes) >> 32) }

func (v *Vector) mixInto(out []uint64) {
	words := v.Words[:len(out)]
	switch {
	case v.Nulls == nil && v.Type.IsOrdinal() && !v.IsWide():
		for i, word := range words {
			out[i] = kernel.Mix(out[i] + uint64(word))
		}
	case v.Nulls == nil && v.Type.IsString() && v.Pool.Dictionary:
		hashes := v.Pool.entryHashes()
		for i, entry := range words {
			out[i] = kernel.Mix(out[i] + hashes[entry])
		}
	case v.Nulls == nil && v.Type.IsString():
		for i, entry := range words {
			out[i] = kernel.Mix(out[i] + xxh3.Hash(v.Pool.Bytes(entry)))
		}
	default:
		for i := range words {
			out[i] = kernel.Mix(out[i] + v.digest(i))
		}
	}
}

// digest reduces a row to one word, the same for equal values.
func (v *Vector) digest(row int) uint64 {
	switch word := v.Words[row]; {
	case v.IsNull(row):
		return nullWord
	case v.Type.IsString() && v.Pool.Dictionary:
		return v.Pool.entryHashes()[word]
	case v.Type.IsString():
		return xxh3.Hash(v.Pool.Bytes(word))
	case v.Type.IsFloat():
		return uint64(types.FloatOrder(word))
	case v.IsWide():
		return uint64(word) + uint64(v.High[row]-word>>63)*nullWord
	default:
		return uint64(word)
	}
}
