// Package parquet moves flat Parquet files to and from vectors.
//
// A file is a list of row groups, each with a chunk for every column. A chunk is
// a list of compressed pages: perhaps a dictionary, then data. A data page holds
// definition levels, which say which rows are not NULL, and those rows' values.
// A column's physical type says how a value is laid out, and its logical type what it means.
//
// The metadata and the encodings come from parquet-go. The walk over pages is ours,
// so that values go straight into vectors, and so that no size that a file
// claims is allocated before it has been checked and counted.
package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/minisql/minisql/catalog/table"
	"github.com/minisql/minisql/internal/memory"
	"github.com/minisql/minisql/internal/vector"
)

// Magic starts and ends every Parquet file.
const Magic = "PAR1"

const (
	encryptedMagic = "PARE"
	trailerBytes   = 8 // the footer's length, then the magic
)

// File is what a Parquet file's footer says. Its row groups can be read at the same time.
type File struct {
	Columns []table.Column

	size    int64
	layouts []layout
	groups  []format.RowGroup
}

func damaged(cause string, args ...any) error {
	return fmt.Errorf("damaged Parquet file: "+cause, args...)
}

// Open reads a file's footer.
func Open(source io.ReaderAt, size int64) (*File, error) {
	footer, err := readFooter(source, size)
	if err != nil {
		return nil, err
	}
	var metadata format.FileMetaData
	if _, err := decodeThrift(footer, &metadata); err != nil {
		return nil, damaged("unreadable footer: %w", err)
	}
	f := &File{size: size, groups: metadata.RowGroups}
	if f.Columns, f.layouts, err = readSchema(metadata.Schema); err != nil {
		return nil, err
	}
	for i, group := range f.groups {
		if len(group.Columns) != len(f.Columns) || group.NumRows < 0 {
			return nil, damaged("row group %d does not match the schema", i+1)
		}
	}
	return f, nil
}

func readFooter(source io.ReaderAt, size int64) ([]byte, error) {
	var trailer [trailerBytes]byte
	if size >= trailerBytes {
		if _, err := source.ReadAt(trailer[:], size-trailerBytes); err != nil {
			return nil, err
		}
	}
	length := int64(binary.LittleEndian.Uint32(trailer[:]))
	switch magic := string(trailer[4:]); {
	case magic == encryptedMagic:
		return nil, errors.New("encrypted Parquet files are not supported")
	case magic != Magic:
		return nil, errors.New("not a Parquet file, or one that was cut short")
	case length > size-trailerBytes:
		return nil, damaged("its footer is longer than the file")
	}
	footer := make([]byte, length)
	_, err := source.ReadAt(footer, size-trailerBytes-length)
	return footer, err
}

// Groups returns the number of row groups.
func (f *File) Groups() int { return len(f.groups) }

// Rows returns the number of rows that a row group claims.
func (f *File) Rows(group int) int64 { return f.groups[group].NumRows }

// Reader is one worker's memory for reading row groups.
type Reader struct {
	Account   *memory.Account
	BatchRows int // the most in a batch
	// Trusted takes values as they are, where a checksum shows that they came from a table.
	Trusted bool

	columns []column
}

// ReadGroup passes a row group's rows to emit, in order.
func (r *Reader) ReadGroup(f *File, source io.ReaderAt, group int, emit func(*vector.Batch) error) error {
	if len(r.columns) != len(f.Columns) {
		r.columns = make([]column, len(f.Columns))
	}
	columns := r.columns
	for i := range columns {
		columns[i].trusted = r.Trusted
		if err := columns[i].open(io.NewSectionReader(source, 0, f.size), &f.groups[group].Columns[i], f.layouts[i], r.Account); err != nil {
			return f.inColumn(i, err)
		}
	}
	batch := &vector.Batch{Columns: make([]*vector.Vector, len(columns))}
	for left := f.Rows(group); left > 0; left -= int64(batch.Rows) {
		if err := f.readBatch(columns, batch, int(min(left, int64(r.BatchRows)))); err != nil {
			return err
		}
		if err := emit(batch); err != nil {
			return err
		}
	}
	for i := range columns {
		if columns[i].pageRows > 0 {
			return f.inColumn(i, damaged("more values than rows"))
		}
	}
	return nil
}

// readBatch stops where any column's page does, so that a vector never spans two encodings.
func (f *File) readBatch(columns []column, batch *vector.Batch, rows int) (err error) {
	for i := range columns {
		if err := columns[i].fill(); err != nil {
			return f.inColumn(i, err)
		}
		rows = min(rows, columns[i].pageRows)
	}
	batch.Rows = rows
	for i := range columns {
		if batch.Columns[i], err = columns[i].read(rows); err != nil {
			return f.inColumn(i, err)
		}
	}
	return nil
}

func (f *File) inColumn(i int, err error) error {
	return fmt.Errorf("column %q: %w", f.Columns[i].Name, err)
}

// decodeThrift reads a structure from the start of data, and returns its length.
func decodeThrift[T format.FileMetaData | format.PageHeader](data []byte, into *T) (length int, err error) {
	defer catchDamage(&err)
	reader := &boundedReader{BytesReader: new(thrift.CompactProtocol).NewReaderFromBytes(data), size: len(data)}
	err = thrift.NewDecoder(reader).Decode(into)
	return reader.BytesRead(), err
}

// boundedReader refuses a list that is longer than the bytes left, which the decoder would allocate.
type boundedReader struct {
	thrift.BytesReader
	size int
}

func (r *boundedReader) ReadList() (thrift.List, error) {
	list, err := r.BytesReader.ReadList()
	if err == nil && int(list.Size) > r.size-r.BytesRead() {
		err = io.ErrUnexpectedEOF
	}
	return list, err
}

// catchDamage, when deferred, is for the library's decoders, which panic on some malformed input.
func catchDamage(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("malformed data (%v)", cause)
	}
}
