// Package vectortest makes random vectors for property tests.
package vectortest

import (
	"math"
	"math/rand/v2"
	"strconv"

	"github.com/minisql/minisql/internal/types"
	"github.com/minisql/minisql/internal/vector"
)

// Domain is a few values of one type, from which columns are drawn so that they repeat.
type Domain struct {
	Type       types.Type
	values     *vector.Vector
	dictionary bool
}

// NewDomain picks a type, a spread and a number of values.
func NewDomain(r *rand.Rand) Domain {
	d := Domain{Type: []types.Type{types.BigInt, types.BigInt, types.Decimal(38, 2), types.Double, types.Varchar}[r.IntN(5)]}
	values, spread := make([]types.Value, 1+r.IntN(1<<r.IntN(11))), r.IntN(64)
	for i := range values {
		word := int64(r.Uint64()) >> spread
		switch values[i] = types.FromWord(d.Type, word); {
		case d.Type.IsString():
			values[i] = types.FromString(strconv.Itoa(i) + "abcdefghijklmnop"[:r.IntN(16)])
		case d.Type.IsFloat():
			values[i] = types.FromFloat([]float64{0, math.Copysign(0, -1), math.NaN(), float64(word)}[min(r.IntN(8), 3)])
		case d.Type.Kind == types.KindDecimal && r.IntN(len(values)) == 0:
			values[i].High = int64(r.IntN(5) - 2)
		}
	}
	d.values = vector.Of(d.Type, values...)
	if d.Type.IsString() && r.IntN(3) > 0 {
		d.values.Pool.Dictionary, d.values.Pool.Published, d.dictionary = true, r.IntN(2) == 0, true
	}
	return d
}

// Column draws rows from the domain, sometimes with NULLs, and sometimes held another way.
func (d Domain) Column(r *rand.Rand, rows int) *vector.Vector {
	picks, nulls, reach := make([]int32, rows), r.IntN(4) == 0, 1+r.IntN(d.values.Len())
	for i := range picks {
		if picks[i] = int32(r.IntN(reach)); nulls && r.IntN(5) == 0 {
			picks[i] = -1
		}
	}
	if !nulls && (!d.dictionary || r.IntN(8) > 0) {
		return new(vector.Buffer).Gather(d.values, picks)
	}
	v := new(vector.Buffer).GatherOrNull(d.values, picks)
	if r.IntN(2) == 0 {
		return vector.Of(d.Type, Values(v)...)
	}
	return v
}

// Domains is the columns of a row.
type Domains []Domain

// NewDomains picks one to three domains.
func NewDomains(r *rand.Rand) Domains {
	domains := make(Domains, 1+r.IntN(3))
	for i := range domains {
		domains[i] = NewDomain(r)
	}
	return domains
}

// Types returns each column's type.
func (d Domains) Types() (list []types.Type) {
	for _, domain := range d {
		list = append(list, domain.Type)
	}
	return list
}

// Batch draws rows.
func (d Domains) Batch(r *rand.Rand, rows int) *vector.Batch {
	b := &vector.Batch{Rows: rows}
	for _, domain := range d {
		b.Columns = append(b.Columns, domain.Column(r, rows))
	}
	return b
}

// Values lists a vector's rows.
func Values(v *vector.Vector) []types.Value {
	values := make([]types.Value, v.Len())
	for row := range values {
		values[row] = v.Value(row)
	}
	return values
}

// Key is a row in a form that is == exactly when rows are not distinct.
type Key [3]types.Value

// KeyOf returns a row's key, and whether it has a NULL.
func KeyOf(b *vector.Batch, row int) (key Key, hasNull bool) {
	for c, v := range b.Columns {
		if key[c] = v.Value(row); v.Type.IsFloat() {
			key[c].Word = types.FloatOrder(key[c].Word)
		}
		hasNull = hasNull || key[c].Null
	}
	return key, hasNull
}
