package probe

import (
	"slices"
	"sync"
)

const (
	// MostZones bounds a frame's zones. The last mostSummed of them are sums by name, so
	// that a frame with thousands of small zones still has the right totals.
	MostZones  = 256
	mostSummed = 64
)

// ZoneLog collects the zones of a frame as they end, from any goroutine.
type ZoneLog struct {
	mu           sync.Mutex
	zones, taken []Zone
}

// NewZoneLog returns an empty log.
func NewZoneLog() *ZoneLog {
	return &ZoneLog{zones: make([]Zone, 0, MostZones), taken: make([]Zone, 0, MostZones)}
}

// Add notes a zone that has ended.
func (z *ZoneLog) Add(zone Zone) {
	z.mu.Lock()
	if len(z.zones) < MostZones-mostSummed {
		z.zones = append(z.zones, zone)
	} else {
		z.sum(zone)
	}
	z.mu.Unlock()
}

func (z *ZoneLog) sum(zone Zone) {
	sums := z.zones[MostZones-mostSummed:]
	if i := slices.IndexFunc(sums, func(sum Zone) bool { return sum.Name == zone.Name }); i >= 0 {
		sums[i].Length += zone.Length
	} else if len(sums) < mostSummed {
		z.zones = append(z.zones, zone)
	}
}

// Take returns the zones since the last Take. They last until the next.
func (z *ZoneLog) Take() []Zone {
	z.mu.Lock()
	defer z.mu.Unlock()
	z.zones, z.taken = z.taken[:0], z.zones
	return z.taken
}
