package csv

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/minisql/minisql/catalog/files/text"
	"github.com/minisql/minisql/catalog/table"
)

// Hints is what is known of a file before it is read.
type Hints struct {
	Syntax                 // its Delimiter may be 0, and its Keys are not set
	Likely  byte           // the delimiter that the file's name suggests
	Header  *bool          // nil if not known
	Skip    *int           // how many lines come before the table, if known
	Columns []table.Column // that the rows are meant for, if any
}

// Shape is what [Sniff] finds.
type Shape struct {
	Syntax
	Offset, Line int      // of the first row
	Unnamed      []string // the keys that the header left out
	Notices      []string
}

var delimiters = []byte{',', ';', '\t', '|'}

// sampleRecords is enough to outvote any title. The load then holds every record to the outcome.
const sampleRecords = 1000

// ErrShortHead says that a file's head ends before its first record does.
var ErrShortHead = errors.New("no whole record is near the start of the file; is a quote left open?")

// Sniff finds the shape of a file from its head, which may be all of it. An empty file has no keys.
func Sniff(head []byte, whole bool, hints Hints) (Shape, error) {
	if !whole {
		head = head[:lastLineEnd(head, 0, len(head))]
	}
	start := scanner{data: head, line: 1}
	start.skipPreamble(&hints)
	if err := text.CheckEncoding(head[start.at:], start.line); err != nil {
		return Shape{}, err
	}
	s, err := bestSample(start, hints)
	switch {
	case err != nil:
		return Shape{}, err
	case len(s.records) > 0:
		return s.shape(hints)
	case !whole:
		return Shape{}, ErrShortHead
	case s.err != nil:
		return Shape{}, s.err
	}
	return Shape{}, nil
}

// skipPreamble passes the lines that the user said to, and Excel's "sep=;".
func (s *scanner) skipPreamble(hints *Hints) {
	for hints.Skip != nil && s.line <= *hints.Skip && s.at < len(s.data) {
		s.at += find(s.data[s.at:], '\n', '\r', '\r')
		s.endLine()
	}
	rest := s.data[s.at:]
	if line := rest[:find(rest, '\n', '\r', '\r')]; len(line) == len("sep=;") && bytes.HasPrefix(line, []byte("sep=")) {
		hints.Delimiter, s.at = cmp.Or(hints.Delimiter, line[len(line)-1]), s.at+len(line)
		s.endLine()
	}
}

// A record is one that is not blank.
type record struct {
	fields       []string // trimmed
	offset, line int
	end, endLine int
	spaced       bool // a space follows every delimiter
}

// A sample is a file's first records, as one dialect reads them.
type sample struct {
	Dialect
	records      []record
	err          error // that ended it early
	width        int   // the commonest number of fields
	unused       byte  // a delimiter that parts most records, but not the first
	offset, line int
}

func takeSample(s scanner, dialect Dialect) *sample {
	s.Dialect, s.data = dialect, slices.Clone(s.data)
	out, counts := &sample{Dialect: dialect, offset: s.at, line: s.line}, map[int]int{}
	for len(out.records) < sampleRecords && s.more() {
		r := record{offset: s.at, line: s.line}
		if out.err = s.record(); out.err != nil {
			break
		}
		if r.fill(&s); r.filled() == 0 {
			continue
		}
		out.records = append(out.records, r)
		width := len(r.fields)
		if counts[width]++; cmp.Or(counts[width]-counts[out.width], width-out.width) > 0 {
			out.width = width
		}
	}
	return out
}

func (r *record) fill(s *scanner) {
	r.end, r.endLine, r.spaced = s.at, s.line, len(s.cells) > 1
	for i, cell := range s.cells {
		field := text.View(s.data[cell.Start:cell.End])
		r.spaced = r.spaced && (i == 0 || strings.HasPrefix(field, " ") && s.data[cell.Start-1] == s.Delimiter)
		if cell.Kind == text.Null {
			field = ""
		}
		r.fields = append(r.fields, strings.TrimSpace(field))
	}
}

func (r *record) filled() (count int) {
	for _, field := range r.fields {
		if field != "" {
			count++
		}
	}
	return count
}

