package takt

import (
	"time"

	"github.com/takt/takt/internal/quirk"
	"github.com/takt/takt/internal/wide"
)

// glider is a Stepper as a quirk.Glider, so that those methods are not exported.
type glider Stepper

func init() {
	quirk.GliderOf = func(s quirk.Stepper) quirk.Glider { return (*glider)(s.(*Stepper)) }
	quirk.UnitsOf = func(r quirk.Rate) (int64, int64) { return r.(*Rate).ticks, r.(*Rate).nanos }
}

func (g *glider) Position() (time.Duration, int64) { return g.stamp, g.lastTick }

func (g *glider) LastTick() quirk.Tick {
	return quirk.Tick{Index: g.lastTick, Time: g.gameTime, Delta: g.step}
}

func (g *glider) Reach(now time.Duration, skipping bool) (tick int64, fraction, hz float64) {
	due, rate, most := g.due, g.controls.tickRate, int64(g.backlog.ticks)
	due.convert(g.tickRate, rate)
	due.add(max(now-g.stamp, 0), rate)
	if !g.demand.ByTheClock() || rate != g.tickRate { // only one tick can be waiting
		most = max(g.due.whole, 1)
	}
	if !skipping && due.whole > most {
		due = accumulator{whole: most, part: rate.nanos - 1}
	}
	return g.lastTick + due.whole, float64(fractionOf(due.part, rate)) / float64(oneTick), rate.Hz()
}

func (g *glider) DueOf(index int64) time.Duration {
	return wide.Add(g.stamp, g.lengthOf(index-g.lastTick))
}

// lengthOf returns the time until so many more ticks have fallen due.
func (g *glider) lengthOf(ticks int64) time.Duration {
	if !g.demand.ByTheClock() {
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

func (g *glider) Skip(index int64, now time.Duration) {
	s, since := (*Stepper)(g), max(now-g.stamp, 0)
	ticks := int64(since / s.frameRate.Duration(1))
	if s.demand.ByTheClock() {
		due := s.due
		due.add(since, s.tickRate)
		ticks = due.whole
	}
	ticks = min(ticks, index-s.lastTick)
	if ticks <= 0 {
		return
	}
	length := g.lengthOf(ticks)
	if s.demand.ByTheClock() {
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

func (g *glider) Steady() bool { return g.plain && !g.controls.changed }

func (g *glider) Step(planned, now time.Duration) (tick quirk.Tick, due, next time.Duration) {
	rate := g.tickRate
	due = planned
	if g.due.whole > 0 {
		overdue, _ := wide.MulAddDiv(g.due.whole-1, rate.nanos, g.due.part, rate.ticks)
		due = g.stamp - time.Duration(overdue)
	}
	if late := now - due; late >= g.step && late >= g.backlog.length { // the first test saves fetching the second
		return quirk.Tick{}, 0, 0
	}
	g.pass(1, planned-g.stamp)
	return g.LastTick(), due, wide.Add(planned, g.due.untilTickNear(g.step, rate))
}

// pass lets length go by, and spends ticks from the accumulator.
func (g *glider) pass(ticks int64, length time.Duration) {
	g.wait(length)
	g.due.add(length, g.tickRate)
	g.due.whole -= ticks
	(*Stepper)(g).spend(ticks)
}

func (g *glider) wait(length time.Duration) {
	g.stamp += length
	g.books.elapsed = wide.Add(g.books.elapsed, length)
}
