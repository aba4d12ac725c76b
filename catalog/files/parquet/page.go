package parquet

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"

	"github.com/parquet-go/parquet-go/format"

	"github.com/minisql/minisql/internal/memory"
)

var errShortPage = damaged("a page has fewer values than it claims")

// fill moves on to a page that has rows left.
func (c *column) fill() error {
	for c.pageRows == 0 {
		header, body, err := c.nextPage()
		if err != nil {
			return err
		}
		switch size := int(header.UncompressedPageSize); {
		case header.DictionaryPageHeader.Valid:
			err = c.startDictionaryPage(&header.DictionaryPageHeader.V, body, size)
		case header.DataPageHeader.Valid:
			err = c.startPage(&header.DataPageHeader.V, body, size)
		case header.DataPageHeaderV2.Valid:
			err = c.startPageV2(&header.DataPageHeaderV2.V, body, size)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *column) nextPage() (header format.PageHeader, body []byte, err error) {
	if len(c.unread) == 0 {
		return header, nil, damaged("fewer values than rows")
	}
	start, err := decodeThrift(c.unread, &header)
	if err != nil {
		return header, nil, damaged("unreadable page header: %w", err)
	}
	end := start + int(header.CompressedPageSize)
	if end < start || end > len(c.unread) {
		return header, nil, damaged("a page is longer than its chunk")
	}
	body, c.unread = c.unread[start:end], c.unread[end:]
	if header.CRC != 0 && uint32(header.CRC) != crc32.ChecksumIEEE(body) {
		return header, nil, damaged("a page does not match its checksum")
	}
	return header, body, nil
}

// inflate decompresses a page, if it is compressed, into the column's own memory.
func (c *column) inflate(body []byte, size int) ([]byte, error) {
	if c.codec == format.Uncompressed || size == 0 {
		return body, nil
	}
	codec, ok := codecs[c.codec]
	switch {
	case !ok:
		return nil, fmt.Errorf("%s compression is not supported", c.codec)
	case size < 0 || size/codec.bestRatio > len(body):
		return nil, damaged("a page of %d bytes claims to hold %d", len(body), size)
	}
	c.inflated = memory.Resize(c.account, c.inflated[:0], size+unpackPadding)
	length, err := codec.decompress(c.inflated[:size:size], body)
	if err != nil || length != size {
		return nil, damaged("a page cannot be decompressed")
	}
	return c.inflated[:size], nil
}

func (c *column) startDictionaryPage(header *format.DictionaryPageHeader, body []byte, size int) error {
	page, err := c.inflate(body, size)
	if err != nil {
		return err
	}
	stored, err := c.decode(format.Plain, page, int(header.NumValues))
	if err != nil {
		return err
	}
	return c.setDictionary(int(header.NumValues), stored)
}

func (c *column) startPage(header *format.DataPageHeader, body []byte, size int) error {
	page, err := c.inflate(body, size)
	if err != nil {
		return err
	}
	var levels []byte
	if c.optional {
		if header.DefinitionLevelEncoding != format.RLE {
			return fmt.Errorf("definition levels in %s encoding are not supported", header.DefinitionLevelEncoding)
		}
		if levels, page, err = cutPrefixed(page); err != nil {
			return err
		}
	}
	return c.startValues(int(header.NumValues), levels, header.Encoding, page)
}

// startPageV2 reads the newer kind of page, whose levels are outside the compression.
func (c *column) startPageV2(header *format.DataPageHeaderV2, body []byte, size int) (err error) {
	start := int(header.RepetitionLevelsByteLength)
	end := start + int(header.DefinitionLevelsByteLength)
	if start < 0 || end < start || end > len(body) {
		return errShortPage
	}
	page := body[end:]
	if header.IsCompressed.V || !header.IsCompressed.Valid {
		if page, err = c.inflate(page, size-end); err != nil {
			return err
		}
	}
	return c.startValues(int(header.NumValues), body[start:end], header.Encoding, page)
}

func (c *column) startValues(rows int, levels []byte, encoding format.Encoding, data []byte) (err error) {
	if rows < 0 {
		return errShortPage
	}
	present := rows
	if c.optional {
		if present, err = countOnes(levels, rows); err != nil {
			return err
		}
	}
	c.pageRows, c.levels, c.hasNulls = rows, runs{data: levels, width: 1}, present < rows
	c.coded = present > 0 && (encoding == format.RLEDictionary || encoding == format.PlainDictionary)
	switch {
	case !c.coded:
		c.stored, err = c.decode(encoding, data, present)
	case c.dictionary == nil || len(data) == 0 || data[0] > 32:
		err = damaged("a page's codes have no dictionary or no width")
	default:
		c.codes = runs{data: data[1:], width: int(data[0])}
	}
	return err
}

// cutPrefixed splits off the bytes that a four-byte length announces.
func cutPrefixed(data []byte) (head, tail []byte, err error) {
	if len(data) < 4 {
		return nil, nil, errShortPage
	}
	end := 4 + int(binary.LittleEndian.Uint32(data))
	if end > len(data) {
		return nil, nil, errShortPage
	}
	return data[4:end], data[end:], nil
}
