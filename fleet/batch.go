package fleet

import (
	"math/rand/v2"
	"time"

	"github.com/takt/takt/internal/sys/timekind"
)

// A worker takes the fleet's lock once a batch: it gives back its last and claims the next.

const (
	// A batch is claimed to last about batchTime. After twice that the rest is
	// given back, for a worker that may be free.
	batchTime = 200 * time.Microsecond
	maxBatch  = 128
)

// claim fills the worker's batch, and reports whether it has any.
func (f *Fleet) claim(w *worker, now time.Duration) bool {
	var expected time.Duration
	isolated := &f.agenda.isolation
	if now >= isolated.surveyAt || f.books.demand > isolated.surveyAbove {
		f.trouble.review(now)
		f.surveyCosts(now)
	}
	if isolated.ready(now) && isolated.debt == 0 {
		expected = f.claimGivingWay(w, now)
	} else if l := f.agenda.takeMail(now); l != nil {
		w.addTurn(l).mail = true
	} else {
		expected = f.claimTicks(w, now)
	}
	if len(w.batch) == 0 && isolated.ready(now) && !f.agenda.tickDue(now) {
		f.agenda.rest()
		f.crew.surge, expected = 0, f.claimGivingWay(w, now)
	}
	if len(w.batch) == 0 {
		return false
	}
	first := w.batch[0].loop
	w.begin(now, first)
	if first.apartFor > 0 && f.timeKind != timekind.Simulated {
		w.join(&f.crew.apart)
		if first.extra().slow {
			f.countSlow(w)
		}
	} else {
		w.join(&f.crew.seated)
	}
	f.watchOver(w, expected)
	f.rouse(now)
	return true
}

// claimTicks returns how long the batch is expected to take.
func (f *Fleet) claimTicks(w *worker, now time.Duration) time.Duration {
	// In a surge more may be about to block, and each would hold up the rest of its batch.
	size, cost := max(maxBatch>>f.crew.surge, 1), float32(0)
	f.agenda.promote(now)
	tiny := float32(tinyCost)
	if f.timeKind != timekind.Actual || rand.N(timedBatches) == 0 {
		tiny = 0
	}
	for len(w.batch) < size && cost < float32(batchTime) {
		from := f.agenda.dueQueue(now)
		if from == nil {
			break
		}
		l := from.first()
		if f.agenda.isolation.holdsBack(l, now) {
			from.pop()
			f.agenda.isolation.add(l)
			continue
		}
		alone := l.apartFor > 0 || l.watchFor > 0
		if alone {
			size = 1
			if len(w.batch) > 0 {
				break
			}
		}
		f.agenda.takeTick(from, l, now)
		if l.asleep {
			f.endSleep(l)
		}
		if t := w.addTurn(l); !alone {
			t.tiny = l.cost < tiny && l.samples > 1
			if !t.tiny {
				t.usual = l.usualLength()
			}
		}
		cost += l.cost
	}
	return time.Duration(cost)
}

// takeBack releases the loops that a worker holds, and its seat.
func (f *Fleet) takeBack(w *worker) {
	if w.group == nil {
		return
	}
	held := w.batch
	if w.group == &f.crew.apart {
		held = held[w.held : w.held+1] // the watchdog has released any others
	}
	if w.slow {
		f.crew.slow--
	}
	w.quit()
	f.agenda.isolation.leave(w)
	f.release(held)
	clear(w.batch)
	w.batch = w.batch[:0]
}

func (f *Fleet) release(turns []turn) {
	var served, all time.Duration
	for i := range turns {
		t := &turns[i]
		all += t.took
		if !t.mail {
			served += t.took
		}
		if t.tiny && f.releaseTiny(t) {
			continue
		}
		f.books.dropped += t.dropped
		if t.ran > 0 {
			f.book(t)
			t.loop.forgetZones()
		}
		f.put(t.loop)
	}
	if s := &f.agenda.isolation; len(turns) > 0 && turns[0].gaveWay {
		s.debt = leastShare * (all - turns[0].blocked)
	} else {
		s.debt = max(s.debt-max(all, time.Microsecond), 0)
	}
	if len(turns) > 0 && !turns[0].mail {
		f.agenda.served(served)
	}
}

// releaseTiny does what book and put would for most turns of a large fleet: a tiny tick, on time, of a loop
// that has had no control. It reports false for any other.
func (f *Fleet) releaseTiny(t *turn) bool {
	l, a := t.loop, &f.agenda
	if t.ran == 0 || t.behind || a.contended || t.late >= min(l.interval, farBehind) || l.next < a.front || l.extras.Load() != nil {
		return false
	}
	f.books.busy += t.took
	f.books.countTick(t.late)
	f.books.costs.addTiny(l.cost)
	f.trouble.ran++
	l.rank, l.place = l.next, waiting
	a.waiting.push(l, l.next)
	return true
}

// book records a turn in which something ran.
func (f *Fleet) book(t *turn) {
	l, b, work := t.loop, &f.books, t.took-t.blocked
	b.busy += t.took
	b.blocked += t.blocked
	if t.blocked > 0 {
		l.extra().blocked += t.blocked
	}
	if !t.tiny {
		l.remember(t)
	}
	if t.mail {
		b.calls += int64(t.ran - t.hooks)
		f.agenda.mailed(l, t.took, work)
		f.reckonCasual(l, work)
		return
	}
	f.trouble.ran++
	if t.behind || t.late >= l.interval {
		f.trouble.countBehind(t, f.now())
	}
	f.agenda.ticked(l, t.behind || t.late > farBehind, t.gaveWay)
	b.countTick(t.late)
	if t.tiny {
		b.costs.addTiny(l.cost)
	} else {
		b.costs.add(t.took)
		costBefore := l.cost
		l.measure(work, t.late)
		l.noteLength(t, f.now())
		f.agenda.isolation.weigh(l, costBefore, work, f.now())
		f.reckon(l)
	}
	if x := l.extras.Load(); x != nil {
		if x.slept && l.asleep {
			f.reckonCasual(l, time.Duration(l.cost))
		}
		x.slept = l.asleep
	}
}
