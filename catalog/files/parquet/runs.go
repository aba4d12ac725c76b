package parquet

import (
	"encoding/binary"
	"math"

	"github.com/parquet-go/bitpack"

	"github.com/minisql/minisql/internal/kernel"
)

// unpackPadding is how far past its input bitpack may read. Every page's memory has that much to spare.
const unpackPadding = bitpack.PaddingInt64

// runs reads levels and codes: a mix of repeated numbers and bit-packed groups
// of eight. It decodes no more than it is asked for, however long a run claims to be.
type runs struct {
	data  []byte
	width int // in bits

	// The current run repeats value or, if packed, lies at the start of data.
	left   int
	value  int32
	packed bool
	group  [8]int32 // the end of a group that the last read split
	spare  int
}

func (r *runs) read(out []int32) error {
	for len(out) > 0 {
		if r.left == 0 {
			if err := r.nextRun(); err != nil {
				return err
			}
		}
		count := min(len(out), r.left)
		if r.packed {
			count = r.unpack(out[:count])
		} else {
			kernel.Fill(out[:count], r.value)
		}
		r.left, out = r.left-count, out[count:]
	}
	return nil
}

func (r *runs) nextRun() error {
	header, size := binary.Uvarint(r.data)
	if size <= 0 || header > math.MaxUint32 {
		return errShortPage
	}
	r.data, r.left, r.packed, r.value = r.data[size:], int(header>>1), header&1 == 1, 0
	switch {
	case r.packed && r.width == 0:
		r.left, r.packed = 8*r.left, false
	case r.packed: // some writers leave out the last group's padding
		r.left = min(8*r.left, 8*len(r.data)/r.width)
	default:
		var value [4]byte
		size = (r.width + 7) / 8
		if copy(value[:size], r.data) < size {
			return errShortPage
		}
		r.data, r.value = r.data[size:], int32(binary.LittleEndian.Uint32(value[:]))
	}
	return nil
}

// unpack fills as much of out as it can in one step, and returns how much that was.
func (r *runs) unpack(out []int32) int {
	if r.spare == 0 {
		if whole := len(out) &^ 7; whole > 0 {
			r.unpackGroups(out[:whole])
			return whole
		}
		r.unpackGroups(r.group[:])
		r.spare = len(r.group)
	}
	count := copy(out, r.group[len(r.group)-r.spare:])
	r.spare -= count
	return count
}

func (r *runs) unpackGroups(out []int32) {
	bitpack.Unpack(out, r.data[:cap(r.data)], uint(r.width))
	r.data = r.data[min(len(out)/8*r.width, len(r.data)):]
}

// countOnes returns how many of a page's definition levels mark a value.
func countOnes(levels []byte, rows int) (ones int, err error) {
	r := runs{data: levels, width: 1}
	var batch [512]int32
	for rows > 0 && err == nil {
		if r.left > 0 && !r.packed {
			count := min(rows, r.left)
			ones, rows, r.left = ones+count*kernel.Bit(r.value != 0), rows-count, r.left-count
			continue
		}
		some := batch[:min(rows, len(batch))]
		err, rows = r.read(some), rows-len(some)
		for _, level := range some {
			ones += kernel.Bit(level != 0)
		}
	}
	return ones, err
}
