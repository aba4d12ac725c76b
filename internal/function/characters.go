package function

import (
	"encoding/binary"
	"strings"
	"unicode/utf8"
	"unsafe"

	"github.com/minisql/minisql/internal/expr"
	"github.com/minisql/minisql/internal/types"
	"github.com/minisql/minisql/internal/vector"
)

// view returns bytes as a string, which lives only as long as they stay unchanged.
func view(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

func bytesOf(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }

const highBits = 0x8080808080808080

// skip returns the offset of what follows the first n characters of s.
func skip(s string, n int64) (offset int) {
	for ; n >= 8 && offset+8 <= len(s) && binary.LittleEndian.Uint64(bytesOf(s[offset:]))&highBits == 0; n -= 8 {
		offset += 8
	}
	for ; n > 0 && offset < len(s); n-- {
		for offset++; offset < len(s) && !utf8.RuneStart(s[offset]); {
			offset++
		}
	}
	return offset
}

// skipBack returns the offset of the last n characters of s.
func skipBack(s string, n int64) (offset int) {
	for offset = len(s); n > 0 && offset > 0; n-- {
		for offset--; offset > 0 && !utf8.RuneStart(s[offset]); {
			offset--
		}
	}
	return offset
}

// runOf returns the bytes of all of v's strings, if they lie in order in its pool with little else between them.
// Searching them in one go beats starting a search for each.
func runOf(v *vector.Vector) (start, end uint32, ok bool) {
	rows := v.Len()
	if rows == 0 || v.Words[rows-1]-v.Words[0] >= 2*int64(rows) {
		return 0, 0, false
	}
	for row := 1; row < rows; row++ {
		if v.Words[row] <= v.Words[row-1] {
			return 0, 0, false
		}
	}
	return v.Pool.Offsets[v.Words[0]], v.Pool.Offsets[v.Words[rows-1]+1], true
}

// compiled remembers what was made of a text argument, such as a pattern, and of its optional companion.
type compiled[T any] struct {
	compile func(source, options string) (T, error)
	// The positions of the two arguments, and the options of a call that gives none.
	source, options int
	fallback        string

	recent map[[2]string]T
	last   T
	fixed  bool
}

// at returns what a row's arguments compile to, or fails the row.
func (k *compiled[T]) at(c *Instance, row int) (T, bool) {
	if k.fixed {
		return k.last, true
	}
	return k.find(c, row)
}

func (k *compiled[T]) find(c *Instance, row int) (T, bool) {
	const mostRecent = 256
	key, hasOptions := [2]string{c.args[k.source].Text(row), k.fallback}, 0 < k.options && k.options < len(c.args)
	if hasOptions {
		key[1] = c.args[k.options].Text(row)
	}
	result, known := k.recent[key]
	if !known {
		var err error
		key = [2]string{strings.Clone(key[0]), strings.Clone(key[1])}
		if result, err = k.compile(key[0], key[1]); err != nil {
			c.fail(row, err)
			return result, false
		}
		if k.recent == nil || len(k.recent) == mostRecent {
			k.recent = map[[2]string]T{}
		}
		k.recent[key] = result
	}
	k.last, k.fixed = result, isConstant(c.Inputs[k.source]) && (!hasOptions || isConstant(c.Inputs[k.options]))
	return result, true
}

// compiles reports whether a call's arguments are constants that compile.
func (k compiled[T]) compiles(call *expr.Call) bool {
	source, ok := constantOf(call.Args[k.source])
	options := types.FromString(k.fallback)
	if ok && 0 < k.options && k.options < len(call.Args) {
		options, ok = constantOf(call.Args[k.options])
	}
	if !ok {
		return false
	}
	_, err := k.compile(source.Text, options.Text)
	return err == nil
}
