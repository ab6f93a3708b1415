package fleet

import (
	"slices"
	"time"

	"github.com/takt/takt"
)

// Zone is a span of a tick that has begun. See [Loop.Zone].
type Zone struct {
	loop        *Loop
	name, outer string
	start       time.Duration
}

// zones are those of a loop's turn, summed by name. The loop's lock guards them.
type zones struct {
	open  string // the innermost
	ended []takt.Span
}

const mostZoneNames = 32

// Zone begins a named span of a tick or a posted function, which may have others inside it:
//
//	defer tick.Loop.Zone("pathfind").End()
//
// An incident and [LoopStats.WorstTick] name the innermost zone that took half of the time or more.
// Unlike a stack, that works beside any number of goroutines. Zones of one name are summed, and a
// turn can have 32 names. On a nil Loop, as in a replay, it does nothing.
func (l *Loop) Zone(name string) Zone {
	if l == nil {
		return Zone{}
	}
	x, z := l.extra(), Zone{loop: l, name: name, start: l.fleet.mu.peek()}
	l.mu.Lock()
	defer l.mu.Unlock()
	z.outer, x.zones.open = x.zones.open, name
	x.zoned.Store(true)
	return z
}

// End ends the zone. Call it once.
func (z Zone) End() {
	l := z.loop
	if l == nil {
		return
	}
	all, length := &l.extra().zones, max(l.fleet.mu.peek()-z.start, 0)
	l.mu.Lock()
	defer l.mu.Unlock()
	all.open = z.outer
	if i := slices.IndexFunc(all.ended, func(other takt.Span) bool { return other.Name == z.name }); i >= 0 {
		all.ended[i].Length += length
	} else if len(all.ended) < mostZoneNames {
		all.ended = append(all.ended, takt.Span{Name: z.name, Start: z.start, Length: length})
	}
}

// zoneToBlame names the zone behind a turn that has taken so long. Failing that, it is the one that the turn is still in.
func (l *Loop) zoneToBlame(took time.Duration) string {
	x := l.extras.Load()
	if x == nil || !x.zoned.Load() {
		return ""
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	name, shortest := x.zones.open, never
	for _, z := range x.zones.ended {
		if z.Length >= took/2 && z.Length < shortest {
			name, shortest = z.Name, z.Length
		}
	}
	return name
}

// forgetZones follows each turn.
func (l *Loop) forgetZones() {
	if x := l.extras.Load(); x != nil && x.zoned.Load() {
		l.mu.Lock()
		defer l.mu.Unlock()
		x.zones = zones{ended: x.zones.ended[:0]}
		x.zoned.Store(false)
	}
}
