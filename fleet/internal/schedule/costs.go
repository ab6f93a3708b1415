package schedule

import (
	"math"
	"math/bits"
	"time"
)

// A match is costly if its next tick may be long, which is over a millisecond. That is so if it
// has lately had a long one, or if it has never ticked and is not said to be cheap. When even the short ticks
// do not fit, the dearest of those are costly too. A tick within its match's reserve is never costly.

const (
	longClass = 21                   // a class of cost is the number of bits in its nanoseconds
	longTick  = 1 << (longClass - 1) // 1.05 ms

	// A mean forgets a spike long before the next one comes. So after a long tick a match is on
	// probation, for one tick for each probationStep that it took.
	probationStep    = 125 * time.Microsecond
	longestProbation = 1024

	// Workers need time to spare, to catch up after a hitch. They are comfortable up to the first share of their time, and full at the second.
	comfortable, full = 0.8, 0.9
	// Costs that lie within so many classes, which is a factor of eight, count as alike.
	alikeClasses = 3
	reviewEvery  = 10 * time.Millisecond
)

// Cost is what the caller knows of a match's ticks.
type Cost struct {
	// Mean is their recent mean work, if Known is set.
	Mean  time.Duration
	Known bool
	// Reserve is the length up to which they are never costly.
	Reserve  time.Duration
	Interval time.Duration
	// Demand is the nanoseconds of work that they ask for in a second: none in a pause or a sleep.
	Demand int64
}

// weight is what the schedule keeps of one match's cost.
type weight struct {
	cost, reserve, interval time.Duration
	demand                  int64 // its part of the sum of its class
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
	case w.lastTick != noTick: // its mean remembers an overload for seconds after its long ticks have ended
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

// review draws the line afresh, and decides how many workers the long ticks may have.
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
			// Matches of like cost share the loss. Nearly all the work is then costly, so it needs every worker.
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

// CrowdedOut reports whether there is not time for all, and far cheaper ticks go before one of this length.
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
