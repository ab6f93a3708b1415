package takt

import (
	"context"
	"runtime/trace"
	"time"

	"github.com/takt/takt/internal/probe"
)

// Zone is a span of a frame that has begun. See [Loop.Zone].
type Zone struct {
	loop   *Loop // nil if nothing wants the zone
	name   string
	start  time.Duration
	region *trace.Region
}

// Zone begins a named span of the frame, which may have others inside it:
//
//	defer loop.Zone("pathfind").End()
//
// A monitor names the zone that grew in a late frame, and a recording keeps them all. While
// Go's execution tracer is on, each is also a region there; only that allocates. With no
// observer and no tracer, a zone costs almost nothing. It is safe on any goroutine, and on
// a nil Loop, as in a replay.
func (l *Loop) Zone(name string) Zone {
	if l == nil || l.zones.Load() == nil && !trace.IsEnabled() {
		return Zone{}
	}
	z := Zone{loop: l, name: name}
	if trace.IsEnabled() {
		z.region = trace.StartRegion(context.Background(), name)
	}
	z.start = l.clock.Now()
	return z
}

// End ends the zone. Call it once, on the goroutine that began it.
func (z Zone) End() {
	if z.loop != nil {
		z.loop.endZone(z.name, z.start, z.region)
	}
}

func (l *Loop) endZone(name string, start time.Duration, region *trace.Region) {
	if zones := l.zones.Load(); zones != nil {
		zones.Add(probe.Zone{Name: name, Start: start, Length: max(l.clock.Now()-start, 0)})
	}
	if region != nil {
		region.End()
	}
}
