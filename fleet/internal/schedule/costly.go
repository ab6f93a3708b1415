package schedule

import (
	"slices"
	"time"
)

// costlyLane holds the costly ticks that are due.
//
// It shares time by start-time fair queueing. Each match has a count of the time that it has been
// served, and the lowest count goes next. A match that joins starts near the count being
// served, so it cannot save up time by staying away.
//
// A tick cannot be interrupted, so a cheap one would wait for milliseconds if every worker
// were in a long one. So a long tick needs a lease, and there are only as many
// leases as the cheap ticks can spare workers.
type costlyLane[ID any] struct {
	due     queue[ID]     // by Entry.served
	serving time.Duration // the highest count that has had a turn
	leases  []lease[ID]
}

type lease[ID any] struct {
	holder *Entry[ID]
	end    time.Duration
}

const (
	// HungAfter is how long a turn can last before it may never end.
	HungAfter = 250 * time.Millisecond
	// headStart puts a match that joins ahead of those that are always there. Most that join
	// are new or have had one hiccup, and turn out to be cheap.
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

// begin starts a match's turn. Nobody watches a turn that is expected to block, so its lease
// lasts only for about as long as its work should.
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
