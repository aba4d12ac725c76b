package keys

import (
	"math/bits"

	"github.com/minisql/minisql/internal/kernel"
	"github.com/minisql/minisql/internal/memory"
	"github.com/minisql/minisql/internal/vector"
)

// None is the number of a key that is absent. The shapes store each number
// plus one, so that fresh memory is empty.
const None = -1

// A shape maps words to numbers.
type shape interface {
	// find sets out to each word's number, or None. scratch is as long as words.
	find(out []int32, words []int64, scratch []int32)
}

// An array has a cell for each word in its bounds, and an empty one for all others.
type array struct {
	base  int64
	cells []int32
}

func newArray(bounds vector.Bounds, account *memory.Account) *array {
	return &array{bounds.Min, memory.Make[int32](account, int(bounds.Span())+2)}
}

func (a *array) find(out []int32, words []int64, _ []int32) {
	kernel.Lookup(out, words, a.base, a.cells)
}

// A ranked bitmap has cells only for the words that are present. Each block is
// 32 bits of the bitmap, beneath the count of all bits in earlier blocks.
type ranked struct {
	base   int64
	blocks []uint64
	cells  []int32 // cell 0 is for absent words
}

func newRanked(bounds vector.Bounds, words []int64, account *memory.Account) *ranked {
	r := &ranked{base: bounds.Min, blocks: memory.Make[uint64](account, int(bounds.Span()/32)+2)}
	for _, word := range words {
		bit := uint64(word - r.base)
		r.blocks[bit/32] |= 1 << (bit % 32)
	}
	count := 0
	for i, block := range r.blocks {
		r.blocks[i] |= uint64(count) << 32
		count += bits.OnesCount64(block)
	}
	r.cells = memory.Make[int32](account, count+1)
	return r
}

// locate sets out to each word's cell.
func (r *ranked) locate(out []int32, words []int64) {
	out, blocks, base := out[:len(words)], r.blocks, r.base
	last := uint64(len(blocks))*32 - 1
	for i, word := range words {
		bit := min(uint64(word-base), last)
		block := blocks[bit/32]
		upToBit := uint32(block) << (31 - bit%32)
		out[i] = (int32(block>>32) + int32(bits.OnesCount32(upToBit))) & (int32(upToBit) >> 31)
	}
}

func (r *ranked) find(out []int32, words []int64, _ []int32) {
	r.locate(out, words)
	for i, cell := range out {
		out[i] = r.cells[cell] - 1
	}
}

// A hashed shape probes linearly. A slot holds its word beside its number, so a lookup misses the cache once.
type hashed struct {
	slots []int64 // pairs of a word and its number plus one
	size  uint64
}

func newHashed(keys int, account *memory.Account) *hashed {
	// A table that stays in cache can afford to be emptier, and so to collide less.
	size := max(2*keys, min(4*keys, 1<<15), 16)
	return &hashed{memory.Make[int64](account, 2*size), uint64(size)}
}

func (h *hashed) isFull(keys int) bool { return uint64(keys)*2 > h.size }

// locate sets out to the first slot to try for each word.
func (h *hashed) locate(out []int32, words []int64) {
	out, size := out[:len(words)], h.size
	for i, word := range words {
		out[i] = int32(home(word, size))
	}
}

func home(word int64, size uint64) uint64 {
	high, low := bits.Mul64(uint64(word)^0x2545f4914f6cdd1d, 0x9e3779b97f4a7c15)
	return ((high ^ low) * 0xbf58476d1ce4e5b9 >> 32) * size >> 32
}

// find tries every word's first slot without a branch, so that their cache misses
// overlap, and only then walks on for those that met another word.
func (h *hashed) find(out []int32, words []int64, scratch []int32) {
	h.locate(out, words)
	slots, retries := h.slots, 0
	for i, word := range words {
		slot := slots[2*int(out[i]):][:2]
		same, number := kernel.Bit(slot[0] == word), int32(slot[1])
		out[i] = number&-int32(same) - 1
		scratch[retries] = int32(i)
		retries += kernel.Bit(number != 0) &^ same
	}
	for _, i := range scratch[:retries] {
		out[i] = int32(h.slot(words[i])[1]) - 1
	}
}

// slot returns the slot that holds word, or the empty one where it belongs.
func (h *hashed) slot(word int64) []int64 {
	for at := home(word, h.size); ; at++ {
		if at == h.size {
			at = 0
		}
		if slot := h.slots[2*at:][:2]; slot[1] == 0 || slot[0] == word {
			return slot
		}
	}
}
