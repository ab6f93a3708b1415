package engine

import (
	"time"

	"github.com/takt/takt/internal/wide"
)

// Glider moves a Stepper from the due time of one tick to that of a later one, with no
// frame. It is for package fleet, whose steppers have server pacing and no scale or pause.
// The ticks, the times and the ledger are those that punctual frames would have given.
type Glider Stepper

// Position returns the latest stamp, and the Index of the latest tick.
func (g *Glider) Position() (stamp time.Duration, index int64) { return g.stamp, g.lastTick }

// LastTick returns the latest tick.
func (g *Glider) LastTick() Tick { return Tick{Index: g.lastTick, Time: g.gameTime, Delta: g.step} }

// Reach returns the last tick that is due by now, the part of the next, and the ticks a
// second. Unless the loop is skipping ticks, it leaves out those that would be dropped: all but one, if it is shedding.
func (g *Glider) Reach(now time.Duration, skipping, shedding bool) (tick int64, fraction, hz float64) {
	due, rate, most := g.due, g.controls.tickRate, int64(g.backlog.ticks)
	due.convert(g.tickRate, rate)
	due.add(max(now-g.stamp, 0), rate)
	if shedding || g.source != ByClock || rate != g.tickRate { // only one tick can be waiting
		most = max(g.due.whole, 1)
	}
	if !skipping && due.whole > most {
		due = accumulator{whole: most, part: rate.nanos - 1}
	}
	return g.lastTick + due.whole, float64(fractionOf(due.part, rate)) / float64(oneTick), rate.Hz()
}

// Rate returns the tick rate of the latest tick, or a lower one that has been set since.
func (g *Glider) Rate() Rate { return g.tickRate }

// NextRate returns the tick rate that has been set last.
func (g *Glider) NextRate() Rate { return g.controls.tickRate }

// Origin returns the tick that the game time of later ones is counted from, at NextRate.
func (g *Glider) Origin() (index int64, at time.Duration) {
	if g.controls.tickRate != g.tickRate {
		return g.lastTick, g.gameTime
	}
	return g.timeline.index, g.timeline.time
}

// SetOrigin gives a new stepper the Origin of a saved one, so that its times are the same
// to the nanosecond. It reports false if that does not lead to its latest tick.
func (g *Glider) SetOrigin(index int64, at time.Duration) bool {
	g.timeline = timeline{index, at}
	return g.timeline.timeOf(g.lastTick, g.tickRate) == g.gameTime
}

// SinceLastTick returns how long before now the latest tick fell due.
func (g *Glider) SinceLastTick(now time.Duration) time.Duration {
	rate := g.tickRate
	before, _ := wide.MulAddDiv(g.due.whole, rate.nanos, g.due.part, rate.ticks)
	return wide.Add(max(now-g.stamp, 0), time.Duration(before))
}

// DropBeyondBacklog drops the ticks due by now that the backlog has no room for, and returns how many.
func (g *Glider) DropBeyondBacklog(now time.Duration) int64 {
	excess := g.DueBy(now) - int64((*Stepper)(g).backlogFor(0).ticks)
	if excess <= 0 {
		return 0
	}
	length := g.lengthOf(excess)
	g.wait(length)
	g.due.add(length, g.tickRate)
	return g.dropBeyond(0)
}

// Dropped returns how many ticks have been dropped so far.
func (g *Glider) Dropped() int64 { return g.books.droppedTicks }

// DueBy returns how many ticks will have fallen due by now, and not run.
func (g *Glider) DueBy(now time.Duration) int64 {
	due := g.due
	due.add(max(now-g.stamp, 0), g.tickRate)
	return due.whole
}

// DropOwed drops the ticks that the latest frame has left owed, and returns how many.
func (g *Glider) DropOwed() int64 { return g.dropBeyond(0) }

// KeepOne moves a steady stepper to now, and drops all but one of the ticks that are due. It returns how many.
func (g *Glider) KeepOne(now time.Duration) int64 {
	length := max(now-g.stamp, 0)
	g.wait(length)
	g.due.add(length, g.tickRate)
	return g.dropBeyond(1)
}

func (g *Glider) dropBeyond(keep int64) int64 {
	var frame Frame
	(*Stepper)(g).dropBeyond(&frame, keep)
	return frame.DroppedTicks
}

// DueOf returns when a later tick falls due, or the longest Duration if that is too
// far off. It ignores a tick rate that no frame has applied yet.
func (g *Glider) DueOf(index int64) time.Duration {
	return wide.Add(g.stamp, g.lengthOf(index-g.lastTick))
}

// lengthOf returns the time until so many more ticks have fallen due.
func (g *Glider) lengthOf(ticks int64) time.Duration {
	if g.source != ByClock {
		length, _ := wide.MulAddDiv(ticks, int64(g.frameRate.Duration(1)), 0, 1)
		return time.Duration(length)
	}
	if ticks <= g.due.whole {
		return 0
	}
	rate := g.tickRate
	length, _ := wide.MulAddDiv(ticks-g.due.whole-1, rate.nanos, rate.nanos-g.due.part+rate.ticks-1, rate.ticks)
	return time.Duration(length)
}

// Skip counts as run the ticks up to index that are due by now.
func (g *Glider) Skip(index int64, now time.Duration) {
	s, since := (*Stepper)(g), max(now-g.stamp, 0)
	ticks := int64(since / s.frameRate.Duration(1))
	if s.source == ByClock {
		due := s.due
		due.add(since, s.tickRate)
		ticks = due.whole
	}
	ticks = min(ticks, index-s.lastTick)
	if ticks <= 0 {
		return
	}
	length := g.lengthOf(ticks)
	if s.source == ByClock {
		g.pass(ticks, length)
		return
	}
	before := s.gameTime
	if s.policy == Variable {
		s.timeline = timeline{s.lastTick + ticks, wide.Add(before, length)}
	}
	g.wait(length)
	s.spend(ticks)
	s.books.adjust(length - (s.gameTime - before))
}

// Steady reports whether Step may be used, until the next control.
func (g *Glider) Steady() bool { return (*Stepper)(g).plain() && !g.backlog.stale }

// Step runs the next tick, given what NextTick returned. It returns when that tick fell due,
// and NextTick's new answer. If a frame might drop ticks, it does nothing and the Index is zero.
func (g *Glider) Step(planned, now time.Duration) (tick Tick, due, next time.Duration) {
	rate := g.tickRate
	due = planned
	if g.due.whole > 0 {
		overdue, _ := wide.MulAddDiv(g.due.whole-1, rate.nanos, g.due.part, rate.ticks)
		due = g.stamp - time.Duration(overdue)
	}
	if late := now - due; late >= g.step && late >= g.backlog.length { // the first test saves fetching the second
		return Tick{}, 0, 0
	}
	g.pass(1, planned-g.stamp)
	return g.LastTick(), due, wide.Add(planned, g.due.untilTickNear(g.step, rate))
}

// pass lets length go by, and spends ticks from the accumulator.
func (g *Glider) pass(ticks int64, length time.Duration) {
	g.wait(length)
	g.due.add(length, g.tickRate)
	g.due.whole -= ticks
	(*Stepper)(g).spend(ticks)
}

func (g *Glider) wait(length time.Duration) {
	g.stamp += length
	g.books.elapsed = wide.Add(g.books.elapsed, length)
}
