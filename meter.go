package takt

import (
	"sync/atomic"
	"time"

	"github.com/takt/takt/clock"
	"github.com/takt/takt/internal/sys/stacks"
)

// meter times a Loop's frame from the inside. Its fields are atomic because a
// game may hand its frame to another goroutine to tick or to draw.
type meter struct {
	clock      clock.Clock
	frame      atomic.Int64 // the Index of the frame being timed
	update     atomic.Int64 // the time in ticks, over all frames
	reported   int64        // of update; only finish uses it
	workEnd    atomic.Int64
	workEnded  atomic.Int64 // the Index of the frame that workEnd belongs to
	frameEnd   atomic.Int64
	frameEnded atomic.Int64 // the same for frameEnd
	suppressed atomic.Int64 // the Index of the last frame whose draw was suppressed

	// The rest is kept only while frames are observed, for the sampler and for Close.
	watched atomic.Bool
	ticking atomic.Int64 // the Index of the frame that is in its ticks, or its negative after them
	tick    atomic.Int64 // the Index of the latest tick to begin
}

func (m *meter) begin(frame int64, watched bool) {
	m.frame.Store(frame)
	if watched != m.watched.Load() {
		m.watched.Store(watched)
	}
}

func (m *meter) beginTicks() time.Duration {
	if m == nil {
		return 0
	}
	if m.watched.Load() {
		m.ticking.Store(m.frame.Load())
	}
	return m.clock.Now()
}

func (m *meter) beginTick(index int64) {
	if m != nil && m.watched.Load() {
		m.tick.Store(index)
	}
}

func (m *meter) endTicks(frame int64, began time.Duration) {
	if m != nil && m.frame.Load() == frame {
		m.update.Add(int64(max(m.clock.Now()-began, 0)))
		if m.watched.Load() {
			m.ticking.Store(-frame)
		}
	}
}

// ticksPending reports whether the game is in the frame's ticks, or has yet to begin them.
// That is unknown of a game that has never ranged over any.
func (m *meter) ticksPending(hasTicks bool) bool {
	ticking, frame := m.ticking.Load(), m.frame.Load()
	return ticking == frame || hasTicks && ticking != 0 && ticking != -frame
}

// hasEnded reports whether the program has left the frame for a select.
func (m *meter) hasEnded() bool { return m.frameEnded.Load() == m.frame.Load() }

func (m *meter) phase() stacks.Phase {
	switch m.frame.Load() {
	case m.ticking.Load():
		return stacks.InTicks
	case m.workEnded.Load(), m.frameEnded.Load():
		return stacks.NotWorking
	}
	return stacks.InTheRest
}

func (m *meter) endWork() {
	m.workEnd.Store(int64(m.clock.Now()))
	m.workEnded.Store(m.frame.Load())
}

func (m *meter) draws(f *Frame) bool { return !f.SkipDraw && m.suppressed.Load() != f.Index }

// endFrame marks where a frame ends, if the program waits for the next in a select.
func (m *meter) endFrame() {
	if frame := m.frame.Load(); m.frameEnded.Load() != frame {
		m.frameEnd.Store(int64(m.clock.Now()))
		m.frameEnded.Store(frame)
	}
}

// finish splits the time since t.Start into update, draw and present. If the program has
// been waiting in a select, the frame ended before now, and finish reports true.
func (m *meter) finish(f *Frame, t *Timing, selected bool) (endedEarly bool) {
	total := m.update.Load()
	t.Update, m.reported = time.Duration(total-m.reported), total
	t.Drawn = m.draws(f)
	workEnd, marked := t.Start+t.Update, m.workEnded.Load() == f.Index
	if marked {
		workEnd = time.Duration(m.workEnd.Load())
	}
	switch {
	case m.frameEnded.Load() == f.Index:
		t.End, endedEarly = time.Duration(m.frameEnd.Load()), true
		if !marked {
			workEnd, marked = t.End, true
		}
		t.End = max(t.End, workEnd)
	case selected:
		t.End, endedEarly = workEnd, true
	default:
		t.End = m.clock.Now()
	}
	switch {
	case marked:
	case f.Pacing == PaceHost: // the game's time cannot be told from the host's, so no draw is counted
		t.Drawn = false
	default:
		workEnd = t.End
	}
	t.Draw = max(workEnd-t.Start-t.Update, 0)
	t.Present = max(t.End-workEnd, 0)
	return endedEarly
}
