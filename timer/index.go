package timer

import (
	"cmp"
	"math/bits"
	"slices"
)

// index finds a timer's slot by its ID. It is a hash table with linear probing, because
// one slice can be copied many times faster than a map.
type index struct {
	entries []entry // a power of two of them, at most half in use
	count   int
}

type entry struct {
	id   ID // zero if the entry is empty
	slot int
}

func (x *index) home(id ID) int {
	const golden = 0x9E3779B97F4A7C15 // 2^64 / φ, which spreads IDs in sequence evenly
	place, _ := bits.Mul64(uint64(id)*golden, uint64(len(x.entries)))
	return int(place)
}

// wrap keeps a place, or a distance between two, within the table.
func (x *index) wrap(place int) int { return place & (len(x.entries) - 1) }

// place returns where id is, or the empty entry where it belongs.
func (x *index) place(id ID) int {
	place := x.home(id)
	for x.entries[place].id != id && x.entries[place].id != 0 {
		place = x.wrap(place + 1)
	}
	return place
}

func (x *index) find(id ID) (slot int, ok bool) {
	if x.count == 0 {
		return 0, false
	}
	e := x.entries[x.place(id)]
	return e.slot, e.id != 0
}

func (x *index) add(id ID, slot int) {
	x.count++
	if 2*x.count > len(x.entries) {
		old := x.entries
		x.entries = make([]entry, max(2*len(old), 8))
		for _, e := range old {
			if e.id != 0 {
				x.entries[x.place(e.id)] = e
			}
		}
	}
	x.entries[x.place(id)] = entry{id, slot}
}

// remove moves back the entries that had probed past id, so that each can still be found.
func (x *index) remove(id ID) {
	hole := x.place(id)
	for next := x.wrap(hole + 1); x.entries[next].id != 0; next = x.wrap(next + 1) {
		if e := x.entries[next]; x.wrap(next-x.home(e.id)) >= x.wrap(next-hole) {
			x.entries[hole], hole = e, next
		}
	}
	x.entries[hole] = entry{}
	x.count--
}

// sorted returns the entries that are in use, in the order of their IDs.
func (x *index) sorted() []entry {
	used := slices.DeleteFunc(slices.Clone(x.entries), func(e entry) bool { return e.id == 0 })
	slices.SortFunc(used, func(a, b entry) int { return cmp.Compare(a.id, b.id) })
	return used
}
