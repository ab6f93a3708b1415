package schedule

import (
	"slices"
	"time"
)

// costlyLane holds the costly ticks that are due.
//
// The lane shares time by start-time fair queueing. Each match has a total of the time that its ticks have
// been given, and the lowest total goes next. A match that joins the lane starts near the total of the
// match that ran last, so it cannot save up time by staying away.
//
// A tick cannot be interrupted, so if every worker were in a long tick, the cheap ticks would wait for milliseconds.
// So a long tick needs a lease, which is a permit that expires in case the tick hangs. There are only as many
// leases as there are workers that the cheap ticks can spare.
type costlyLane[ID any] struct {
	due     queue[ID]     // by Entry.served
	serving time.Duration // the highest Entry.served of a match that has begun a turn
	leases  []lease[ID]
}

type lease[ID any] struct {
	holder *Entry[ID]
	end    time.Duration
}

const (
	// HungAfter is how long a turn may last before it counts as hung.
	HungAfter = 250 * time.Millisecond
	// headStart puts a match that joins the lane ahead of the matches that are always in it. Most matches
	// that join are new or have had one hiccup, and turn out to be cheap.
	headStart = 10 * time.Millisecond
)

func (c *costlyLane[ID]) add(e *Entry[ID], now time.Duration) {
	e.served, e.joined = max(e.served, c.serving-headStart), now
	c.due.push(e, e.served)
}

// first returns the match that is next, or nil if there is none or it has to wait for a lease.
func (c *costlyLane[ID]) first(now time.Duration, mostLeases int) *Entry[ID] {
	if c.due.empty() || c.nextAt(now, mostLeases) > now {
		return nil
	}
	return c.due.first()
}

func (c *costlyLane[ID]) nextAt(now time.Duration, mostLeases int) time.Duration {
	if c.due.empty() {
		return Never
	}
	c.leases = slices.DeleteFunc(c.leases, func(l lease[ID]) bool { return l.end <= now })
	if len(c.leases) < mostLeases || !c.due.first().weight.isLong() {
		return now
	}
	at := Never
	for _, l := range c.leases {
		at = min(at, l.end)
	}
	return at
}

// begin starts a match's turn. The watchdog does not report on a turn that is expected to block, so nothing would
// release that turn's lease when it blocks. Such a lease therefore lasts only about as long as the tick's usual work.
func (c *costlyLane[ID]) begin(e *Entry[ID], mayBlock bool, now time.Duration) {
	c.serving = max(c.serving, e.served)
	if !e.weight.isLong() {
		return
	}
	length := HungAfter
	if mayBlock {
		length = min(e.weight.cost+e.weight.cost/8, HungAfter)
	}
	c.leases = append(c.leases, lease[ID]{e, now + length})
}

func (c *costlyLane[ID]) release(e *Entry[ID]) {
	c.leases = slices.DeleteFunc(c.leases, func(l lease[ID]) bool { return l.holder == e })
}
