package random

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/minisql/minisql/catalog/options"
)

// world is a cluster and its tables.
type world struct {
	nodes  int
	tables []table
}

type table struct {
	name    string
	columns []column
	rows    [][]string // literals
	layout  string
	inserts int // how many statements bring the rows, so that a table has several chunks
}

type column struct {
	name string
	kind kind
	// The rest is only for a table's columns.
	sqlType, constraint string
}

var columnTypes = []column{
	{kind: integer, sqlType: "SMALLINT"}, {kind: integer, sqlType: "INTEGER"}, {kind: integer, sqlType: "BIGINT"},
	{kind: decimal, sqlType: "DECIMAL(9,2)"}, {kind: decimal, sqlType: "DECIMAL(15,1)"}, {kind: decimal, sqlType: "DECIMAL(28,3)"},
	{kind: double, sqlType: "DOUBLE"}, {kind: double, sqlType: "REAL"},
	{kind: text, sqlType: "VARCHAR"}, {kind: text, sqlType: "VARCHAR"}, {kind: boolean, sqlType: "BOOLEAN"},
	{kind: date, sqlType: "DATE"}, {kind: timestamp, sqlType: "TIMESTAMP"}, {kind: interval, sqlType: "INTERVAL"},
}

// newWorld's first table is tiny, for a query that has no room for more rows.
func newWorld(d dice) world {
	w := world{nodes: pick(d, 1, 1, 2, 3, 3, 5, 8, 8)}
	large := pick(d, 20, 20, 40, 100, 400, 2500)
	for i, rows := range []int{pick(d, 0, 1, 2, 2, 3), d.between(2, 7), d.between(5, 10), d.between(6, 16), d.between(large/2, large)} {
		w.tables = append(w.tables, newTable(d, string(rune('p'+i)), rows))
	}
	return w
}

func newTable(d dice, name string, rows int) table {
	t := table{name: name, rows: make([][]string, rows), inserts: pick(d, 1, 1, 3)}
	integers := several(d, 2, 2, func() column { return pick(d, columnTypes[:3]...) })
	for i, c := range append(integers, distinct(d, d.between(2, 5), columnTypes)...) {
		c.name = string(rune('a' + i))
		if i == 0 && d.oneIn(3) {
			c.constraint = pick(d, "PRIMARY KEY", "UNIQUE")
		} else if d.oneIn(6) {
			c.constraint = "NOT NULL"
		}
		t.columns = append(t.columns, c)
		for row, value := range columnValues(d, c, rows) {
			t.rows[row] = append(t.rows[row], value)
		}
	}
	keys := distinct(d, 2, t.columns)
	t.layout = pick(d, "RANDOMLY", "RANDOMLY", "REPLICATED", "BY (a)", "BY (b)", "BY ("+keys[0].name+")", "BY ("+keys[0].name+", "+keys[1].name+")")
	return t
}

// columnValues may have no NULLs, some or only those; few values or many; and a hot one.
func columnValues(d dice, c column, rows int) []string {
	nullShare, hotShare := pick(d, 0, 0, 0, 0, 0.1, 0.1, 0.1, 0.1, 0.2, 0.2, 0.2, 0.2, 0.5, 0.5, 1), pick(d, 0, 0, 0, 0.7)
	spread, extremes := pick(d, 2, 5, 5, 8, rows+1), d.oneIn(4)
	hot, unique := literal(d, c.kind, spread), d.Perm(rows)
	values := make([]string, rows)
	for row := range values {
		switch {
		case c.constraint != "NOT NULL" && c.constraint != "PRIMARY KEY" && d.Float64() < nullShare:
			values[row] = "NULL"
		case c.constraint == "PRIMARY KEY" || c.constraint == "UNIQUE":
			values[row] = fmt.Sprint(unique[row])
		case d.Float64() < hotShare:
			values[row] = hot
		case extremes && d.oneIn(4) && extremeValues[c.sqlType] != nil:
			values[row] = pick(d, extremeValues[c.sqlType]...)
		default:
			values[row] = literal(d, c.kind, spread)
		}
	}
	return values
}

// extremeValues widen a column's encoding and make its keys sparse, yet leave room for sums.
var extremeValues = map[string][]string{
	"SMALLINT":      {"255", "256", "-129", "1000"},
	"INTEGER":       {"256", "65536", "-32769", "50000000"},
	"BIGINT":        {"65536", "50000000", "4294967297", "-1099511627776"},
	"DECIMAL(9,2)":  {"256", "9999.99", "-0.01"},
	"DECIMAL(15,1)": {"65536", "4294967297", "-0.1"},
	"DECIMAL(28,3)": {"4294967297", "-0.001", "100000000000000000.125"},
	"DOUBLE":        {"CAST('NaN' AS DOUBLE)", "CAST('-0' AS DOUBLE)", "CAST('Infinity' AS DOUBLE)", "65536"},
	"REAL":          {"CAST('NaN' AS REAL)", "CAST('-0' AS REAL)", "256"},
	"DATE":          {"DATE '1969-12-31'", "DATE '1900-03-01'", "DATE '2400-02-29'"},
	"TIMESTAMP":     {"TIMESTAMP '1969-12-31 23:59:59.999999'", "TIMESTAMP '2100-01-01 00:00:00.5'"},
}

