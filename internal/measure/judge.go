package measure

import (
	"cmp"
	"slices"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/engine"
	"github.com/takt/takt/internal/sys/stacks"
)

// Record is one frame as it was judged. The monitor, the recorder, the report and the live page all start from it.
type Record struct {
	// Took is the time since the frame before started. It is Unmeasured if there is no such frame, and after a Reset.
	Took time.Duration
	// Target is the frame length that the game aimed for.
	Target time.Duration
	// HeldTo is what Took is compared with. The rate may have changed between the two frames, so it is the longer of their targets.
	HeldTo time.Duration
	Late   Late
	Cost   engine.FrameCost
}

// Unmeasured stands for a time that a frame does not have.
const Unmeasured time.Duration = -1

// Tolerance returns how far a frame may run over its target without being late.
// A host calls the game unevenly even when it misses no refresh, so a hosted frame gets more.
func Tolerance(target time.Duration, hosted bool) time.Duration {
	if hosted {
		return max(target/2, time.Millisecond)
	}
	return max(target/10, time.Millisecond)
}

// longestOversleep is above the coarsest common timer, Windows's 15.6 ms.
const longestOversleep = 20 * time.Millisecond

// Judge follows one loop's frames, and says which were late and why. The zero value is ready to use.
type Judge struct {
	Tolerance time.Duration // zero for the default
	Target    time.Duration // the frame length that the user wants of a host; zero if none was named
	GC        Collector     // nil if it is never to be blamed

	host  hostTarget
	usual parts // a running mean over frames that made no other late
	zones zoneGrowth

	tickRate takt.Rate
	step     time.Duration // its interval, kept to save a division

	// Of the frame before.
	previous    takt.Timing
	target      time.Duration
	stack       takt.Stack
	index, tick int64
	forced      bool
}

// parts is where the time went from a frame's start until the loop was ready for the next.
type parts struct{ update, draw, present, between time.Duration }

// Next judges a frame.
func (j *Judge) Next(f *takt.Frame, t takt.Timing) Record { return j.Again(f, t, 0, "") }

// Again judges a recorded frame. The recorder's judge had seen earlier frames and could ask the
// garbage collector, so the target and the cause that it found stand, where the recording has them.
func (j *Judge) Again(f *takt.Frame, t takt.Timing, target time.Duration, cause string) Record {
	if t.Interval <= 0 {
		t.Interval = f.FrameRate.Interval()
	}
	r := Record{Took: Unmeasured, Target: t.Interval}
	if f.Pacing == takt.PaceHost {
		r.Target = cmp.Or(target, max(cmp.Or(j.Target, j.host.next(f)), f.Cap))
		// What the loop adds to the host's own interval is a wait that it chose, as when it empties the swap queue.
		t.Interval = r.Target + max(t.Interval-f.FrameRate.Interval(), 0)
	}
	r.HeldTo, r.Cost = max(r.Target, j.target), j.costOf(f, &t)
	if j.index > 0 && f.Index == j.index+1 && !f.Reset && t.Start >= j.previous.Start {
		r.Took = t.Start - j.previous.Start
		if !f.Forced && !j.forced {
			r.Late = j.lateness(f, &t, cause)
		}
	}
	found := FindingsOf(f.Index, t.Findings)
	j.previous, j.target, j.stack, j.index, j.tick, j.forced = t, r.Target, found.Stack, f.Index, f.LastTick, f.Forced
	j.zones.total(found.Zones)
	return r
}

func (j *Judge) costOf(f *takt.Frame, t *takt.Timing) engine.FrameCost {
	if f.TickRate != j.tickRate {
		j.tickRate, j.step = f.TickRate, f.TickRate.Interval()
	}
	return engine.FrameCost{
		TickSource: engine.TickSource(f.TickSource), Scale: f.Scale, Step: j.step, Interval: t.Interval,
		Ticks: f.TickCount, Dropped: f.DroppedTicks, Update: t.Update, Draw: t.Draw, Drawn: t.Drawn, Server: f.SkipDraw && !f.Forced,
	}
}

