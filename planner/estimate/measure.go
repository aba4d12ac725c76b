package estimate

import (
	"fmt"
	"runtime"
	"slices"
	"sync"
	"weak"

	"github.com/minisql/minisql/catalog/table"
	"github.com/minisql/minisql/internal/kernel"
	"github.com/minisql/minisql/internal/vector"
)

// Some facts depend on which rows are stored together, which a sample cannot
// show. They are measured on a few real chunks, once for each version of a table.

// measuredChunks is how many chunks stand for a table.
const measuredChunks = 8

type measurements struct {
	sync.Mutex
	columns      map[int]measurement
	combinations map[string]float64
}

// A measurement is what a column's chunks show.
type measurement struct {
	width    Width
	runShare float64 // of rows that differ from the one before
}

// measured maps a weak pointer to a table to its *measurements.
var measured sync.Map

func measurementsOf(t *table.Table) *measurements {
	key := weak.Make(t)
	found, ok := measured.Load(key)
	if !ok {
		found, ok = measured.LoadOrStore(key, &measurements{columns: map[int]measurement{}, combinations: map[string]float64{}})
	}
	if !ok {
		runtime.AddCleanup(t, func(key weak.Pointer[table.Table]) { measured.Delete(key) }, key)
	}
	return found.(*measurements)
}

// spreadChunks returns up to count chunks, from all parts of a table.
func spreadChunks(t *table.Table, count int) []*table.Chunk {
	partitions := t.Partitions
	if t.Layout.Kind == table.Replicated {
		partitions = partitions[:1]
	}
	var all []*table.Chunk // the first of each node, then the second, which is the order of loading
	for depth, more := 0, true; more; depth++ {
		more = false
		for _, chunks := range partitions {
			if depth < len(chunks) {
				all, more = append(all, chunks[depth]), true
			}
		}
	}
	picked := make([]*table.Chunk, min(count, len(all)))
	for i := range picked {
		picked[i] = all[(2*i+1)*len(all)/(2*len(picked))]
	}
	return picked
}

func measure(t *table.Table, ordinal int) measurement {
	m := measurementsOf(t)
	m.Lock()
	defer m.Unlock()
	found, ok := m.columns[ordinal]
	if !ok {
		found = measureColumn(t, ordinal)
		m.columns[ordinal] = found
	}
	return found
}

func measureColumn(t *table.Table, ordinal int) (m measurement) {
	chunks, rows := spreadChunks(t, measuredChunks), 0
	for _, chunk := range chunks {
		rows += chunk.Rows
	}
	var whole, split vector.Buffer
	for i, chunk := range chunks {
		values := whole.Unpack(chunk.Columns[ordinal], 0, chunk.Rows)
		var width Width
		width.Whole, _ = framed(values)
		width.Split, width.Header = framed(split.Gather(values, oneNodesShare(chunk.Rows, len(t.Partitions), i)))
		m.width.Add(width, float64(chunk.Rows)/float64(rows))
		m.runShare += float64(countRuns(values)) / float64(rows)
	}
	m.width.Mixed = m.width.Split
	if sample := t.Statistics.Sample; sample != nil && sample.Rows > 0 && !sample.Columns[ordinal].Type.IsString() {
		m.width.Mixed, _ = framed(sample.Columns[ordinal])
	}
	return m
}

// oneNodesShare picks a row at random from each stretch of as many as there are nodes.
// A fixed stride would mistake a column that repeats in step with it for a constant.
func oneNodesShare(rows, nodes, seed int) (picked []int32) {
	random := generator(seed, 0)
	for start := 0; start < rows; start += nodes {
		picked = append(picked, int32(start+random.IntN(min(nodes, rows-start))))
	}
	return picked
}

func countRuns(values *vector.Vector) int {
	words, runs := values.Words, 1
	for i := 1; i < len(words); i++ {
		runs += kernel.Bit(words[i] != words[i-1])
	}
	return runs
}

// countCombinations estimates how many different combinations some columns hold.
func countCombinations(t *table.Table, ordinals []int) float64 {
	slices.Sort(ordinals)
	m, key := measurementsOf(t), fmt.Sprint(ordinals)
	m.Lock()
	defer m.Unlock()
	found, ok := m.combinations[key]
	if !ok {
		found = t.Statistics.Rows / multiplicity(t, ordinals)
		m.combinations[key] = found
	}
	return found
}

// multiplicity estimates how many rows share a row's combination. Those stored beside it
// are counted directly, and the rest from how often two distant stretches of the table agree.
func multiplicity(t *table.Table, ordinals []int) float64 {
	const stretchRows = 4096
	chunks := spreadChunks(t, 2)
	if len(chunks) == 0 {
		return 1
	}
	first, last := chunks[0], chunks[len(chunks)-1]
	near := hashRows(first, ordinals, 0, min(stretchRows, (first.Rows+1)/2))
	far := hashRows(last, ordinals, max(last.Rows-stretchRows, last.Rows/2), last.Rows)
	counts, agreements := make(map[uint64]int32, len(near)), 0.0
	for _, hash := range near {
		counts[hash]++
	}
	for _, hash := range far {
		agreements += float64(counts[hash])
	}
	beside := float64(len(near)) / float64(len(counts))
	return beside + agreements/float64(len(near)*len(far))*(t.Statistics.Rows-float64(len(near)))
}

func hashRows(chunk *table.Chunk, ordinals []int, from, to int) []uint64 {
	columns := make([]*vector.Vector, len(ordinals))
	for i, ordinal := range ordinals {
		columns[i] = new(vector.Buffer).Unpack(chunk.Columns[ordinal], from, to)
	}
	return hashesOf(columns...)
}
