package parquet

import (
	"errors"
	"io"

	"github.com/parquet-go/parquet-go/format"

	"github.com/minisql/minisql/internal/kernel"
	"github.com/minisql/minisql/internal/memory"
	"github.com/minisql/minisql/internal/vector"
)

// Past this many entries, proving them distinct costs more than codes save whoever reads the vectors.
const largestDictionary = 1 << 15

// A column reads one chunk after another into vectors.
type column struct {
	layout
	account *memory.Account
	trusted bool
	codec   format.CompressionCodec

	chunk, unread []byte
	inflated      []byte // the current page, decompressed
	decoded       values // memory for values whose encoding is not their plain form
	dictionary    *vector.Vector
	entries       int // in the dictionary

	// What is left of the current page: its values are either codes or stored.
	pageRows int
	levels   runs
	hasNulls bool
	coded    bool
	codes    runs
	stored   values

	numbers []int32 // one batch's levels, then its codes
	output  vector.Buffer
}

func (c *column) open(file *io.SectionReader, chunk *format.ColumnChunk, l layout, account *memory.Account) error {
	metadata := &chunk.MetaData
	c.layout, c.account, c.codec, c.output.Account = l, account, metadata.Codec, account
	start, length := metadata.DataPageOffset, metadata.TotalCompressedSize
	if first := metadata.DictionaryPageOffset; first > 0 && (first < start || start == 0) {
		start = first
	}
	switch {
	case chunk.FilePath != "" || len(chunk.EncryptedColumnMetadata) > 0:
		return errors.New("columns that are encrypted or kept in another file are not supported")
	case metadata.Type != l.physical:
		return damaged("its values are not of the schema's type")
	case start < 0 || length < 0 || length > file.Size()-start:
		return damaged("its pages lie outside the file")
	}
	c.chunk = memory.Resize(account, c.chunk[:0], int(length)+unpackPadding)
	c.unread, c.dictionary, c.pageRows = c.chunk[:length], nil, 0
	_, err := file.ReadAt(c.unread, start)
	return err
}

// read returns the next rows of the current page.
func (c *column) read(rows int) (out *vector.Vector, err error) {
	c.pageRows -= rows
	c.numbers = memory.Resize(c.account, c.numbers[:0], rows)
	out = c.reset(&c.output, rows)
	present := rows
	if c.hasNulls {
		if present, err = c.readNulls(c.output.AddNulls()); err != nil {
			return nil, err
		}
	}
	if c.coded {
		err = c.lookUp(out, c.numbers[:present])
	} else {
		err = c.convert(out, present, c.stored, c.account)
		c.stored = c.stored.skip(present)
	}
	if err != nil || present == rows {
		out.Nulls = nil
		return out, err
	}
	var blank int64
	if out.Pool != nil && !c.coded {
		blank = out.Pool.Append(c.account, "")
	}
	spread(out.Words, out.Nulls, present, blank)
	spread(out.High, out.Nulls, present, 0)
	return out, nil
}

func (c *column) reset(buffer *vector.Buffer, rows int) *vector.Vector {
	out := buffer.Reset(c.sqlType, rows)
	if c.wide {
		buffer.AddHigh()
	}
	if c.sqlType.IsString() {
		buffer.AddPool()
	}
	return out
}

func (c *column) readNulls(nulls []bool) (present int, err error) {
	err = c.levels.read(c.numbers)
	for i, level := range c.numbers {
		nulls[i] = level == 0
		present += kernel.Bit(level != 0)
	}
	return present, err
}

// spread moves the values at the front of words to the rows that are not NULL.
func spread(words []int64, nulls []bool, present int, blank int64) {
	for row := len(words) - 1; row >= present; row-- {
		if nulls[row] {
			words[row] = blank
		} else {
			present--
			words[row] = words[present]
		}
	}
}

// lookUp fills the front of out with the dictionary's entries for the next codes.
func (c *column) lookUp(out *vector.Vector, codes []int32) error {
	if err := c.codes.read(codes); err != nil {
		return err
	}
	out.Pool, out.Bounds = c.dictionary.Pool, c.dictionary.Bounds
	entries, words := c.dictionary.Words[:c.entries], out.Words[:len(codes)]
	for i, code := range codes {
		if uint(code) >= uint(len(entries)) {
			return damaged("a code is not in the dictionary")
		}
		words[i] = entries[code]
	}
	if c.wide {
		kernel.Gather(out.High[:len(codes)], c.dictionary.High, codes)
	}
	return nil
}

// setDictionary converts the entries once, into memory that the vectors' reader may keep.
func (c *column) setDictionary(entries int, stored values) error {
	c.entries, c.dictionary = entries, c.reset(new(vector.Buffer), entries)
	if err := c.convert(c.dictionary, entries, stored, nil); err != nil {
		return err
	}
	if pool := c.dictionary.Pool; pool != nil {
		if entries == 0 {
			pool.Append(nil, "") // even a NULL's word is an entry
		}
		pool.Dictionary = entries <= largestDictionary && isDistinct(pool)
	}
	return nil
}

// isDistinct checks what writers do but the format does not promise.
func isDistinct(pool *vector.Pool) bool {
	seen := make(map[string]struct{}, pool.Len())
	for entry := range int64(pool.Len()) {
		seen[pool.At(entry)] = struct{}{}
	}
	return len(seen) == pool.Len()
}
