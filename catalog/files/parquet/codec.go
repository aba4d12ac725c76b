package parquet

import (
	"bytes"
	"io"
	"math"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/compress"
	brotlicodec "github.com/parquet-go/parquet-go/compress/brotli"
	gzipcodec "github.com/parquet-go/parquet-go/compress/gzip"
	lz4codec "github.com/parquet-go/parquet-go/compress/lz4"
	snappycodec "github.com/parquet-go/parquet-go/compress/snappy"
	"github.com/parquet-go/parquet-go/compress/uncompressed"
	zstdcodec "github.com/parquet-go/parquet-go/compress/zstd"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"
)

// Compressions are the ways to compress a file's pages, by name.
var Compressions = map[string]compress.Codec{
	"none":   new(uncompressed.Codec),
	"snappy": new(snappycodec.Codec),
	"gzip":   &gzipcodec.Codec{Level: gzipcodec.DefaultCompression},
	"zstd":   new(zstdcodec.Codec),
	"lz4":    &lz4codec.Codec{Level: lz4codec.Fastest},
	"brotli": &brotlicodec.Codec{Quality: brotli.BestSpeed + 4},
}

// A codec decompresses into memory of a known size. parquet-go's own decoders
// are not used, because on damaged input they grow their output without end.
type codec struct {
	decompress func(out, in []byte) (length int, err error)
	bestRatio  int // the most that the format can expand a byte to
}

var codecs = map[format.CompressionCodec]codec{
	format.Snappy: {decompressSnappy, 32},
	format.Gzip:   {decompressGzip, 1100},
	format.Zstd:   {decompressZstd, 1 << 16},
	format.Lz4Raw: {func(out, in []byte) (int, error) { return lz4.UncompressBlock(in, out) }, 256},
	format.Brotli: {decompressBrotli, math.MaxInt32},
}

func decompressSnappy(out, in []byte) (int, error) {
	length, err := snappy.DecodedLen(in)
	if err == nil && length == len(out) {
		_, err = snappy.Decode(out, in)
	}
	return length, err
}

func decompressGzip(out, in []byte) (int, error) {
	reader, err := gzip.NewReader(bytes.NewReader(in))
	if err != nil {
		return 0, err
	}
	return io.ReadFull(reader, out)
}

func decompressBrotli(out, in []byte) (int, error) {
	return io.ReadFull(brotli.NewReader(bytes.NewReader(in)), out)
}

var zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecodeAllCapLimit(true))
})

func decompressZstd(out, in []byte) (int, error) {
	decoder, err := zstdDecoder()
	if err != nil {
		return 0, err
	}
	result, err := decoder.DecodeAll(in, out[:0])
	return copy(out, result), err
}
