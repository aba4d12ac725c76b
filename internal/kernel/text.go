package kernel

import (
	"strings"
	"unsafe"
)

// Index is [strings.Index] for a long text and a needle that is not empty. It tries 32 places at
// a time by three of the needle's bytes, where the library stops at every sight of the first.
func Index(text, needle string) int {
	const mostMisses = 64 // then the library takes over, as it is never quadratic
	start, last := 0, len(needle)-1
	for misses := 0; misses < mostMisses+start/len(needle); misses++ {
		places := vectorRows(len(text)-start-last) &^ 31
		if places <= 0 {
			break
		}
		skipped := candidateAVX2(places, unsafe.StringData(text[start:]), unsafe.StringData(needle), last/2, last)
		if start += skipped; strings.HasPrefix(text[start:], needle) {
			return start
		}
		start += Bit(skipped < places)
	}
	if found := strings.Index(text[start:], needle); found >= 0 {
		return start + found
	}
	return -1
}
