package text

import (
	"cmp"
	"fmt"
	"maps"
	"math/bits"
	"slices"

	"github.com/minisql/minisql/internal/types"
)

// A longer fraction comes from a float, and a product of a few such DECIMALs would overflow.
const longestFraction = 8

// MaxColumns is the most columns that a file may have.
const MaxColumns = 4096

// ErrTooWide refuses a file that has more.
var ErrTooWide = fmt.Errorf("more than %d columns", MaxColumns)

// Rules is what is known of the files' spelling before they are read.
type Rules struct {
	Mark  byte // the decimal mark, or 0
	Order Order
	// Separator is what parts fields. A semicolon hints at decimal commas.
	Separator byte
	// AllText makes every column a VARCHAR.
	AllText bool
}

// A survey gathers evidence on each column, by key.
type survey struct {
	examiner
	columns map[string]*surveyed
}

type surveyed struct {
	evidence
	key          string
	block, place int   // where the key first appears
	valueLike    *bool // whether its cells there mostly look like values
}

func (s *survey) column(key string, block, place int) *surveyed {
	column := s.columns[key]
	if column == nil {
		column = &surveyed{evidence: evidence{fits: s.rules.readings()}, key: key, block: block, place: place}
		s.columns[key] = column
	}
	return column
}

func (r Rules) readings() readings {
	open := anyReadings
	if r.AllText {
		return 0
	}
	if r.Mark != 0 {
		open &^= asNumber &^ markReading(slices.Index(marks[:], r.Mark))
	}
	if r.Order != NoOrder {
		open &^= asDate &^ orderReading(r.Order)
	}
	return open
}

func (s *survey) add(grid *Grid, block int) error {
	for i, key := range grid.Keys {
		column := s.column(key, block, i)
		if column.valueLike == nil {
			column.valueLike = new(resemblesValues(grid, grid.Columns[i]))
		}
		e := &column.evidence
		for row, cell := range grid.Columns[i] {
			if e.fits == 0 {
				break
			}
			if cell.Kind != Null {
				s.examiner.add(e, cell.Kind, witness{grid.source, grid.Lines[row], grid.Text(cell)})
			}
		}
	}
	if len(s.columns) > MaxColumns {
		return ErrTooWide
	}
	return nil
}

func (s *survey) merge(other *survey) {
	for key, column := range other.columns {
		if known := s.columns[key]; known == nil {
			s.columns[key] = column
		} else if column.block < known.block {
			column.merge(&known.evidence)
			s.columns[key] = column
		} else {
			known.merge(&column.evidence)
		}
	}
}

func (s *survey) inOrder() []*surveyed {
	return slices.SortedFunc(maps.Values(s.columns), func(a, b *surveyed) int {
		return cmp.Or(a.block-b.block, a.place-b.place)
	})
}

// A verdict decides on each column. A spelling that one leaves open is settled by the others.
type verdict struct {
	rules   Rules
	proven  readings // each the only one to fit some column
	notices []string
}

func (s *survey) verdict() *verdict {
	v := &verdict{rules: s.rules}
	for _, column := range s.columns {
		fits := column.fits
		if fits == withPoint && column.marked.exists() || fits == withComma && column.hasComma ||
			fits&asDate == fits && fits.isSingle() && column.unordered.exists() {
			v.proven |= fits
		}
	}
	return v
}

func (r readings) isSingle() bool { return bits.OnesCount8(uint8(r)) == 1 }

