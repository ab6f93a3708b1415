package takt

import (
	"slices"
	"sync"
)

const (
	// MaxZones is the most zones in a frame's [Findings]. Beyond the first 192, the zones of each name
	// are summed, so that a frame with thousands of small zones still has the right totals.
	MaxZones   = 256
	mostSummed = 64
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
	if i := slices.IndexFunc(sums, func(sum Span) bool { return sum.Name == zone.Name }); i >= 0 {
		sums[i].Length += zone.Length
	} else if len(sums) < mostSummed {
		z.zones = append(z.zones, zone)
	}
}

// take returns the zones since the last take. They last until the next.
func (z *zoneLog) take() []Span {
	z.mu.Lock()
	defer z.mu.Unlock()
	z.zones, z.taken = z.taken[:0], z.zones
	return z.taken
}