var texts = []string{
	"a", "b", "", "ab", "A", " a ", "é", "a_c", "a%", "it''s", "12", "日本",
	"a prefix that is long and shared", "a prefix that is long and shared, too", "abcdefg", "abcdefgh", "abcdefghi",
}

// literal draws from about spread values, which overlap with those of other columns and kinds.
func literal(d dice, k kind, spread int) string {
	n := d.IntN(spread) - d.IntN(4)/3*2
	switch k {
	case integer:
		return fmt.Sprint(n)
	case decimal:
		return fmt.Sprint(n, pick(d, ".0", ".0", ".5", ".1"))
	case double:
		return fmt.Sprintf("CAST(%v AS DOUBLE)", float64(n)+pick(d, 0, 0, 0.5, 0.25))
	case text:
		if n > len(texts) {
			return fmt.Sprintf("'%s%d'", pick(d, texts[:2]...), n)
		}
		return "'" + pick(d, texts[:min(2*spread, len(texts))]...) + "'"
	case boolean:
		return pick(d, "true", "false")
	case date:
		return "DATE '" + day(n) + "'"
	case timestamp:
		return "TIMESTAMP '" + day(n) + pick(d, " 00:00:00", " 12:30:15") + "'"
	}
	return fmt.Sprintf("INTERVAL '%d %s'", n, pick(d, "days", "days", "hours"))
}

// day steps over a year's end, months' ends and a leap day.
func day(n int) string {
	return time.Date(2019, 12, 31+15*n, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
}

func (w world) script(withLayouts bool) string {
	var script strings.Builder
	for _, t := range w.tables {
		var definitions []string
		for _, c := range t.columns {
			definitions = append(definitions, strings.TrimSpace(c.name+" "+c.sqlType+" "+c.constraint))
		}
		fmt.Fprintf(&script, "CREATE TABLE %s (%s)", t.name, strings.Join(definitions, ", "))
		if withLayouts && t.layout != "RANDOMLY" {
			script.WriteString(" DISTRIBUTED " + t.layout)
		}
		script.WriteString(";\n")
		for rows := range slices.Chunk(t.rows, len(t.rows)/t.inserts+1) {
			var tuples []string
			for _, row := range rows {
				tuples = append(tuples, "("+strings.Join(row, ", ")+")")
			}
			fmt.Fprintf(&script, "INSERT INTO %s VALUES %s;\n", t.name, strings.Join(tuples, ", "))
		}
	}
	return script.String()
}

// setting is a way to run a query.
type setting struct {
	options []string
	stress  options.Stress
}

var optionChoices = []string{
	"threads = 3", "threads = 2", "broadcast_threshold = 5", "broadcast_factor = 0", "broadcast_factor = 1000",
	"broadcast_memory_limit = '1B'", "broadcast_memory_limit = '100B'", "slice_target = 1000", "enable_join_cache = true",
	"enable_broadcast_join = false", "enable_hashjoin = false", "enable_nestedloopjoin = false", "enable_hash_single_key = false",
	"enable_join_optimization = false", "enable_runtime_filter = false", "enable_eager_aggregation = false", "enable_skew_join = false",
}

func newSetting(d dice) setting {
	if d.oneIn(4) {
		return setting{stress: options.Stress{VerifyPlans: true}}
	}
	buildSide := d.IntN(4)
	return setting{distinct(d, d.IntN(4), optionChoices), options.Stress{
		VerifyPlans: true, MinimalRewrites: d.oneIn(8), BatchRows: pick(d, 0, 0, 3, 64),
		Strategy:  pick(d, "", "", "broadcast", "hash-distributed", "hash-distributed", "remote"),
		Algorithm: pick(d, "", "", "", "hash", "merge", "nested-loop"),
		BuildLeft: buildSide == 0, BuildRight: buildSide == 1,
		AlwaysFilter: d.oneIn(2), AlwaysAggregateEagerly: d.oneIn(2), AlwaysSkew: d.oneIn(3),
	}}
}

func (s setting) script() (script string) {
	for _, option := range s.options {
		script += "SET " + option + ";\n"
	}
	return script
}