// lateness rules that a frame is late only if it both missed its deadline and came too long after the frame before.
//
// Missing a deadline is not enough to be late: a loop that vsync holds to 59.94 Hz
// slides past every deadline of a 60 Hz grid, and is perfectly smooth. Nor is a long
// frame: the loop makes one on purpose when it falls in with a display. It takes both.
func (j *Judge) lateness(f *takt.Frame, t *takt.Timing, recordedCause string) Late {
	previous, hosted := &j.previous, f.Pacing == takt.PaceHost
	interval := max(t.Interval, previous.Interval)
	spent := parts{previous.Update, previous.Draw, previous.Present, t.Ready - previous.End}
	over := t.Start - previous.Start - interval
	overran := t.Ready - previous.Start - interval
	wokeLate := t.Start - max(t.Ready, t.Deadline)
	// Pacing by vblank meets a delay by moving the deadline to a later refresh.
	if overran <= 0 && f.Delta > interval+interval/2 {
		wokeLate = max(wokeLate, over)
	}
	if min(over, max(t.Start-t.Deadline, overran, wokeLate)) <= cmp.Or(j.Tolerance, Tolerance(interval, hosted)) {
		j.usual.learn(spent)
		j.zones.learn()
		if j.GC != nil {
			j.GC.Settle()
		}
		return Late{}
	}

	cause, delay := Oversleep, min(wokeLate, over)
	switch {
	case overran > wokeLate:
		cause, delay = j.usual.blame(spent, interval), overran
		// A Stepper's owner may leave Present out, and the host's time then lies between frames.
		if hosted && (cause == Vsync || cause == Stall && spent.present == 0) {
			cause = Host
		}
	case hosted && (wokeLate >= longestOversleep || f.FrameRate.Interval() > interval): // the host went on working after a late start's wait
		cause = Host
	case wokeLate >= longestOversleep:
		cause = Stall
	}
	late := Late{By: over, Tick: j.tick, Cause: j.overrule(cause, delay, t.End-previous.Start)}
	if recorded := slices.Index(CauseNames[:], recordedCause); recorded >= 0 {
		late.Cause = Cause(recorded)
	}
	if late.Cause == Update || late.Cause == Draw {
		// The frame may have been past its trouble by the time that it had overrun.
		late.Zone = j.zones.blame(delay)
		if j.stack.InTicks == (late.Cause == Update) {
			late.Stack, late.Tick = j.stack, cmp.Or(j.stack.Tick, j.tick)
		}
	}
	return late
}

// overrule looks for a collection or a stop of the process. Either shows as time in whatever it interrupts.
func (j *Judge) overrule(cause Cause, delay, span time.Duration) Cause {
	collected := j.GC != nil && j.GC.Cost(span) >= delay/2
	switch state, working := j.stack.State, cause == Update || cause == Draw; {
	case state == stacks.Stopped:
		return Stall
	case working && state == stacks.Collecting:
		return GC
	case collected && (!working || state == "" || state == stacks.Running): // code that was waiting did not pay for it
		return GC
	}
	return cause
}

// weight is roughly how many frames a usual length is the mean of.
const weight = 8

func (usual *parts) learn(spent parts) {
	usual.update += (spent.update - usual.update) / weight
	usual.draw += (spent.draw - usual.draw) / weight
	usual.present += (spent.present - usual.present) / weight
	usual.between += (spent.between - usual.between) / weight
}

// blame names the part that grew most, which need not be the largest.
func (usual *parts) blame(spent parts, interval time.Duration) Cause {
	cause, most := Update, spent.update-usual.update
	if grew := spent.draw - usual.draw; grew > most {
		cause, most = Draw, grew
	}
	if grew := spent.between - usual.between; grew > most {
		cause, most = Stall, grew
	}
	// Work that misses a refresh goes on to wait for the next. That wait is its fault.
	fitted := spent.update+spent.draw+spent.between <= interval
	if fitted && spent.present-usual.present > most {
		return Vsync
	}
	return cause
}
