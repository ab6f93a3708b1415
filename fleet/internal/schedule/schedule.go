// Package schedule decides which match of a fleet has the next turn. Due times and costs
// go in, and matches come out. It has no clock, lock or goroutine.
//
// A turn is one tick or one posted function, and it comes from one of three lanes:
//
//   - Cheap ticks go in the order of their due times.
//   - Costly ticks go when no cheap one is due, and only on the workers that the cheap ones can
//     spare. They share that time evenly: the match that has had the least of it is next.
//   - Mail goes in the order of posting, and ahead of ticks while it has had little time.
//
// So there is one rule for overload: the costly matches lose the time that is missing.
// What counts as costly is in costs.go.
package schedule

import (
	"math"
	"time"

	"github.com/takt/takt/internal/ring"
)

// Never is the due time of a match that has no tick to come.
const Never time.Duration = math.MaxInt64

// Lane is a kind of turn.
type Lane uint8

// The lanes.
const (
	Cheap Lane = iota
	Costly
	Mail
)

// Schedule holds the matches that are waiting for a turn.
type Schedule[ID any] struct {
	waiting queue[ID]     // every tick to come, by its due time
	front   time.Duration // the latest key of a cheap tick that has begun

	costly costlyLane[ID]
	mail   ring.Ring[*Entry[ID]]
	// Cheap ticks could starve the costly lane, and mail could starve every tick. So each of those two lanes has a fixed share of the time.
	costlyShare, mailShare share

	costs  costs
	phases phases

	excuse excuse // of every cheap match
}

// Entry is the schedule's record of one match.
type Entry[ID any] struct {
	// ID is the caller's name for the match.
	ID ID

	slot    *slot[ID] // where it is queued, or nil
	place   int32     // in the slot
	hasMail bool      // it has mail, and is not in a turn
	listed  bool      // it is in Schedule.mail

	// due is when the match's next tick is due, and key is the time that it is queued under: see keyFor.
	due, key time.Duration
	weight   weight
	served   time.Duration // see costlyLane
	joined   time.Duration // when it last entered the costly lane
	excused  time.Duration // the part of its lateness that it may make up: see excuseWait
	mailTime time.Duration // the time that its mail has taken from its ticks: see firstMail
}

// New returns a schedule for workers that share this many cores.
func New[ID any](cores float64) *Schedule[ID] {
	return &Schedule[ID]{
		costs:       newCosts(cores),
		costlyShare: share{oneIn: 16},
		mailShare:   share{oneIn: 8},
	}
}

// Put queues a match for its next tick, and for its mail if it has any. Call it after
// each turn, and whenever the due time or the mail changes between turns.
func (s *Schedule[ID]) Put(e *Entry[ID], due time.Duration, hasMail bool, now time.Duration) {
	if due != e.due {
		e.unqueue()
		e.due, e.key = due, s.keyFor(due, e.weight.interval, now)
		e.excused = min(e.excused, now-min(due, now))
	}
	if e.slot == nil && due != Never {
		s.waiting.push(e, e.key)
	}
	e.hasMail = hasMail
	if hasMail && !e.listed {
		e.listed = true
		s.mail.Push(e)
	}
}

// keyFor returns the time to queue a tick under, which is its due time unless it is overdue. In the strict order of due
// times, a match that is far behind would run its whole backlog before any other match had a tick. So an overdue
// tick goes a quarter of an interval behind the front of the queue, and the match catches up at four times its rate.
func (s *Schedule[ID]) keyFor(due, interval, now time.Duration) time.Duration {
	if due >= now {
		return due
	}
	front := now
	if !s.waiting.empty() {
		front = max(s.front, s.waiting.ready())
	}
	return max(due, min(front+interval/4, now-slotLength)) // the slot of now is not ready until its end
}

// NextAt returns when there may next be a turn to take, or [Never].
func (s *Schedule[ID]) NextAt(now time.Duration) time.Duration {
	if s.mail.Len() > 0 {
		return now
	}
	at := s.costly.nextAt(now, s.costs.longWorkers)
	if !s.waiting.empty() {
		at = min(at, s.waiting.ready())
	}
	return at
}

// Upcoming returns a few matches whose ticks are due and are likely to be next, so that the caller can prefetch their memory.
// It returns each match about once for a tick. The slice is valid until the next call of any method.
func (s *Schedule[ID]) Upcoming(now time.Duration) []*Entry[ID] {
	if s.waiting.empty() || s.waiting.ready() > now {
		return nil
	}
	return s.waiting.readAhead()
}

