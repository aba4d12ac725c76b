package parquet

import (
	"encoding/binary"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
	"golang.org/x/sync/errgroup"

	"github.com/minisql/minisql/catalog/table"
	"github.com/minisql/minisql/internal/memory"
	"github.com/minisql/minisql/internal/types"
	"github.com/minisql/minisql/internal/vector"
)

// A row group ends at whichever comes first. Each of its chunks is one page.
const (
	groupRows  = 128 << 10
	groupBytes = 32 << 20
)

// WriterOptions says how to write a file. The zero value gives snappy, on one thread.
type WriterOptions struct {
	Compression compress.Codec // one of [Compressions]
	// IntervalsAsText keeps every INTERVAL, where Parquet's own type holds neither signs nor microseconds.
	IntervalsAsText bool
	Threads         int
	Account         *memory.Account
}

// Writer writes batches as a Parquet file.
type Writer struct {
	out      io.Writer
	options  WriterOptions
	pending  *vector.BatchBuilder
	encoders []encoder
	metadata format.FileMetaData
	written  int64
}

// NewWriter returns a writer, which writes nothing until it has a row group or is closed.
func NewWriter(out io.Writer, fields []table.Column, options WriterOptions) *Writer {
	if options.Compression == nil {
		options.Compression = Compressions["snappy"]
	}
	w := &Writer{out: out, options: options, encoders: make([]encoder, len(fields))}
	w.metadata = format.FileMetaData{Version: 1, CreatedBy: "minisql", RowGroups: []format.RowGroup{}}
	w.metadata.Schema = []format.SchemaElement{{Name: "schema", NumChildren: thrift.New(int32(len(fields)))}}
	columns := make([]types.Type, len(fields))
	for i, field := range fields {
		columns[i] = field.Type
		if field.Type == types.Interval && options.IntervalsAsText {
			field.Type = types.Varchar
		}
		w.encoders[i] = encoder{element: schemaElement(field), codec: options.Compression}
		w.metadata.Schema = append(w.metadata.Schema, w.encoders[i].element)
		w.metadata.ColumnOrders = append(w.metadata.ColumnOrders, format.ColumnOrder{Value: new(format.TypeDefinedOrder)})
	}
	w.pending = vector.NewBatchBuilder(columns, options.Account)
	return w
}

func schemaElement(field table.Column) format.SchemaElement {
	element := format.SchemaElement{Name: field.Name, RepetitionType: thrift.New(format.Optional)}
	annotate := func(physical format.Type, logical format.LogicalTypeValue, converted deprecated.ConvertedType) {
		element.Type, element.LogicalType.Value, element.ConvertedType = thrift.New(physical), logical, thrift.New(converted)
	}
	switch t := field.Type; t.Kind {
	case types.KindBoolean:
		element.Type.Set(format.Boolean)
	case types.KindSmallInt:
		annotate(format.Int32, &format.IntType{BitWidth: 16, IsSigned: true}, deprecated.Int16)
	case types.KindInteger, types.KindUnknown:
		element.Type.Set(format.Int32)
	case types.KindBigInt:
		element.Type.Set(format.Int64)
	case types.KindDecimal:
		annotate(format.Int64, &format.DecimalType{Precision: int32(t.Precision), Scale: int32(t.Scale)}, deprecated.Decimal)
		element.Precision, element.Scale = thrift.New(int32(t.Precision)), thrift.New(int32(t.Scale))
		if t.Precision > types.WordDigits {
			element.Type, element.TypeLength = thrift.New(format.FixedLenByteArray), thrift.New[int32](decimalBytes)
		}
	case types.KindReal:
		element.Type.Set(format.Float)
	case types.KindDouble:
		element.Type.Set(format.Double)
	case types.KindVarchar:
		annotate(format.ByteArray, new(format.StringType), deprecated.UTF8)
	case types.KindDate:
		annotate(format.Int32, new(format.DateType), deprecated.Date)
	case types.KindTimestamp:
		annotate(format.Int64, &format.TimestampType{Unit: format.TimeUnit{Value: new(format.MicroSeconds)}}, deprecated.TimestampMicros)
	case types.KindInterval:
		annotate(format.FixedLenByteArray, nil, deprecated.Interval)
		element.TypeLength.Set(intervalBytes)
	}
	return element
}

// Write adds rows.
func (w *Writer) Write(batch *vector.Batch) error {
	w.pending.Append(batch)
	if w.pending.Len() < groupRows && w.pendingBytes() < groupBytes {
		return nil
	}
	return w.writeGroup()
}

func (w *Writer) pendingBytes() (bytes int) {
	for _, column := range w.pending.Batch().Columns {
		bytes += 8 * column.Len()
		if column.Pool != nil && !column.Pool.Dictionary {
			bytes += len(column.Pool.Data)
		}
	}
	return bytes
}

func (w *Writer) writeGroup() error {
	if err := w.encodeColumns(); err != nil {
		return err
	}
	group := format.RowGroup{NumRows: int64(w.pending.Len())}
	for i := range w.encoders {
		e := &w.encoders[i]
		if err := w.write(e.chunk); err != nil {
			return err
		}
		metadata := e.metadataAt(w.written - int64(len(e.chunk)))
		group.Columns = append(group.Columns, format.ColumnChunk{MetaData: metadata})
		group.TotalByteSize += metadata.TotalUncompressedSize
	}
	w.metadata.RowGroups = append(w.metadata.RowGroups, group)
	w.metadata.NumRows += group.NumRows
	w.pending.Reset()
	return nil
}

func (w *Writer) encodeColumns() error {
	var workers errgroup.Group
	workers.SetLimit(max(1, w.options.Threads))
	for i, column := range w.pending.Batch().Columns {
		workers.Go(func() (err error) {
			defer memory.Catch(&err)
			if err := w.encoders[i].encode(column); err != nil {
				return fmt.Errorf("column %q: %w", w.encoders[i].element.Name, err)
			}
			return nil
		})
	}
	return workers.Wait()
}

func (w *Writer) write(data []byte) error {
	if w.written == 0 {
		data = append([]byte(Magic), data...)
	}
	length, err := w.out.Write(data)
	w.written += int64(length)
	return err
}

// Written returns how many bytes the file has so far.
func (w *Writer) Written() int64 { return w.written }

// Close writes the last rows and the footer.
func (w *Writer) Close() error {
	defer w.pending.Free()
	if w.pending.Len() > 0 {
		if err := w.writeGroup(); err != nil {
			return err
		}
	}
	footer, err := thrift.Marshal(new(thrift.CompactProtocol), &w.metadata)
	if err != nil {
		return err
	}
	return w.write(append(binary.LittleEndian.AppendUint32(footer, uint32(len(footer))), Magic...))
}