// infer returns the reader for a column whose type is not given.
func (v *verdict) infer(column *surveyed) (r reader, err error) {
	r = reader{key: column.key, sqlType: types.Varchar, inferred: true}
	e := &column.evidence
	switch {
	case e.fits == 0:
		if e.spoiler.exists() && *column.valueLike {
			v.notice("%v keeps column %q as text", e.spoiler, r.key)
		}
	case e.marker.exists() && e.hasValues:
		v.notice("%v keeps column %q as text; null => '%s' reads it as NULL", e.marker, r.key, e.marker.text)
	case !e.hasValues:
		r.blank = !e.marker.exists()
	case e.fits&asBoolean != 0:
		r.sqlType = types.Boolean
	case e.fits&asDate != 0:
		if r.sqlType = types.Date; e.hasClock {
			r.sqlType = types.Timestamp
		}
		err = v.spellDates(&r, e)
	case e.fits != withComma || v.believesCommas(e):
		err = v.spellNumbers(&r, e)
		r.sqlType = e.shapeFor(r.mark).sqlType()
	}
	return r, err
}

// believesCommas guards against lists such as "1,2" and addresses such as 10.100.200.255.
func (v *verdict) believesCommas(e *evidence) bool {
	if v.rules.Mark != 0 || v.rules.Separator == ';' {
		return true
	}
	return v.proven&withComma != 0 && (v.proven&withPoint == 0 || v.rules.Separator != ',' && e.hasComma)
}

// given returns the reader for a column of type t.
func (v *verdict) given(column *surveyed, t types.Type) (r reader, err error) {
	r = reader{key: column.key, sqlType: t}
	switch {
	case t.IsNumeric():
		err = v.spellNumbers(&r, &column.evidence)
	case t == types.Date || t == types.Timestamp:
		err = v.spellDates(&r, &column.evidence)
	}
	return r, err
}

func (v *verdict) spellNumbers(r *reader, e *evidence) error {
	fits, proven := e.fits&asNumber, v.proven&asNumber
	switch {
	case fits != asNumber:
	case proven.isSingle():
		fits = proven
	case !e.hasComma && v.rules.Separator != ';' && (proven == 0 || v.rules.Separator == ','):
		fits = withPoint
	case !e.marked.exists():
		return nil // no mark, so that any is a misfit
	default:
		return fmt.Errorf("%v in column %q could have a decimal mark or a thousands separator; "+
			"set decimal_separator => '.' or ','", e.marked, r.key)
	}
	if r.mark = '.'; fits == withComma {
		r.mark = ','
	}
	r.grouped = e.shapeFor(r.mark).grouped
	return nil
}

func (e *evidence) shapeFor(mark byte) shape { return e.shapes[max(0, slices.Index(marks[:], mark))] }

func (v *verdict) spellDates(r *reader, e *evidence) error {
	fits := e.fits & asDate
	if proven := v.proven & asDate; proven.isSingle() && fits&proven != 0 && e.unordered.exists() {
		fits = proven
	}
	switch {
	case fits.isSingle():
		r.order = DayFirst + Order(bits.TrailingZeros8(uint8(fits/dayFirst)))
	case e.unordered.exists() && fits == 0:
		return fmt.Errorf("%v in column %q and other dates there fit no one order of day and month", e.unordered, r.key)
	case e.unordered.exists():
		return fmt.Errorf("%v in column %q could be more than one date; "+
			"set date_order => 'dmy', 'mdy' or 'ymd'", e.unordered, r.key)
	}
	if r.shortYears = e.shortYear.exists(); r.shortYears {
		v.notice("%v in column %q has no century; such years are read as %d to %d", e.shortYear, r.key, firstShortYear, firstShortYear+99)
	}
	return nil
}

func (v *verdict) notice(text string, args ...any) {
	v.notices = append(v.notices, fmt.Sprintf(text, args...))
}

// sqlType returns a type that loses no digit.
func (s shape) sqlType() types.Type {
	digits := s.whole + s.scale
	switch exact := !s.float && digits <= types.MaxPrecision; {
	case !s.pastDouble && (!exact || s.scale > longestFraction):
		return types.Double
	case !exact:
		return types.Varchar
	case s.scale == 0 && !s.pastBigInt:
		return types.BigInt
	case digits <= types.WordDigits:
		return types.Decimal(types.WordDigits, s.scale)
	}
	return types.Decimal(types.MaxPrecision, s.scale)
}