// Peek returns the match that is to have the next turn, or nil if none is to have one now.
func (s *Schedule[ID]) Peek(now time.Duration) (*Entry[ID], Lane) {
	s.costs.review(now)
	cheap := s.firstCheap(now)
	if cheap != nil && s.costly.due.empty() && s.mail.Len() == 0 { // the usual case
		return cheap, Cheap
	}
	costly := s.costly.first(now, s.costs.longWorkers)
	if cheap == nil && costly == nil {
		s.mailShare.forgive()
	}
	if cheap == nil {
		s.costlyShare.forgive()
	}
	if s.mailShare.isOwed() {
		if mail := s.firstMail(now); mail != nil {
			return mail, Mail
		}
	}
	if costly != nil && s.costlyShare.isOwed() {
		return costly, Costly
	}
	return cheap, Cheap
}

// firstCheap returns the first cheap tick that is due. It moves the costly ones before it to their own lane.
func (s *Schedule[ID]) firstCheap(now time.Duration) *Entry[ID] {
	for !s.waiting.empty() && s.waiting.ready() <= now {
		e := s.waiting.first()
		if !s.costs.isCostly(&e.weight) {
			return e
		}
		e.unqueue()
		s.costly.add(e, now)
	}
	return nil
}

// firstMail returns the first match whose mail may run. A flood of mail must not stop a match's ticks. So once
// a match's mail has taken an eighth of an interval, a tick that is due goes first. The match's mail is
// listed again after that tick.
func (s *Schedule[ID]) firstMail(now time.Duration) *Entry[ID] {
	for s.mail.Len() > 0 {
		e := *s.mail.At(0)
		if e.due > now {
			e.mailTime = 0
		}
		if e.hasMail && e.mailTime <= e.weight.interval/8 {
			return e
		}
		s.mail.Pop().listed = false
	}
	return nil
}

// Take begins the turn that [Schedule.Peek] has just returned. mayBlock is set if the turn is expected to block.
func (s *Schedule[ID]) Take(e *Entry[ID], lane Lane, mayBlock bool, now time.Duration) {
	e.unqueue()
	e.hasMail = false
	switch lane {
	case Cheap:
		s.front = max(s.front, e.key)
	case Costly:
		s.costly.begin(e, mayBlock, now)
		s.excuseWait(e, now)
	case Mail:
		s.mail.Pop().listed = false
	}
}

// Release says that a costly turn no longer keeps a processor: it has ended, has blocked, or was not run after all.
func (s *Schedule[ID]) Release(e *Entry[ID]) { s.costly.release(e) }

// Ran records a turn that has ended: how long it took, and how much of that was CPU time.
func (s *Schedule[ID]) Ran(e *Entry[ID], lane Lane, took, cpu, now time.Duration) {
	cpu = max(cpu, leastCharge)
	if lane == Mail {
		e.mailTime += max(took, leastCharge)
		s.mailShare.spend(cpu)
		s.costlyShare.earn(cpu)
		return
	}
	e.mailTime = max(e.mailTime-e.weight.interval, 0)
	s.mailShare.earn(cpu)
	if lane == Costly {
		s.costlyShare.spend(cpu)
	} else {
		s.costlyShare.earn(cpu)
	}

	expectedLong := e.weight.isLong()
	wasLong := e.weight.noteTick(cpu)
	if wasLong {
		e.excused = 0
	}
	// An unexpected long tick may be a hiccup of the machine, so its match is not charged for it.
	if wasLong && !expectedLong {
		s.excuse.add(min(took, 2*cpu), s.costs.cores, now) // a tick that blocks as well keeps its worker for a while longer
	} else if lane == Costly {
		e.served += min(cpu, HungAfter)
	}
}

// leastCharge lets the lanes take turns on a simulated clock, where a turn may take no time.
const leastCharge = time.Microsecond

// share is a token bucket that gives a lane one part in oneIn of the workers' time, while other lanes want all of it.
type share struct {
	oneIn  time.Duration
	credit time.Duration // in the other lanes' time
}

func (s *share) isOwed() bool { return s.credit > 0 }

// earn adds credit for the work of another lane. Credit is not saved up for long, or it would be spent in a burst.
func (s *share) earn(work time.Duration) { s.credit = min(s.credit+work, (s.oneIn-1)*longTick) }

func (s *share) spend(work time.Duration) { s.credit -= (s.oneIn - 1) * work }

// forgive clears the lane's debt when no other lane has work. A lane owes nothing for time that no other lane wanted.
func (s *share) forgive() { s.credit = max(s.credit, 1) }
