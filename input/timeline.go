package input

import (
	"math"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/wide"
)

// position is a point of game time: so many whole ticks, and a fraction of the next.
type position struct {
	ticks    int64
	fraction float64
}

// timeline converts an event's real time to a position in game time. Pauses, scales and dropped ticks make that
// differ from frame to frame, so the timeline keeps a mark for each of the latest frames.
type timeline struct {
	marks      [128]mark
	count      int64
	startDelay time.Duration // of the latest frame
}

// mark is where the game stood when a frame polled its input, and how fast game time ran during the frame.
type mark struct {
	stamp, delta time.Duration
	ticks, part  int64 // part is in units of 1/length of a tick
	length       int64
	speed        float64 // those units in a nanosecond
}

func (t *timeline) latest() *mark { return t.mark(t.count - 1) }

func (t *timeline) mark(i int64) *mark { return &t.marks[i%int64(len(t.marks))] }

func (t *timeline) add(f *takt.Frame) {
	ticks, cycle := f.TickRate.Cycle()
	length := int64(cycle)
	m := mark{stamp: f.Stamp, delta: f.Delta, ticks: f.LastTick + f.OwedTicks, part: f.Remainders.NextTick, length: max(length, 1)}
	m.stamp += f.StartDelay // a frame that starts late polls after its stamp
	// LowLatency runs a tick almost a frame after it is due, to give it fresher input. Rounding the position
	// down to a whole frame makes the tick end when it runs, so that it gets that input.
	if frames := int64(f.FramesPerTick); frames > 0 {
		m.part = wide.Ceil(wide.Floor(m.part, frames, m.length), m.length, frames)
	}
	if t.count > 0 && f.StartDelay != t.startDelay {
		m.delta = max(m.delta+f.StartDelay-t.startDelay, 0)
	}
	t.startDelay = f.StartDelay
	if f.Early {
		m.ticks--
	}
	switch {
	case f.Forced || f.TickSource != takt.ByClock: // these ticks have no due times, so they share the frame equally
		m.speed = float64(f.TickCount) * float64(length) / float64(max(f.Delta, 1))
	case !f.Paused:
		m.speed = float64(ticks) * f.Scale
	}
	if m.delta != f.Delta && m.delta > 0 { // the frame's game time is spread over the time between the polls
		m.speed *= float64(f.Delta) / float64(m.delta)
	}
	*t.mark(t.count), t.count = m, t.count+1
}

// start returns the earliest time that an event is expected from: the start of the oldest frame
// that is kept. The first frame's poll may also find events from while the game was loading.
func (t *timeline) start() time.Duration {
	var start time.Duration
	if t.count > 1 {
		oldest := t.mark(max(t.count-int64(len(t.marks)), 0))
		start = oldest.stamp - oldest.delta
	}
	return min(start, t.latest().stamp-t.latest().delta) // the clock may have gone back
}

// at returns the position at a time, by counting back from the end of the frame that holds the time.
// Time that was not played, as in a freeze or beyond the backlog, is taken to come first in its
// frame, and has the position at which the frame before ended.
func (t *timeline) at(stamp time.Duration) position {
	i, oldest := t.count-1, max(t.count-int64(len(t.marks)), 0)
	for i > oldest && stamp <= t.mark(i-1).stamp && t.mark(i-1).stamp <= t.mark(i).stamp {
		i--
	}
	m := t.mark(i)
	p := m.back(min(m.stamp-stamp, m.delta))
	if i > oldest {
		if before := t.mark(i - 1).back(0); p.ticks < before.ticks || p.ticks == before.ticks && p.fraction < before.fraction {
			return before
		}
	}
	return p
}

// back returns the position d before the mark. It uses integers where it can, as at a scale
// of 1, so that every frame rate gives the same fractions.
func (m *mark) back(d time.Duration) position {
	const most = 1 << 62
	var whole int64
	part := m.part
	if m.speed == math.Trunc(m.speed) && m.speed < most {
		var units int64
		whole, units = wide.MulAddDiv(int64(max(d, 0)), int64(m.speed), 0, m.length)
		part -= units
	} else {
		ticks, fraction := math.Modf(min(float64(max(d, 0))*m.speed/float64(m.length), most))
		whole, part = int64(ticks), part-int64(fraction*float64(m.length))
	}
	if part < 0 {
		whole, part = whole+1, part+m.length
	}
	if whole > m.ticks {
		return position{}
	}
	return position{m.ticks - whole, float64(part) / float64(m.length)}
}
