// Package zones lists the zones of a frame or a tick in bounded memory.
package zones

import (
	"slices"
	"time"
)

const (
	// Most is the longest that a list grows. Its last places hold sums by name, so that
	// thousands of small zones still have the right totals.
	Most       = 256
	mostSummed = 64
	// otherZones is the name of the last sum, which takes the names that have no room.
	otherZones = "(other)"
)

// span is what underlies takt.Span, which this package is below.
type span = struct {
	Name          string
	Start, Length time.Duration
}

// Append returns the list with a zone that has ended.
func Append[Span ~span](list []Span, zone Span) []Span {
	if len(list) < Most-mostSummed {
		return append(list, zone)
	}
	sums, ended := list[Most-mostSummed:], span(zone)
	i := slices.IndexFunc(sums, func(sum Span) bool { return span(sum).Name == ended.Name })
	switch {
	case i >= 0:
	case len(sums) < mostSummed-1:
		return append(list, zone)
	case len(sums) < mostSummed:
		ended.Name = otherZones
		return append(list, Span(ended))
	default:
		i = mostSummed - 1
	}
	sum := span(sums[i])
	sum.Length += ended.Length
	sums[i] = Span(sum)
	return list
}
