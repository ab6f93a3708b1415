package schedule

import (
	"math"
	"math/bits"
	"time"
)

// This file decides which matches are costly, so that a few slow matches cannot make all the others late.
//
// A tick is long if it takes over a millisecond. A match is costly if its next tick may be long: it has lately had
// a long tick, or it has never ticked and was given no cost. When even the short ticks do not fit on the
// workers, the matches with the longest of those ticks are costly too. A tick within its match's reserve is never costly.

const (
	longClass = 21                   // a cost's class is the bit length of its nanoseconds, so each class is twice the last
	longTick  = 1 << (longClass - 1) // 1.05 ms

	// A match with a rare spike has a low mean, and would pass as cheap until the next spike. So a long tick puts
	// its match on probation: the match stays costly for one tick for each probationStep that the long tick took.
	probationStep    = 125 * time.Microsecond
	longestProbation = 1024

	// Workers need spare time to catch up after a hitch. These are the shares of their time at which they still have enough, and have none.
	comfortable, full = 0.8, 0.9
	// Costs within three classes of each other, which is a factor of eight, count as alike.
	alikeClasses = 3
	reviewEvery  = 10 * time.Millisecond
)

// Cost is what the caller knows of a match's ticks.
type Cost struct {
	// Mean is the mean CPU time of recent ticks, if Known is set.
	Mean  time.Duration
	Known bool
	// Reserve is the length up to which a tick is never costly.
	Reserve  time.Duration
	Interval time.Duration
	// Demand is the nanoseconds of work that the ticks ask for in a second: none in a pause or a sleep.
	Demand int64
}

// weight is what the schedule keeps of one match's cost.
type weight struct {
	cost, reserve, interval time.Duration
	demand                  int64 // its part of costs.demand[class]
	class                   uint8
	probation               uint16 // ticks
	lastTick                tickLength
}

type tickLength uint8

const (
	noTick tickLength = iota
	shortTick
	overlongTick
)

// reservedClass holds the matches that are within their reserves. No real cost has so many bits.
const reservedClass = 64

// costs sums the matches' demand by class, and draws the line between cheap and costly.
type costs struct {
	cores    float64
	demand   [reservedClass + 1]int64
	reviewAt time.Duration

	firstCostly uint8 // class
	longWorkers int   // how many may be in a long tick at once
	fits        bool  // the workers are comfortable with all the demand
}

func newCosts(cores float64) costs { return costs{cores: cores} }

// Weigh brings a match's cost up to date. Call it before [Schedule.Put], and with a zero Cost when the match has stopped.
func (s *Schedule[ID]) Weigh(e *Entry[ID], cost Cost) {
	w := &e.weight
	class := uint8(bits.Len64(uint64(cost.Mean)))
	switch {
	case w.probation > 0 || !cost.Known && cost.Reserve == 0:
		class = max(class, longClass)
	case cost.Reserve > 0 && cost.Mean <= cost.Reserve:
		class = reservedClass
	case w.lastTick != noTick: // its probation is over, though its mean stays high for seconds
		class = min(class, longClass-1)
	}
	s.costs.demand[w.class] -= w.demand
	s.costs.demand[class] += cost.Demand
	w.cost, w.reserve, w.interval, w.demand, w.class = cost.Mean, cost.Reserve, cost.Interval, cost.Demand, class
}

// Expected returns how long to allow for the match's next tick.
func (e *Entry[ID]) Expected() time.Duration {
	if e.weight.class == longClass {
		return max(e.weight.cost, longTick)
	}
	return e.weight.cost
}

// noteTick follows the match's probation, and reports whether this tick was long.
func (w *weight) noteTick(cpu time.Duration) (long bool) {
	if w.probation > 0 {
		w.probation--
	}
	if cpu < longTick || cpu <= w.reserve {
		w.lastTick = shortTick
		return false
	}
	w.lastTick = overlongTick
	w.probation = max(w.probation, uint16(min(cpu/probationStep, longestProbation)))
	return true
}

func (w *weight) isLong() bool { return w.class >= longClass && w.class != reservedClass }

func (c *costs) isCostly(w *weight) bool { return w.class >= c.firstCostly && w.class != reservedClass }

// shortTicksFit reports whether only the ticks that may be long are costly.
func (c *costs) shortTicksFit() bool { return c.firstCostly == longClass }

// review decides again which classes are costly, and how many workers the long ticks may have.
// It adds up the demand from the cheapest class upwards, until the workers are full.
func (c *costs) review(now time.Duration) {
	if now < c.reviewAt {
		return
	}
	c.reviewAt = now + reviewEvery
	workers := int(math.Ceil(c.cores))

	short := c.coresFor(reservedClass)
	for class := range longClass {
		short += c.coresFor(class)
		if short > full*c.cores {
			// Even the short ticks do not fit. If only this class were costly, it would bear the whole loss while slightly cheaper
			// matches bore none. So the alike classes are costly too. That is nearly all the work, so it may have every worker.
			c.firstCostly, c.longWorkers, c.fits = uint8(max(class-alikeClasses+1, 0)), workers, false
			return
		}
	}

	// Long ticks that fit beside the short ones are no trouble, and get the workers that they need.
	var long float64
	c.firstCostly, c.fits = longClass, true
	for class := longClass; class < reservedClass && c.fits; class++ {
		c.fits = short+long+c.coresFor(class) <= comfortable*c.cores
		if c.fits {
			long += c.coresFor(class)
		}
	}
	const negligible = 0.1 // of a worker: too little to keep one idle for
	keptForShort := int(math.Ceil(short/comfortable - negligible))
	c.longWorkers = max(workers-keptForShort, int(math.Ceil(long/full)), 1)
}

func (c *costs) coresFor(class int) float64 { return float64(c.demand[class]) / float64(time.Second) }

// CrowdedOut reports whether a tick of this length is losing its turns to far cheaper ticks, because the workers have no time for all.
func (s *Schedule[ID]) CrowdedOut(work time.Duration) bool {
	class := bits.Len64(uint64(work))
	if s.costs.fits || class < int(s.costs.firstCostly) {
		return false
	}
	for _, demand := range s.costs.demand[:max(class-alikeClasses+1, 0)] {
		if demand > 0 {
			return true
		}
	}
	return false
}
