package takt

import (
	"sync"

	"github.com/takt/takt/internal/zones"
)

// MaxZones is the most zones in a frame's [Findings], which is 256. The first 192 zones are kept one by one. Later
// zones are summed by name, so that a frame with thousands of small zones still has the right totals. After 63
// names, all other zones are summed under the name "(other)".
const MaxZones = zones.Most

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
	z.zones = zones.Append(z.zones, zone)
	z.mu.Unlock()
}

// take returns the zones since the last take. They last until the next.
func (z *zoneLog) take() []Span {
	z.mu.Lock()
	defer z.mu.Unlock()
	z.zones, z.taken = z.taken[:0], z.zones
	return z.taken
}
