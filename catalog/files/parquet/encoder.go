package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"math/bits"
	"slices"

	"github.com/parquet-go/bitpack"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/encoding/delta"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/minisql/minisql/internal/kernel"
	"github.com/minisql/minisql/internal/memory"
	"github.com/minisql/minisql/internal/types"
	"github.com/minisql/minisql/internal/vector"
)

// Readers disagree about deltas that overflow, so only integers this close together are stored as deltas.
const widestDeltas = 30

// An encoder turns one column of each row group into a chunk.
type encoder struct {
	element format.SchemaElement
	codec   compress.Codec

	chunk    []byte
	metadata format.ColumnMetaData // with offsets from the start of the chunk

	page, scratch []byte
	numbers       []int32
	present       vector.Buffer
}

func (e *encoder) encode(column *vector.Vector) (err error) {
	e.chunk = e.chunk[:0]
	e.metadata = format.ColumnMetaData{
		Type: e.element.Type.V, PathInSchema: []string{e.element.Name},
		Codec: e.codec.CompressionCodec(), NumValues: int64(column.Len()),
	}
	present := e.dropNulls(column)
	e.metadata.Statistics = e.statistics(present, column.Len()-present.Len())
	coded := present.Type.IsString() && present.Pool.Dictionary && present.Pool.Len() <= present.Len()
	if coded {
		if err := e.addDictionaryPage(present.Pool); err != nil {
			return err
		}
	}
	e.startPage(column)
	encoding := format.RLEDictionary
	if coded {
		e.appendCodes(present)
	} else if encoding, err = e.appendValues(present); err != nil {
		return err
	}
	e.metadata.DataPageOffset = int64(len(e.chunk))
	e.metadata.Encoding = append(e.metadata.Encoding, format.RLE, encoding)
	return e.addPage(format.PageHeader{Type: format.DataPage, DataPageHeader: thrift.New(format.DataPageHeader{
		NumValues: int32(column.Len()), Encoding: encoding, Statistics: e.metadata.Statistics,
		DefinitionLevelEncoding: format.RLE, RepetitionLevelEncoding: format.RLE,
	})})
}

// metadataAt describes the chunk once it has been written at offset.
func (e *encoder) metadataAt(offset int64) format.ColumnMetaData {
	metadata := e.metadata
	if metadata.DataPageOffset > 0 {
		metadata.DictionaryPageOffset = offset
	}
	metadata.DataPageOffset += offset
	metadata.TotalCompressedSize = int64(len(e.chunk))
	return metadata
}

func (e *encoder) dropNulls(column *vector.Vector) *vector.Vector {
	if column.Nulls == nil {
		return e.present.View(column, 0, column.Len())
	}
	e.numbers = e.numbers[:0]
	for row, null := range column.Nulls {
		if !null {
			e.numbers = append(e.numbers, int32(row))
		}
	}
	return e.present.Gather(column, e.numbers)
}

func (e *encoder) isInteger() bool {
	return e.element.Type.V == format.Int32 || e.element.Type.V == format.Int64
}

// statistics lets other readers skip the chunk. It also makes the values' bounds exact.
func (e *encoder) statistics(present *vector.Vector, nulls int) format.Statistics {
	statistics := format.Statistics{NullCount: int64(nulls)}
	if e.isInteger() && present.Len() > 0 {
		present.Bounds = present.ExactBounds()
		width := physicalWidths[e.element.Type.V]
		statistics.MinValue = binary.LittleEndian.AppendUint64(nil, uint64(present.Bounds.Min))[:width]
		statistics.MaxValue = binary.LittleEndian.AppendUint64(nil, uint64(present.Bounds.Max))[:width]
	}
	return statistics
}

func (e *encoder) addDictionaryPage(pool *vector.Pool) error {
	e.page = e.page[:0]
	for entry := range int64(pool.Len()) {
		e.page = appendPrefixed(e.page, pool.Bytes(entry))
	}
	e.metadata.Encoding = append(e.metadata.Encoding, format.Plain)
	header := format.DictionaryPageHeader{NumValues: int32(pool.Len()), Encoding: format.Plain}
	return e.addPage(format.PageHeader{Type: format.DictionaryPage, DictionaryPageHeader: thrift.New(header)})
}

// startPage begins a data page with its definition levels.
func (e *encoder) startPage(column *vector.Vector) {
	if column.Nulls == nil {
		e.scratch = append(binary.AppendUvarint(e.scratch[:0], uint64(column.Len())<<1), 1)
	} else {
		e.numbers = e.numbers[:0]
		for _, null := range column.Nulls {
			e.numbers = append(e.numbers, int32(kernel.Bit(!null)))
		}
		e.scratch = appendPackedRun(e.scratch[:0], e.numbers, 1)
	}
	e.page = appendPrefixed(e.page[:0], e.scratch)
}

