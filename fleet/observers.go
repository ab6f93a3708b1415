package fleet

import (
	"slices"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/sys/timekind"
)

// audience tells a loop's observers of each tick, as a frame of a server. It wraps the loop's
// own functions, so other loops pay nothing for it. Only the worker that has claimed the loop uses it.
type audience struct {
	loop      *Loop
	observers []takt.Observer
	frame     takt.Frame // the latest
	findings  takt.Findings
	dropped   int64
	ended     time.Duration // when that frame did
	untold    bool          // a posted function has run since that frame
}

// observe gives a new loop its observers.
func (l *Loop) observe(observers []takt.Observer) {
	x, a := l.extra(), &audience{loop: l, observers: slices.Clone(observers)}
	for _, observer := range observers {
		takt.Source{Simulated: l.fleet.timeKind != timekind.Actual}.Attach(observer)
	}
	tick, onStop := l.tick, x.onStop
	x.audience = a
	l.tick = func(t Tick) error {
		start, panicked := l.fleet.mu.peek(), true
		defer func() { a.tell(t, 1, start, panicked) }()
		err := tick(t)
		panicked = false
		return err
	}
	x.onStop = func(reason error) {
		if a.untold {
			a.tellOfNoTick(false)
		}
		if onStop != nil {
			onStop(reason)
		}
	}
}

// run runs a posted function. What it records belongs to the next tick's frame, unless no tick is coming soon.
func (a *audience) run(posted func()) {
	l, panicked := a.loop, true
	defer func() {
		l.mu.Lock()
		_, last := l.glider().Position()
		idle := l.paused || l.asleep || last != a.frame.LastTick
		l.mu.Unlock()
		a.untold = true
		if idle || panicked {
			a.tellOfNoTick(panicked)
		}
	}()
	posted()
	panicked = false
}

func (a *audience) tellOfNoTick(panicked bool) {
	l, now := a.loop, a.loop.fleet.mu.peek()
	l.mu.Lock()
	last := takt.Tick(l.glider().LastTick())
	l.mu.Unlock()
	a.tell(Tick{Tick: last, Due: now}, 0, now, panicked)
}

func (a *audience) tell(tick Tick, ticks int, start time.Duration, panicked bool) {
	l, before := a.loop, a.frame
	end := max(l.fleet.mu.peek(), start)
	l.mu.Lock()
	rate, dropped := takt.Rate(l.glider().Rate()), l.glider().Dropped()
	a.findings = takt.Findings{Frame: before.Index + 1, Zones: append(a.findings.Zones[:0], l.extra().zones.ended...), Panicked: panicked}
	l.mu.Unlock()

	if before.Index == 0 {
		before.Stamp = tick.Due - tick.Delta
	}
	delta := max(tick.Due-before.Stamp, 0)
	a.frame = takt.Frame{
		Index: before.Index + 1, Stamp: before.Stamp + delta, Delta: delta, SmoothDelta: delta, UITime: before.UITime + delta,
		GameTime: tick.Time, GameDelta: time.Duration(ticks) * tick.Delta, TickCount: ticks, LastTick: tick.Index, DroppedTicks: dropped - a.dropped,
		TickRate: rate, FrameRate: rate, Scale: 1, RunningSlowly: dropped > a.dropped, SkipDraw: true,
	}
	a.frame.Pacing = takt.PaceServer
	if tick.Delta != rate.Interval() { // a variable step, or the tick has changed the rate
		a.frame.TickSource = takt.EveryFrame
	}
	timing := takt.Timing{
		Ready: min(max(tick.Due, a.ended), start), Deadline: tick.Due, Start: start, End: end, Interval: rate.Interval(), Update: end - start,
		Findings: &a.findings,
	}
	if dropped == a.dropped { // a longer wait was a sleep or a pause
		timing.Interval = max(timing.Interval, delta)
	}
	a.dropped, a.untold, a.ended = dropped, false, end
	for _, observer := range a.observers {
		observer.Observe(a.frame, timing)
	}
}
