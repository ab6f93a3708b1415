package takt

import (
	"context"
	"runtime/trace"
	"time"

	"github.com/takt/takt/clock"
)

// Zone is a span of a frame that has begun. See [Loop.Zone].
type Zone struct {
	// It is kept to four words, which Go passes in registers.
	sink  *zoneSink // nil if nothing wants the zone
	name  string
	start time.Duration
}

// zoneSink is where a zone goes when it ends.
type zoneSink struct {
	clock  clock.Clock
	log    *zoneLog      // nil if there is no observer
	region *trace.Region // set only in a zone's own copy
}

// Zone begins a named span of the frame, which may have others inside it:
//
//	defer loop.Zone("pathfind").End()
//
// A monitor names the zone that grew in a late frame, and a recording keeps them all. While
// Go's execution tracer is on, each is also a region there; only that allocates. With no
// observer and no tracer, a zone costs almost nothing. It is safe on any goroutine, and on
// a nil Loop, as in a replay.
func (l *Loop) Zone(name string) (z Zone) {
	if l != nil && l.zoning.Load() {
		z = l.beginZone(name)
	}
	return z
}

func (l *Loop) beginZone(name string) Zone {
	sink := l.zones.Load()
	if trace.IsEnabled() {
		sink = &zoneSink{sink.clock, sink.log, trace.StartRegion(context.Background(), name)}
	}
	return Zone{sink, name, sink.clock.Now()}
}

// End ends the zone. Call it once, on the goroutine that began it.
func (z Zone) End() {
	if z.sink != nil {
		z.end()
	}
}

func (z Zone) end() {
	if z.sink.log != nil {
		z.sink.log.add(Span{Name: z.name, Start: z.start, Length: max(z.sink.clock.Now()-z.start, 0)})
	}
	if z.sink.region != nil {
		z.sink.region.End()
	}
}

// followTracer decides whether zones are wanted. It is asked once a frame, so that Zone has one thing to check.
func (l *Loop) followTracer(observed bool) {
	if wanted := observed || trace.IsEnabled(); wanted != l.zoning.Load() {
		l.zoning.Store(wanted)
	}
}
