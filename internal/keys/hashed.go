package keys

import (
	"math/bits"

	"github.com/minisql/minisql/internal/kernel"
	"github.com/minisql/minisql/internal/memory"
)

// A hashed shape is buckets of seven slots. Each bucket has a word of tags, kept apart: a byte
// of each slot's hash, and a byte whose bits say which hashes found the bucket full and went on
// to the next. The tags take two bytes a key, so they stay in cache when the slots cannot. They
// turn away 97% of absent words, and lead to the right slot at once for as many of the others.
type hashed struct {
	tags  []uint64
	slots []uint32 // each is a word's two halves, and its number plus one
}

const (
	bucketSlots = 7
	slotLength  = 3
	everyTag    = 0x0001010101010101
)

func newHashed(keys int, account *memory.Account) *hashed {
	// A table that stays in cache can afford to be emptier.
	buckets := max(keys/4, min(keys/2, 1024)) + 1
	return &hashed{memory.Make[uint64](account, buckets), memory.Scratch[uint32](account, buckets*bucketSlots*slotLength)}
}

func (h *hashed) free(account *memory.Account) {
	memory.Free(account, h.tags)
	memory.Free(account, h.slots)
}

func (h *hashed) isFull(keys int) bool { return keys > 5*len(h.tags) }

// home returns a word's first bucket of so many, and its tag.
func home(word int64, buckets int) (bucket int, tag uint64) {
	high, low := bits.Mul64(uint64(word)^0x2545f4914f6cdd1d, 0x9e3779b97f4a7c15)
	hash := (high ^ low) * 0xbf58476d1ce4e5b9
	return int(hash >> 32 * uint64(buckets) >> 32), max(hash>>24&0xff, 2)
}

// matching sets the top bit of each byte of tags that is tag. Above the first, it may also set
// that of a byte that is one off, which is never an empty slot's as long as tag is at least 2.
func matching(tags, tag uint64) uint64 {
	differences := tags ^ tag*everyTag
	return (differences - everyTag) &^ differences & (everyTag << 7)
}

func overflowBit(tag uint64) uint64 { return 1 << 56 << (tag & 7) }

func (h *hashed) slot(number int) *[slotLength]uint32 {
	return (*[slotLength]uint32)(h.slots[slotLength*number:])
}

func wordOf(slot *[slotLength]uint32) int64 { return int64(slot[0]) | int64(slot[1])<<32 }

// locate sets out to each word's first bucket.
func (h *hashed) locate(out []int32, words []int64) {
	out = out[:len(words)]
	for i, word := range words {
		bucket, _ := home(word, len(h.tags))
		out[i] = int32(bucket)
	}
}

// touch brings the buckets of some rows into cache, with the misses overlapping.
//
//go:noinline
func (h *hashed) touch(words []int64, rows []int32) (sum uint64) {
	const fitsSecondCache = 4096
	for i := 0; i < len(rows) && len(h.tags) > fitsSecondCache; i++ {
		bucket, _ := home(words[rows[i]], len(h.tags))
		sum += h.tags[bucket] + uint64(h.slots[bucket*bucketSlots*slotLength]+h.slots[(bucket+1)*bucketSlots*slotLength-1])
	}
	return sum
}

// find works in passes without branches, so that cache misses overlap.
func (h *hashed) find(out []int32, words []int64, scratch []int32) {
	h.likeliestSlots(out, words)
	doubtful := h.readSlots(out, words, kernel.WhereSign(scratch, out, false))
	for _, row := range doubtful {
		out[row] = h.lookup(words[row])
	}
}

// likeliestSlots sets out to a slot that is in use and may hold each word, or to None if no slot does.
func (h *hashed) likeliestSlots(out []int32, words []int64) {
	out, all := out[:len(words)], h.tags
	for i, word := range words {
		bucket, tag := home(word, len(all))
		tags := all[bucket]
		matches := matching(tags, tag) | tags&overflowBit(tag)>>8
		out[i] = int32(bucket*bucketSlots+bits.TrailingZeros64(matches)/8) | -int32(kernel.Bit(matches == 0))
	}
}

// readSlots replaces some rows' slots by the numbers in them, and returns the rows whose slot held another word.
func (h *hashed) readSlots(out []int32, words []int64, rows []int32) []int32 {
	n, local := 0, *h
	for _, row := range rows {
		slot := local.slot(int(out[row]))
		out[row], rows[n] = int32(slot[2])-1, row
		n += kernel.Bit(wordOf(slot) != words[row])
	}
	return rows[:n]
}

// lookup returns one word's number, or None.
func (h *hashed) lookup(word int64) int32 {
	bucket, tag := home(word, len(h.tags))
	for {
		if slot := h.search(bucket, tag, word); slot != nil {
			return int32(slot[2]) - 1
		}
		if h.tags[bucket]&overflowBit(tag) == 0 {
			return None
		}
		bucket = (bucket + 1) % len(h.tags)
	}
}

func (h *hashed) search(bucket int, tag uint64, word int64) *[slotLength]uint32 {
	for matches := matching(h.tags[bucket], tag); matches != 0; matches &= matches - 1 {
		if slot := h.slot(bucket*bucketSlots + bits.TrailingZeros64(matches)/8); wordOf(slot) == word {
			return slot
		}
	}
	return nil
}

// anywhere is the end of a search that may wrap around.
const anywhere = -1

// claim returns the cell for a word's number plus one, which is zero if the word is new.
// It returns nil if the search comes to the bucket end, which is another worker's.
func (h *hashed) claim(word int64, end int) *uint32 {
	bucket, tag := home(word, len(h.tags))
	for {
		if slot := h.search(bucket, tag, word); slot != nil {
			return &slot[2]
		}
		tags := &h.tags[bucket]
		if used := (bits.Len64(*tags) + 7) / 8; used < bucketSlots {
			*tags |= tag << (8 * used & 63)
			slot := h.slot(bucket*bucketSlots + used)
			slot[0], slot[1], slot[2] = uint32(word), uint32(word>>32), 0
			return &slot[2]
		}
		*tags |= overflowBit(tag)
		if bucket++; bucket == end {
			return nil
		} else if bucket == len(h.tags) {
			bucket = 0
		}
	}
}
