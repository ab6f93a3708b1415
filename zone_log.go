package takt

import (
	"slices"
	"sync"
)

const (
	// MaxZones is the most zones in a frame's [Findings]. Beyond the first 192, the zones of each name
	// are summed, so that a frame with thousands of small zones still has the right totals. Of those
	// sums, 63 keep their names, and the last has all the other zones, under the name "(other)".
	MaxZones   = 256
	mostSummed = 64
	otherZones = "(other)"
)

// zoneLog collects the zones of a frame as they end, from any goroutine.
type zoneLog struct {
	mu           sync.Mutex
	zones, taken []Span
}

func newZoneLog() *zoneLog {
	return &zoneLog{zones: make([]Span, 0, MaxZones), taken: make([]Span, 0, MaxZones)}
}

// add notes a zone that has ended.
func (z *zoneLog) add(zone Span) {
	z.mu.Lock()
	if len(z.zones) < MaxZones-mostSummed {
		z.zones = append(z.zones, zone)
	} else {
		z.sum(zone)
	}
	z.mu.Unlock()
}

func (z *zoneLog) sum(zone Span) {
	sums := z.zones[MaxZones-mostSummed:]
	switch i := slices.IndexFunc(sums, func(sum Span) bool { return sum.Name == zone.Name }); {
	case i >= 0:
		sums[i].Length += zone.Length
	case len(sums) < mostSummed-1:
		z.zones = append(z.zones, zone)
	case len(sums) < mostSummed:
		z.zones = append(z.zones, Span{otherZones, zone.Start, zone.Length})
	default:
		sums[mostSummed-1].Length += zone.Length
	}
}

// take returns the zones since the last take. They last until the next.
func (z *zoneLog) take() []Span {
	z.mu.Lock()
	defer z.mu.Unlock()
	z.zones, z.taken = z.taken[:0], z.zones
	return z.taken
}
