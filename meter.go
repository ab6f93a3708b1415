package takt

import (
	"sync/atomic"
	"time"

	"github.com/takt/takt/clock"
)

// meter times a Loop's frame from the inside. Its fields are atomic because a
// game may hand its frame to another goroutine to tick or to draw.
type meter struct {
	clock      clock.Clock
	frame      atomic.Int64 // the Index of the frame being timed
	update     atomic.Int64
	workEnd    atomic.Int64
	workEnded  atomic.Int64 // the Index of the frame that workEnd belongs to
	suppressed atomic.Int64 // the Index of the last frame whose draw was suppressed
}

func (m *meter) beginTicks() time.Duration {
	if m == nil {
		return 0
	}
	return m.clock.Now()
}

func (m *meter) endTicks(frame int64, began time.Duration) {
	if m != nil && m.frame.Load() == frame {
		m.update.Add(int64(max(m.clock.Now()-began, 0)))
	}
}

func (m *meter) endWork() {
	m.workEnd.Store(int64(m.clock.Now()))
	m.workEnded.Store(m.frame.Load())
}

func (m *meter) draws(f *Frame) bool { return !f.SkipDraw && m.suppressed.Load() != f.Index }

// finish splits the time since t.Start into update, draw and present.
func (m *meter) finish(f *Frame, t *Timing) {
	t.End = m.clock.Now()
	workEnd := t.End
	if m.workEnded.Load() == f.Index {
		workEnd = time.Duration(m.workEnd.Load())
	}
	if t.Update = time.Duration(m.update.Load()); t.Update != 0 {
		m.update.Store(0)
	}
	t.Draw = max(workEnd-t.Start-t.Update, 0)
	t.Present = max(t.End-workEnd, 0)
	t.Drawn = m.draws(f)
}
