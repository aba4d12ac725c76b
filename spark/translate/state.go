package translate

import "fmt"

// Some of package aggregate's primitives give a state: a VARCHAR whose fields the plan reads
// by number. On Spark it is those fields as text, with commas between, and NULL for no rows.

// The fields of moments, numbered as in package aggregate. Squares and products are about the mean.
const (
	rows     = 0
	xMean    = 1
	xSquares = 3
	yMean    = 4
	ySquares = 6
	products = 7
)

func state(count string, fields ...string) string {
	asText := each(append([]string{count}, fields...), func(field string) string { return "CAST(" + field + " AS STRING)" })
	return "if(" + count + " > 0, concat_ws(',', " + list(asText) + "), NULL)"
}

func field(state string, number int) string {
	return fmt.Sprintf("CAST(split_part(%s, ',', %d) AS DOUBLE)", state, number+1)
}

func moments(x string) string {
	return state("count("+x+"){over}", mean(x), "0", squares(x))
}

func comoments(x, y string) string {
	count := "count(" + x + "){over}"
	return state(count, mean(x), "0", squares(x), mean(y), "0", squares(y), "covar_pop("+x+", "+y+"){over} * "+count)
}

func mean(x string) string    { return "avg(" + x + "){over}" }
func squares(x string) string { return "var_pop(" + x + "){over} * count(" + x + "){over}" }

var mergedRows = "sum(" + field("{0}", rows) + ")"

func mergedMean(mean int) string {
	return "min(" + field("{0}", mean) + ") + " + overParts(shift(mean)) + " / " + mergedRows
}

// mergedProducts adds what lies between the parts' means to what lies within each part.
func mergedProducts(within, first, second int) string {
	return fmt.Sprintf("sum(%s) + (%s - %s * %s / %s)",
		field("{0}", within), overParts(shift(first)+" * "+shift(second)), overParts(shift(first)), overParts(shift(second)), mergedRows)
}

// shift measures a part's mean from the least of them, so that little cancels, and nothing if there is one part.
func shift(mean int) string {
	return "(" + field("part", mean) + " - min(" + field("{0}", mean) + "))"
}

// overParts sums a term over the rows of all parts.
func overParts(term string) string {
	return "aggregate(collect_list({0}), 0D, (total, part) -> total + " + field("part", rows) + " * " + term + ")"
}

// sketch is the state whose first field is a count of distinct values.
func sketch(binary string) string {
	return "concat(hll_sketch_estimate(" + binary + "), ',', base64(" + binary + "))"
}