// bestSample tries each delimiter. If none splits the records, the file has one column.
func bestSample(start scanner, hints Hints) (*sample, error) {
	try := func(delimiter byte) *sample {
		dialect := hints.Dialect
		dialect.Delimiter = delimiter
		s := takeSample(start, dialect)
		if first := s.firstRow(hints); first < len(s.records) && s.records[first].spaced {
			dialect.Padded = true
			return takeSample(start, dialect)
		}
		return s
	}
	if hints.Delimiter != 0 {
		return try(hints.Delimiter), nil
	}
	var samples []*sample
	var unused byte
	for _, delimiter := range delimiters {
		if s := try(delimiter); s.splits(hints) {
			samples = append(samples, s)
		} else if s.width > 1 && hints.Columns == nil {
			unused = delimiter
		}
	}
	if samples == nil {
		s := try(0)
		s.unused = unused
		return s, nil
	}
	slices.SortStableFunc(samples, func(a, b *sample) int { return slices.Compare(b.merit(hints), a.merit(hints)) })
	if best := samples[0]; len(samples) > 1 && slices.Equal(best.merit(hints), samples[1].merit(hints)) {
		return nil, text.LineError(best.records[0].line, "fields could be parted by %q or by %q; set delimiter", best.Delimiter, samples[1].Delimiter)
	}
	return samples[0], nil
}

// splits reports whether the delimiter parts the table's first row, and not just some values below it.
func (s *sample) splits(hints Hints) bool {
	return len(s.records) > 0 && len(s.records[s.firstRow(hints)].fields) > 1 && len(hints.Columns) != 1
}

// merit ranks a sample, most telling point first.
func (s *sample) merit(hints Hints) []float64 {
	point := func(good bool) float64 { return map[bool]float64{true: 1}[good] }
	rows := s.records[s.firstRow(hints):]
	even := 0.0
	for _, row := range rows {
		even += point(len(row.fields) == len(rows[0].fields))
	}
	// Commas often lie inside values, and tabs hardly ever.
	rarity := point(s.Delimiter == '\t') + point(s.Delimiter != ',' && s.hasDecimalCommas())
	return []float64{
		point(len(rows[0].fields) == len(hints.Columns)), even / float64(len(rows)), even,
		rarity, float64(len(rows[0].fields)), point(s.Delimiter == hints.Likely),
	}
}

func (s *sample) hasDecimalCommas() bool {
	return slices.ContainsFunc(s.records[len(s.records)-1].fields, func(field string) bool {
		return strings.Contains(field, ",") && text.IsValue(field)
	})
}

func (s *sample) shape(hints Hints) (Shape, error) {
	first := s.firstRow(hints)
	rows, top := s.records[first:], s.records[first]
	shape := Shape{Syntax: hints.Syntax, Offset: s.offset, Line: s.line}
	shape.Dialect = s.Dialect
	if first > 0 {
		shape.Offset, shape.Line = top.offset, top.line
		shape.Notices = append(shape.Notices, fmt.Sprintf("what comes before line %d was skipped as a title; skip => 0 keeps it", top.line))
	}
	if s.unused != 0 && !s.hasDecimalCommas() {
		shape.Notices = append(shape.Notices,
			fmt.Sprintf("the file was read as one column, since line %d has no %q; if that line is a title, set skip", top.line, s.unused))
	}
	hasHeader, notice, err := findHeader(rows, hints)
	if err != nil {
		return shape, err
	}
	if notice != "" {
		shape.Notices = append(shape.Notices, fmt.Sprintf("line %d %s", top.line, notice))
	}
	names := make([]string, len(top.fields))
	if hasHeader {
		names, shape.Offset, shape.Line = top.fields, top.end, top.endLine
	}
	if hints.Columns != nil {
		shape.Keys, err = matchColumns(top, names, hints.Columns)
		return shape, err
	}
	shape.Keys = text.UniqueNames(names)
	for i, name := range names {
		if shape.Keys[i] = strings.Clone(shape.Keys[i]); name == "" && hasHeader {
			shape.Unnamed = append(shape.Unnamed, shape.Keys[i])
		}
	}
	return shape, nil
}
