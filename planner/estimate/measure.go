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
const measuredChunks = 4

type measurements struct {
	sync.Mutex
	columns      map[[2]int]measurement // by ordinal and nodes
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
		found, ok = measured.LoadOrStore(key, &measurements{columns: map[[2]int]measurement{}, combinations: map[string]float64{}})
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

// measure describes a column on a cluster of so many nodes. Only a table whose sample
// is all of it can be dealt to another number of nodes than it has.
func measure(t *table.Table, ordinal, nodes int) measurement {
	if !isCensus(t) {
		nodes = len(t.Partitions)
	}
	m, key := measurementsOf(t), [2]int{ordinal, nodes}
	m.Lock()
	defer m.Unlock()
	found, ok := m.columns[key]
	if !ok {
		found = measureColumn(t, ordinal, nodes)
		m.columns[key] = found
	}
	return found
}

// isCensus reports whether a table's sample is the whole of it.
func isCensus(t *table.Table) bool {
	sample := t.Statistics.Sample
	return !t.Statistics.Injected && sample != nil && sample.Rows > 0 && sample.Rows >= t.Rows()
}

// someChunks returns a column of a few chunks, as they are or would be on so many nodes.
func someChunks(t *table.Table, ordinal, nodes int) (chunks []*vector.Vector) {
	if !isCensus(t) {
		for _, chunk := range spreadChunks(t, measuredChunks) {
			chunks = append(chunks, new(vector.Buffer).Unpack(chunk.Columns[ordinal], 0, chunk.Rows))
		}
		return chunks
	}
	values := t.Statistics.Sample.Columns[ordinal]
	rows := make([]int32, values.Len())
	kernel.Sequence(rows, 0)
	if t.Layout.Kind == table.Hashed {
		generator(0, 0).Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	}
	for run := range slices.Chunk(rows, (len(rows)+nodes-1)/nodes) {
		if slices.Sort(run); len(chunks) < 8*measuredChunks {
			chunks = append(chunks, new(vector.Buffer).Gather(values, run))
		}
	}
	return chunks
}

func measureColumn(t *table.Table, ordinal, nodes int) (m measurement) {
	chunks, rows := someChunks(t, ordinal, nodes), 0
	for _, values := range chunks {
		rows += values.Len()
	}
	for i, values := range chunks {
		var width Width
		width.Whole, _ = framed(values)
		width.Split, width.Header = framedInShares(values, nodes, i)
		m.width.Add(width, float64(values.Len())/float64(rows))
		m.runShare += float64(countRuns(values)) / float64(rows)
	}
	m.width.Mixed = m.width.Split
	if sample := t.Statistics.Sample; sample != nil && sample.Rows > 0 && !sample.Columns[ordinal].Type.IsString() {
		m.width.Mixed, _ = framed(sample.Columns[ordinal])
	}
	return m
}

// framedInShares is framed for values that are dealt to the nodes at random. It measures as many shares as make enough rows.
func framedInShares(values *vector.Vector, nodes, seed int) (each, header float64) {
	const enoughRows = 512
	random, shares := generator(seed, 0), make([][]int32, min(nodes, 1+enoughRows*nodes/values.Len()))
	for row := range values.Len() {
		if node := random.IntN(nodes); node < len(shares) {
			shares[node] = append(shares[node], int32(row))
		}
	}
	var buffer vector.Buffer
	rows, frames := 0.0, 0.0
	for _, share := range shares {
		if len(share) > 0 {
			ownEach, ownHeader := framed(buffer.Gather(values, share))
			each, header = each+ownEach*float64(len(share)), header+ownHeader
			rows, frames = rows+float64(len(share)), frames+1
		}
	}
	return each / max(1, rows), header / max(1, frames)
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
