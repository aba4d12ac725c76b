package function

import (
	"errors"
	"math"
	"strings"
	"unicode/utf8"

	"github.com/minisql/minisql/internal/expr"
	"github.com/minisql/minisql/internal/kernel"
	"github.com/minisql/minisql/internal/types"
)

var substringFunctions = []overload{
	{names: "substring,substr", takes: params{text, integer, integer | optional}, gives: types.Varchar, loop: substring, safeIf: hasPlainLength},
	{names: "left", takes: params{text, integer}, gives: types.Varchar, loop: part(left), is: Safe},
	{names: "right", takes: params{text, integer}, gives: types.Varchar, loop: part(right), is: Safe},
	{names: "trim,btrim", takes: params{text, text | optional}, gives: types.Varchar, loop: trim(strings.Trim), is: Safe},
	{names: "ltrim", takes: params{text, text | optional}, gives: types.Varchar, loop: trim(strings.TrimLeft), is: Safe},
	{names: "rtrim", takes: params{text, text | optional}, gives: types.Varchar, loop: trim(strings.TrimRight), is: Safe},
	{names: "split_part", takes: params{text, text, integer}, gives: types.Varchar, loop: splitPart, safeIf: hasPlainField},
	{names: "overlay", takes: params{text, text, integer, integer | optional}, gives: types.Varchar, loop: overlay},
	{names: "strpos,instr", takes: params{text, text}, gives: types.Integer, loop: position, is: Safe},
	{names: "position,locate", takes: params{text, text}, resolve: reversed("strpos")},
	{names: "contains", takes: params{text, text}, gives: types.Boolean, resolve: asLike("%", "%"), loop: textTest(strings.Contains), is: Safe},
	{names: "starts_with,startswith,prefix", takes: params{text, text}, gives: types.Boolean, resolve: asLike("", "%"), loop: textTest(strings.HasPrefix), is: Safe},
	{names: "ends_with,endswith,suffix", takes: params{text, text}, gives: types.Boolean, resolve: asLike("%", ""), loop: textTest(strings.HasSuffix), is: Safe},
}

var errNegativeLength = errors.New("the length of a substring must not be negative")

func hasPlainLength(call *expr.Call) bool {
	count, ok := constantOf(call.Args[len(call.Args)-1])
	return len(call.Args) == 2 || ok && count.Word >= 0
}

// substring counts positions before the first character too, as the standard does.
func substring(c *Instance) {
	in, starts := c.args[0], c.args[1].Words
	c.eachText(func(text []byte, row int) []byte {
		s, start := in.Text(row), max(starts[row], math.MinInt64+1)-1
		if s = s[skip(s, start):]; len(c.args) == 2 {
			return append(text, s...)
		}
		count := c.args[2].Words[row]
		if count < 0 {
			c.fail(row, errNegativeLength)
		}
		return append(text, s[:skip(s, count+min(start, 0))]...)
	})
}

func part(cut func(s string, count int64) string) loop {
	return func(c *Instance) {
		in, counts := c.args[0], c.args[1].Words
		c.eachText(func(text []byte, row int) []byte {
			return append(text, cut(in.Text(row), max(counts[row], -math.MaxInt64))...)
		})
	}
}

func left(s string, count int64) string {
	if count < 0 {
		return s[:skipBack(s, -count)]
	}
	return s[:skip(s, count)]
}

func right(s string, count int64) string {
	if count < 0 {
		return s[skip(s, -count):]
	}
	return s[skipBack(s, count):]
}

func trim(cut func(s, characters string) string) loop {
	return func(c *Instance) {
		in := c.args[0]
		c.eachText(func(text []byte, row int) []byte { return append(text, cut(in.Text(row), c.textOr(1, row, " "))...) })
	}
}

func hasPlainField(call *expr.Call) bool {
	field, ok := constantOf(call.Args[2])
	return ok && field.Word != 0
}

func splitPart(c *Instance) {
	c.eachText(func(text []byte, row int) []byte {
		number := c.args[2].Words[row]
		if number == 0 {
			c.fail(row, errors.New("the fields of split_part count from 1, or back from -1"))
		}
		return append(text, fieldOf(c.args[0].Text(row), c.args[1].Text(row), number)...)
	})
}

func fieldOf(s, separator string, number int64) string {
	if separator == "" {
		return s[:len(s)*kernel.Bit(number == 1 || number == -1)]
	}
	if number < 0 {
		number += int64(strings.Count(s, separator)) + 2
	}
	for more := true; more && number > 0; number-- {
		var field string
		if field, s, more = strings.Cut(s, separator); number == 1 {
			return field
		}
	}
	return ""
}

func overlay(c *Instance) {
	c.eachText(func(text []byte, row int) []byte {
		s, inset, start := c.args[0].Text(row), c.args[1].Text(row), min(c.args[2].Words[row], longestText)
		if start < 1 {
			c.fail(row, errNegativeLength)
		}
		count := min(c.wordOr(3, row, int64(utf8.RuneCountInString(inset))), longestText)
		return append(append(append(text, s[:skip(s, start-1)]...), inset...), s[skip(s, start-1+count):]...)
	})
}

func position(c *Instance) {
	in, wanted, ascii := c.args[0], c.args[1], isASCIIRun(c.args[0])
	for row := range c.out.Words {
		s := in.Text(row)
		offset := strings.Index(s, wanted.Text(row))
		if offset > 0 && !ascii {
			offset = utf8.RuneCountInString(s[:offset])
		}
		c.out.Words[row] = int64(offset + 1)
	}
}

var likeQuoter = strings.NewReplacer(`\`, `\\`, "%", `\%`, "_", `\_`)

// asLike turns a search for a constant into LIKE, which has the fast loops.
func asLike(before, after string) func(*expr.Call) (expr.Expr, error) {
	return func(call *expr.Call) (expr.Expr, error) {
		if wanted, ok := constantOf(call.Args[1]); ok {
			call.Name, call.Args[1] = expr.Like, constant(types.FromString(before+likeQuoter.Replace(wanted.Text)+after))
		}
		return call, nil
	}
}

func textTest(test func(s, other string) bool) loop {
	return func(c *Instance) {
		for row := range c.out.Words {
			c.out.Words[row] = bit(test(c.args[0].Text(row), c.args[1].Text(row)))
		}
	}
}
