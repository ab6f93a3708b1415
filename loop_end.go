package takt

import (
	"math"

	"github.com/takt/takt/internal/headroom"
	"github.com/takt/takt/internal/quirk"
)

// endAndLearn is endFrame for a loop that may go on to plan another frame.
func (l *Loop) endAndLearn() (endedEarly bool) {
	c := &l.current
	if !c.open {
		return false
	}
	endedEarly = l.endFrame()
	l.pacer.ended(&c.plan, &c.timing)
	return endedEarly
}

// endFrame measures the current frame and tells the observers, unless that has been
// done. It reports whether the frame had ended earlier, when the program began a select.
func (l *Loop) endFrame() (endedEarly bool) {
	c := &l.current
	if !c.open {
		return false
	}
	f, t := &c.frame, &c.timing
	c.open, f.meter = false, nil
	endedEarly = l.meter.finish(f, t, l.ready.Load().wasSignalled())

	l.load.AddRecent(&headroom.Frame{
		Demand: quirk.OfFrame(&f.Quirks).Demand, Scale: f.Scale, Step: c.step, Interval: t.Interval,
		Ticks: f.TickCount, Update: t.Update, Draw: t.Draw, Drawn: t.Drawn, Server: f.SkipDraw && !f.Forced,
	})
	l.headroom.Store(math.Float64bits(l.load.Headroom()))

	if len(l.audience.members) > 0 {
		l.tellObservers(f, t)
	}
	if l.display != nil && f.pacing() == PaceVblank {
		l.display.Observe(*f, *t)
	}
	return endedEarly
}
