package timeline

import "sort"

// selection is the frames that a narrowed stream keeps of the stored ones. Frames are left out in
// long runs, so a selection stays small and no column is copied. A nil selection keeps every frame.
type selection []run

// run is a series of kept frames, from the index first of the narrowed stream and stored of the whole.
type run struct{ first, stored int }

// stored returns where frame i is stored.
func (s selection) stored(i int) int {
	if s == nil {
		return i
	}
	r := s[sort.Search(len(s), func(k int) bool { return s[k].first > i })-1]
	return r.stored + i - r.first
}

// with returns the selection with frame i, which must be its next, at a stored index.
func (s selection) with(i, stored int) selection {
	if last := len(s) - 1; last >= 0 && s[last].stored+i-s[last].first == stored {
		return s
	}
	return append(s, run{i, stored})
}