func (e *encoder) appendCodes(present *vector.Vector) {
	width := max(1, bits.Len(uint(present.Pool.Len()-1)))
	e.page = appendPackedRun(append(e.page, byte(width)), e.narrow(present.Words), width)
}

func (e *encoder) narrow(words []int64) []int32 {
	e.numbers = slices.Grow(e.numbers[:0], len(words))[:len(words)]
	kernel.Narrow(memory.As[uint32](e.numbers), words, 0)
	return e.numbers
}

func (e *encoder) appendValues(present *vector.Vector) (encoding format.Encoding, err error) {
	switch physical := e.element.Type.V; {
	case e.isInteger() && present.Len() > 1 && present.Bounds.Bits() <= widestDeltas:
		return format.DeltaBinaryPacked, e.appendDeltas(present.Words)
	case physical == format.Boolean:
		e.page = appendPacked(e.page, e.narrow(present.Words), 1)
	case physical == format.Int32:
		e.page = append(e.page, memory.As[byte](e.narrow(present.Words))...)
	case physical == format.Int64 || physical == format.Double:
		e.page = append(e.page, memory.As[byte](present.Words)...)
	case physical == format.Float:
		for _, value := range present.Floats() {
			e.page = binary.LittleEndian.AppendUint32(e.page, math.Float32bits(float32(value)))
		}
	case physical == format.ByteArray:
		e.appendText(present)
	case present.Type == types.Interval:
		err = e.appendIntervals(present)
	default:
		for row, word := range present.Words {
			e.page = binary.BigEndian.AppendUint64(e.page, uint64(present.HighAt(row)))
			e.page = binary.BigEndian.AppendUint64(e.page, uint64(word))
		}
	}
	return format.Plain, err
}

func (e *encoder) appendDeltas(words []int64) (err error) {
	if e.element.Type.V == format.Int32 {
		e.scratch, err = new(delta.BinaryPackedEncoding).EncodeInt32(e.scratch, e.narrow(words))
	} else {
		e.scratch, err = new(delta.BinaryPackedEncoding).EncodeInt64(e.scratch, words)
	}
	e.page = append(e.page, e.scratch...)
	return err
}

func (e *encoder) appendText(present *vector.Vector) {
	for row, word := range present.Words {
		if present.Type.IsString() {
			e.page = appendPrefixed(e.page, present.Pool.Bytes(word))
		} else {
			e.scratch = present.Value(row).AppendText(e.scratch[:0])
			e.page = appendPrefixed(e.page, e.scratch)
		}
	}
}

func (e *encoder) appendIntervals(present *vector.Vector) error {
	for row, word := range present.Words {
		span := types.SpanOf(word, present.High[row])
		for _, part := range [...]int64{span.Months, span.Days, span.Micros / 1000} {
			if part < 0 || part > math.MaxUint32 || span.Micros%1000 != 0 {
				return fmt.Errorf("Parquet's INTERVAL cannot hold %s; cast the column to VARCHAR", present.Value(row)) //nolint:staticcheck // a name
			}
			e.page = binary.LittleEndian.AppendUint32(e.page, uint32(part))
		}
	}
	return nil
}

// addPage compresses the page onto the chunk.
func (e *encoder) addPage(header format.PageHeader) (err error) {
	if len(e.page) > math.MaxInt32/2 {
		return errors.New("a row group holds more than 1 GB of its text")
	}
	if e.scratch, err = e.codec.Encode(e.scratch[:cap(e.scratch)], e.page); err != nil {
		return err
	}
	header.UncompressedPageSize, header.CompressedPageSize = int32(len(e.page)), int32(len(e.scratch))
	header.CRC = int32(crc32.ChecksumIEEE(e.scratch))
	prefix, err := thrift.Marshal(new(thrift.CompactProtocol), &header)
	e.chunk = append(append(e.chunk, prefix...), e.scratch...)
	e.metadata.TotalUncompressedSize += int64(len(prefix) + len(e.page))
	return err
}

func appendPrefixed(out, value []byte) []byte {
	return append(binary.LittleEndian.AppendUint32(out, uint32(len(value))), value...)
}

func appendPackedRun(out []byte, numbers []int32, width int) []byte {
	groups := (len(numbers) + 7) / 8
	return appendPacked(binary.AppendUvarint(out, uint64(groups)<<1|1), numbers, width)
}

// appendPacked appends numbers of so many bits, in whole groups of eight.
func appendPacked(out []byte, numbers []int32, width int) []byte {
	start, end := len(out), len(out)+(len(numbers)+7)/8*width
	out = append(out, make([]byte, end-start+unpackPadding)...)
	bitpack.Pack(out[start:], numbers, uint(width))
	return out[:end]
}
