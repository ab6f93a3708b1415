package ring

import (
	"slices"
	"time"
)

// MaxWindow is the most lengths of time that a Window can hold.
const MaxWindow = 64

// Window holds the latest few lengths of time, both in order of arrival and sorted.
//
// A mean or a maximum carries one outlier for a long time, and a rank such as the median ignores it.
// Sorting in every frame would be slow, so each new length takes the place of the oldest and slides to its rank.
// A Window has no pointers, so a copy shares nothing with the original.
type Window struct {
	size, count, next int
	recent, sorted    [MaxWindow]time.Duration
}

// NewWindow returns an empty window that keeps the latest size lengths, up to MaxWindow.
func NewWindow(size int) Window { return Window{size: size} }

// Add puts a length in the window. A full window loses its oldest.
func (w *Window) Add(length time.Duration) {
	i := w.count
	switch {
	case w.count < w.size:
		w.count++
	case w.recent[w.next] == length: // usual on a steady display
		w.next = (w.next + 1) % w.size
		return
	default:
		i, _ = slices.BinarySearch(w.Sorted(), w.recent[w.next])
	}
	sorted := w.Sorted()
	for ; i > 0 && sorted[i-1] > length; i-- {
		sorted[i] = sorted[i-1]
	}
	for ; i < len(sorted)-1 && sorted[i+1] < length; i++ {
		sorted[i] = sorted[i+1]
	}
	sorted[i], w.recent[w.next] = length, length
	w.next++
	if w.next == w.size {
		w.next = 0
	}
}

// Sorted returns the lengths, shortest first. The caller must not change them.
func (w *Window) Sorted() []time.Duration { return w.sorted[:w.count] }

// Longest returns the longest length once so many longer ones are ignored, or zero if none is left.
func (w *Window) Longest(ignored int) time.Duration {
	if ignored >= w.count {
		return 0
	}
	return w.sorted[w.count-1-ignored]
}
