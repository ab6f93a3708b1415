package fleet

import (
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/zones"
)

// Zone is a span of a tick that has begun. See [Loop.Zone].
type Zone struct {
	loop        *Loop
	name, outer string
	start       time.Duration
}

// Zone begins a named span of a tick or a posted function, which may have others inside it:
//
//	defer tick.Loop.Zone("pathfind").End()
//
// An incident and [LoopStats.WorstTick] name the innermost zone that took half of the time or more.
// Unlike a stack, that works beside any number of goroutines. Zones of one name are summed.
// On a nil Loop, as in a replay, it does nothing.
func (l *Loop) Zone(name string) Zone {
	if l == nil {
		return Zone{}
	}
	if l.zones.Load() == nil {
		l.zones.CompareAndSwap(nil, new(zoneLog))
	}
	log, z := l.zones.Load(), Zone{loop: l, name: name, start: l.fleet.mu.Peek()}
	log.mu.Lock()
	defer log.mu.Unlock()
	z.outer, log.open, log.unwound = log.open, name, ""
	return z
}

// End ends the zone. Call it once.
func (z Zone) End() {
	if z.loop == nil {
		return
	}
	log, length := z.loop.zones.Load(), max(z.loop.fleet.mu.Peek()-z.start, 0)
	panicking := isDeferredByPanic()
	log.mu.Lock()
	defer log.mu.Unlock()
	log.open = z.outer
	log.ended = zones.Append(log.ended, takt.Span{Name: z.name, Start: z.start, Length: length})
	if panicking && log.unwound == "" {
		log.unwound = z.name
	}
}

// zoneLog is the zones of a loop's turn. It has a lock of its own, so that zones do not contend
// for the fleet's. The methods that only read it accept a nil log.
type zoneLog struct {
	mu      sync.Mutex
	open    string // the innermost
	unwound string // the first that a panic has ended
	ended   []takt.Span
}

func (log *zoneLog) clear() {
	log.mu.Lock()
	defer log.mu.Unlock()
	log.open, log.unwound, log.ended = "", "", log.ended[:0]
}

// appendEnded appends the zones that have ended in the turn.
func (log *zoneLog) appendEnded(spans []takt.Span) []takt.Span {
	if log == nil {
		return spans
	}
	log.mu.Lock()
	defer log.mu.Unlock()
	return append(spans, log.ended...)
}

// blame returns the innermost zone that took at least half of a turn's time. If none did, it returns the zone that the turn is still in.
func (log *zoneLog) blame(took time.Duration) string {
	if log == nil {
		return ""
	}
	log.mu.Lock()
	defer log.mu.Unlock()
	totals := make(map[string]time.Duration, 8)
	for _, zone := range log.ended {
		totals[zone.Name] += zone.Length
	}
	name, shortest := log.open, time.Duration(1<<63-1)
	for _, zone := range log.ended { // of two that are equal, the inner one has ended first
		if total := totals[zone.Name]; total >= took/2 && total < shortest {
			name, shortest = zone.Name, total
		}
	}
	return name
}

// panickedIn names the innermost zone that a panic came from, whether or not its End was deferred.
func (log *zoneLog) panickedIn() string {
	if log == nil {
		return ""
	}
	log.mu.Lock()
	defer log.mu.Unlock()
	if log.unwound != "" {
		return log.unwound
	}
	return log.open
}

// isDeferredByPanic reports whether its caller is a deferred call that a panic is running. A deferred
// End runs before the fleet hears of the panic, and only recover could ask, which would swallow it. So this
// looks for the runtime's panic among the nearest callers.
func isDeferredByPanic() bool {
	var callers [2]uintptr
	runtime.Callers(3, callers[:]) // beyond Callers, this function and its caller
	return slices.Contains(callers[:], panicCallSite())
}

// panicCallSite is the place in the runtime from which a panic runs deferred calls.
var panicCallSite = sync.OnceValue(func() (site uintptr) {
	defer func() {
		var callers [1]uintptr
		runtime.Callers(2, callers[:])
		site, _ = callers[0], recover()
	}()
	panic("fleet: finding the runtime's call site")
})
