package fleet

import (
	"slices"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/sys/timekind"
)

// audience is a loop's observers. They expect frames, so each tick is reported to them as a frame with one tick. The audience wraps
// the loop's Tick and OnStop, so loops without observers pay nothing. Only the loop's turns use it, without the fleet's lock.
type audience struct {
	loop      *Loop
	observers []takt.Observer

	// These are copied from the loop's clock when the turn is chosen, since the turn runs without the lock.
	rate    takt.Rate
	dropped int64

	frame       takt.Frame // the latest
	findings    takt.Findings
	toldDropped int64
	ended       time.Duration // when that frame ended
	untold      bool          // a posted function has run since that frame
	// resumedAt is the tick that a resumed match went on from, until its first frame.
	resumedAt takt.Tick
}

// observe gives a new loop its observers. It needs no lock.
func (l *Loop) observe(observers []takt.Observer) {
	a := &audience{loop: l, observers: slices.Clone(observers)}
	for _, observer := range observers {
		takt.Source{Simulated: l.fleet.timeKind != timekind.Actual}.Attach(observer)
	}
	tick, onStop := l.tick, l.ending.onStop
	l.audience = a
	l.tick = func(t Tick) error {
		a.tellOfResumption(t.Index - 1)
		start, panicked := l.fleet.mu.Peek(), true
		defer func() { a.tell(t, 1, start, panicked) }()
		err := tick(t)
		panicked = false
		return err
	}
	l.ending.onStop = func(reason error) {
		last := l.LastTick().Index
		a.tellOfResumption(last)
		if a.untold || a.frame.Index > 0 && a.frame.LastTick != last { // it has slept since its last frame
			a.tellOfNoTick(false)
		}
		if onStop != nil {
			onStop(reason)
		}
	}
}

// expect readies the audience for a turn. It needs the fleet's lock.
func (a *audience) expect() { a.rate, a.dropped = a.loop.clock.Rate(), a.loop.clock.Dropped() }

// run runs a posted function. Whatever the function records belongs to the next tick's frame.
// If no tick is coming soon, the observers get a frame with no tick, so that the record is not left waiting.
func (a *audience) run(posted func()) {
	l, panicked := a.loop, true
	a.tellOfResumption(l.LastTick().Index)
	defer func() {
		now := l.lock()
		idle := l.clock.Paused() || l.clock.Asleep() || l.clock.Last(now).Index != a.frame.LastTick
		l.unlock()
		a.untold = true
		if idle || panicked {
			a.tellOfNoTick(panicked)
		}
	}()
	posted()
	panicked = false
}

// tellOfResumption tells of the tick that a resumed match went on from, if it has slept since then.
// A recorder could not otherwise tell the ticks that it slept through from ticks that ran in another fleet.
func (a *audience) tellOfResumption(last int64) {
	from := a.resumedAt
	a.resumedAt = takt.Tick{}
	if from.Delta != 0 && from.Index != last {
		now := a.loop.fleet.mu.Peek()
		a.tell(Tick{Tick: from, Due: now}, 0, now, false)
	}
}

func (a *audience) tellOfNoTick(panicked bool) {
	l := a.loop
	now := l.lock()
	last := l.clock.Last(now)
	a.expect()
	l.unlock()
	a.tell(Tick{Tick: last, Due: now}, 0, now, panicked)
}

func (a *audience) tell(tick Tick, ticks int, start time.Duration, panicked bool) {
	l, before := a.loop, a.frame
	end, dropped := max(l.fleet.mu.Peek(), start), a.dropped-a.toldDropped
	a.findings = takt.Findings{Frame: before.Index + 1, Zones: l.zones.Load().appendEnded(a.findings.Zones[:0]), Panicked: panicked}

	if before.Index == 0 {
		before.Stamp = tick.Due - tick.Delta
	}
	delta := max(tick.Due-before.Stamp, 0)
	a.frame = takt.Frame{
		Index: before.Index + 1, Stamp: before.Stamp + delta, Delta: delta, SmoothDelta: delta, UITime: before.UITime + delta,
		GameTime: tick.Time, GameDelta: time.Duration(ticks) * tick.Delta, TickCount: ticks, LastTick: tick.Index, DroppedTicks: dropped,
		TickRate: a.rate, FrameRate: a.rate, Scale: 1, RunningSlowly: dropped > 0, SkipDraw: true,
	}
	a.frame.Pacing = takt.PaceServer
	timing := takt.Timing{
		Ready: min(max(tick.Due, a.ended), start), Deadline: tick.Due, Start: start, End: end,
		Interval: a.rate.Interval(), Update: end - start, Findings: &a.findings,
	}
	if dropped == 0 { // a longer wait was a sleep or a pause
		timing.Interval = max(timing.Interval, delta)
	}
	a.toldDropped, a.untold, a.ended = a.dropped, false, end
	for _, observer := range a.observers {
		observer.Observe(a.frame, timing)
	}
}
