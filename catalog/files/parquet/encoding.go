package parquet

import (
	"encoding/binary"
	"fmt"

	"github.com/parquet-go/parquet-go/encoding/delta"
	"github.com/parquet-go/parquet-go/format"

	"github.com/minisql/minisql/internal/memory"
)

// decode lays out the count values that data holds in any encoding but a dictionary's.
func (c *column) decode(encoding format.Encoding, data []byte, count int) (values, error) {
	switch {
	case count < 0:
		return values{}, errShortPage
	case count == 0:
		return values{width: c.width, offsets: []uint32{0}}, nil
	case c.physical == format.Boolean:
		return c.decodeBooleans(encoding, data, count)
	case encoding == format.Plain && c.width == 0:
		return c.decodeByteArrays(data, count)
	case encoding == format.Plain, encoding == format.ByteStreamSplit && c.width > 0:
		if len(data)/c.width < count {
			return values{}, errShortPage
		}
		if encoding == format.ByteStreamSplit {
			return c.joinStreams(data, count), nil
		}
		return c.aligned(data, count), nil
	}
	return c.decodeDeltas(encoding, data, count)
}

// room returns memory for count values of the column's width.
func (c *column) room(count int) values {
	c.decoded.data = memory.Resize(c.account, c.decoded.data[:0], count*c.width)
	return values{data: c.decoded.data, width: c.width}
}

// aligned copies values that start anywhere in a page to where they can be viewed as words.
func (c *column) aligned(data []byte, count int) values {
	out := c.room(count)
	copy(out.data, data)
	return out
}

func (c *column) joinStreams(data []byte, count int) values {
	out := c.room(count)
	for stream := range c.width {
		for i, b := range data[stream*count:][:count] {
			out.data[i*c.width+stream] = b
		}
	}
	return out
}

func (c *column) decodeBooleans(encoding format.Encoding, data []byte, count int) (out values, err error) {
	bits := runs{data: data, width: 1, packed: true, left: 8 * len(data)}
	switch {
	case encoding == format.RLE:
		data, _, err = cutPrefixed(data)
		bits = runs{data: data, width: 1}
	case encoding != format.Plain:
		err = c.unsupported(encoding)
	case count > bits.left:
		err = errShortPage
	}
	if err != nil {
		return out, err
	}
	out = c.room(count)
	var batch [512]int32
	for start := 0; start < count && err == nil; start += len(batch) {
		some := batch[:min(count-start, len(batch))]
		err = bits.read(some)
		for i, bit := range some {
			out.data[start+i] = byte(bit)
		}
	}
	return out, err
}

// decodeByteArrays closes, in place, the gaps that the values' lengths leave.
func (c *column) decodeByteArrays(data []byte, count int) (values, error) {
	if len(data)/4 < count {
		return values{}, errShortPage
	}
	c.decoded.offsets = memory.Resize(c.account, c.decoded.offsets[:0], count+1)
	offsets, rest, end := c.decoded.offsets, data, 0
	offsets[0] = 0
	for i := range count {
		value, tail, err := cutPrefixed(rest)
		if err != nil {
			return values{}, err
		}
		end, rest = end+copy(data[end:], value), tail
		offsets[i+1] = uint32(end)
	}
	return values{data: data, offsets: offsets}, nil
}

func (c *column) decodeDeltas(encoding format.Encoding, data []byte, count int) (out values, err error) {
	if deltaCount(data) != uint64(count) {
		return out, errShortPage
	}
	// The library allocates by that count, so count it first.
	c.account.Reserve(int64(8 * count))
	defer c.account.Release(int64(8 * count))
	defer catchDamage(&err)
	switch {
	case encoding == format.DeltaBinaryPacked && c.physical == format.Int32:
		numbers, err := new(delta.BinaryPackedEncoding).DecodeInt32(memory.As[int32](c.room(count).data), data)
		return values{data: memory.As[byte](numbers), width: c.width}, err
	case encoding == format.DeltaBinaryPacked && c.physical == format.Int64:
		numbers, err := new(delta.BinaryPackedEncoding).DecodeInt64(memory.As[int64](c.room(count).data), data)
		return values{data: memory.As[byte](numbers), width: c.width}, err
	case encoding == format.DeltaLengthByteArray && c.width == 0:
		out.data, out.offsets, err = new(delta.LengthByteArrayEncoding).DecodeByteArray(nil, data, nil)
	case encoding == format.DeltaByteArray && (c.width == 0 || c.physical == format.FixedLenByteArray):
		out.data, out.offsets, err = new(delta.ByteArrayEncoding).DecodeByteArray(nil, data, nil)
	default:
		return out, c.unsupported(encoding)
	}
	if err == nil && !out.isWhole(count, c.width) {
		err = errShortPage
	}
	out.width = c.width
	return out, err
}

// deltaCount reads the third number of a delta encoding's header.
func deltaCount(data []byte) (count uint64) {
	for range 3 {
		var size int
		if count, size = binary.Uvarint(data); size <= 0 {
			return 0
		}
		data = data[size:]
	}
	return count
}

// isWhole reports whether v is count byte arrays, each of the given width unless that is 0.
func (v values) isWhole(count, width int) bool {
	if len(v.offsets) != count+1 || int(v.offsets[count]) > len(v.data) {
		return false
	}
	for i, end := range v.offsets[1:] {
		if end < v.offsets[i] || width > 0 && int(end-v.offsets[i]) != width {
			return false
		}
	}
	return true
}

func (c *column) unsupported(encoding format.Encoding) error {
	return fmt.Errorf("%s values in %s encoding are not supported", c.physical, encoding)
}
