// Package load keeps a fleet's books: what each match costs, how full the workers are, and the
// figures that an operator sees. It has no clock, lock or goroutine.
package load

import (
	"math"
	"time"
)

// Books are the accounts of all a fleet's matches, summed.
type Books struct {
	figures

	cores float64
	// demand is the nanoseconds of work a second that ticks ask for. It is a whole number, so that a running sum does not drift.
	demand    int64
	irregular decaying // work that has no rate: see addIrregular

	measuredCosts time.Duration // the sum over the matches whose cost is known
	measured      int

	trouble trouble
}

// Account is one match's costs and counts.
type Account struct {
	// Reserve is the least that a tick counts as, awake or asleep.
	Reserve time.Duration
	// Blocked is how long its turns were found to be waiting.
	Blocked time.Duration
	// These count its turns that have ended.
	Ticks, LateTicks, Hangs int64

	cost, lateness time.Duration // means of recent ticks
	samples        int32
	overruns       bool // its last tick outlasted its interval
	state          State
	demand         int64 // its part of Books.demand
	irregular      decaying
	worst          []TimedTick
}

// State is what a match is doing.
type State struct {
	Interval       time.Duration
	Paused, Asleep bool
}

func (s State) idle() bool { return s.Paused || s.Asleep }

// New returns the books of a fleet whose workers share this many cores.
func New(cores float64) *Books { return &Books{figures: newFigures(), cores: cores} }

// Open starts a match's account. A cost of zero is unknown.
func (b *Books) Open(a *Account, cost time.Duration, state State) {
	b.Matches++
	b.Added++
	if cost > 0 {
		b.measure(a, min(cost, time.Hour), 0)
	} else if a.Reserve == 0 {
		a.cost = b.UsualCost()
	}
	b.Update(a, state)
}

// Update brings the match's part of the load up to date. A paused match keeps its part, as it may go on at any moment.
func (b *Books) Update(a *Account, state State) {
	b.Paused += count(state.Paused) - count(a.state.Paused)
	b.Asleep += count(state.Asleep) - count(a.state.Asleep)
	if state.idle() {
		b.setOverruns(a, false)
	}
	cost := a.Reserve
	if !state.Asleep {
		cost = max(cost, a.cost)
	}
	demand := demandOf(cost, state.Interval)
	b.demand += demand - a.demand
	a.state, a.demand = state, demand
}

// Close takes a match that has stopped out of the load. Its own figures stay.
func (b *Books) Close(a *Account, now time.Duration) {
	b.Matches--
	b.setOverruns(a, false)
	b.Paused -= count(a.state.Paused)
	b.Asleep -= count(a.state.Asleep)
	b.demand -= a.demand
	b.irregular.add(-a.irregular.at(now), now)
	if a.Known() {
		b.measuredCosts -= a.cost
		b.measured--
	}
	a.state, a.demand, a.irregular = State{}, 0, decaying{}
}

func (a *Account) isOpen() bool { return a.state.Interval != 0 }

func count(is bool) int {
	if is {
		return 1
	}
	return 0
}

// measure adds a tick to the match's means, which cover roughly the last 32.
func (b *Books) measure(a *Account, work, late time.Duration) {
	const window = 32
	if !a.Known() {
		a.cost = 0 // it was a guess
		b.measured++
	}
	a.samples = min(a.samples+1, window)
	change := (work - a.cost) / time.Duration(a.samples)
	a.cost += change
	b.measuredCosts += change
	a.lateness += (late - a.lateness) / time.Duration(a.samples)
}

// addIrregular adds to the load some work that has no rate: a posted function, or a tick between sleeps.
func (b *Books) addIrregular(a *Account, work, now time.Duration) {
	a.irregular.add(float64(work), now)
	b.irregular.add(float64(work), now)
}

// UsualCost returns the mean cost of the matches whose cost is known. A match of unknown cost counts as costing
// that much. If such matches counted as free, a rush of them would all be admitted before any had been measured.
func (b *Books) UsualCost() time.Duration { return b.measuredCosts / time.Duration(max(b.measured, 1)) }

// TickCores returns how many cores the ticks ask for.
func (b *Books) TickCores() float64 { return float64(b.demand) / float64(time.Second) }

// LoadWith returns the share of the cores that the matches would ask for, with more matches of this cost and interval.
func (b *Books) LoadWith(more int, cost, interval, now time.Duration) float64 {
	added := float64(more) * float64(demandOf(cost, interval))
	return b.shareOfCores(float64(b.demand) + b.irregular.at(now) + added)
}

// Load returns the share of the cores that the matches ask for.
func (b *Books) Load(now time.Duration) float64 { return b.LoadWith(0, 0, time.Second, now) }

// LoadOf returns one match's part of [Books.Load].
func (b *Books) LoadOf(a *Account, now time.Duration) float64 {
	return b.shareOfCores(float64(a.demand) + a.irregular.at(now))
}

func (b *Books) shareOfCores(demand float64) float64 {
	return demand / (float64(time.Second) * b.cores)
}

// Known reports whether the cost was given or has been measured.
func (a *Account) Known() bool { return a.samples > 0 }

// Cost returns the mean work of the match's recent ticks.
func (a *Account) Cost() time.Duration { return a.cost }

// Lateness returns the mean of how long after they were due those ticks began.
func (a *Account) Lateness() time.Duration { return a.lateness }

// TickDemand returns the nanoseconds of work a second that the match's ticks ask for now, without its reserve.
func (a *Account) TickDemand() int64 {
	switch {
	case a.state.idle():
		return 0
	case a.cost >= a.Reserve:
		return a.demand
	}
	return demandOf(a.cost, a.state.Interval)
}

// Work returns the nanoseconds of work a second that the match's ticks and posted functions ask for now.
func (a *Account) Work(now time.Duration) float64 {
	if a.state.idle() || !a.isOpen() {
		return a.irregular.at(now)
	}
	return float64(a.cost)/a.state.Interval.Seconds() + a.irregular.at(now)
}

// demandOf is at most one core, since a match's ticks run one at a time.
func demandOf(cost, interval time.Duration) int64 {
	return int64(float64(min(cost, interval)) * float64(time.Second) / float64(interval))
}

// decaying is a sum that decays exponentially, with a time constant of a second. So it settles at the amount that is added each second.
type decaying struct {
	sum   float64
	since time.Duration
}

func (d *decaying) at(now time.Duration) float64 {
	if d.sum < 1 {
		return 0
	}
	if sum := d.sum * math.Exp((d.since - now).Seconds()); sum >= 1 {
		return sum
	}
	return 0
}

func (d *decaying) add(amount float64, now time.Duration) { *d = decaying{d.at(now) + amount, now} }
