package fleet

import (
	"time"

	"github.com/takt/takt/internal/ring"
)

// agenda decides which loop has the next turn.
//
// While the fleet keeps up, that is the loop whose tick fell due first. Under overload
// that order would favour slow loops, whose one late tick is always within their backlog.
// So once a loop falls behind, due loops are served by rank, which rises by one interval
// with each tick that a loop gets. Every loop then gets the same share of its ticks.
// This is start-time fair queueing, with front as its virtual time.
type agenda struct {
	waiting queue // by Loop.next
	owing   queue // by Loop.rank; all are due

	contended bool          // a loop has fallen behind since the fleet was last idle
	front     time.Duration // the rank being served; it keeps up with real time unless contended

	isolation isolation

	mail     ring.Ring[*Loop]
	mailDebt time.Duration // the work that due ticks are to have before more mail
}

const (
	// While ticks are due, mail gets one part in so many of the workers' time.
	mailShare = 8
	// mostCredit is how far a rank may trail the front. With it, a fast loop that has no
	// backlog makes up for the turns that it missed during another's long tick.
	mostCredit = 10 * time.Millisecond
	// farBehind is the lateness at which a loop that drops nothing has still fallen behind.
	// Order of rank costs more, so a short stall that all loops share is left in order of time.
	farBehind = 100 * time.Millisecond
	// mostPromoted bounds how long one claim holds the lock after a stall.
	mostPromoted = 2 * maxBatch
)

func (a *agenda) add(l *Loop, now time.Duration) {
	if l.next <= now && l.givesWay > 0 {
		a.isolation.add(l)
		return
	}
	if a.contended && l.next <= now {
		a.owe(l)
		return
	}
	l.place = waiting
	a.waiting.push(l, l.next)
}

func (a *agenda) owe(l *Loop) {
	if l.rank-l.interval > a.front { // it is new, or has been asleep or paused
		l.rank = a.front
	}
	l.place, l.rank = owing, max(l.rank, a.front-mostCredit)
	a.owing.push(l, l.rank)
}

// remove takes a loop out of its queue, if it is in one.
func (a *agenda) remove(l *Loop) {
	switch l.place {
	case waiting:
		a.waiting.remove(l, l.next)
	case owing:
		a.owing.remove(l, l.rank)
	case givingWay:
		a.isolation.due.remove(l, l.rank)
	default:
		return
	}
	l.place = resting
}

// ticked moves a loop's rank past the tick that it has had.
func (a *agenda) ticked(l *Loop, behind, gaveWay bool) {
	if x := l.extras.Load(); x != nil && x.ticksFirst > 0 {
		x.ticksFirst--
	}
	if gaveWay {
		l.rank = min(l.rank, a.isolation.front) + l.interval
		return
	}
	a.contended = a.contended || behind || l.next < a.front
	if a.contended {
		l.rank = min(l.rank, a.front) + l.interval
	} else {
		l.rank = l.next
	}
}

// ready returns when there is next a turn to claim, or false if none is to come.
func (a *agenda) ready(now time.Duration) (time.Duration, bool) {
	if a.mail.Len() > 0 || !a.owing.empty() {
		return now, true
	}
	at, pending := a.waiting.ready()
	if s := &a.isolation; !s.due.empty() && (!pending || s.openAt < at) {
		return max(s.openAt, now), true
	}
	return at, pending
}

func (a *agenda) due(now time.Duration) bool {
	return a.mail.Len() > 0 || a.tickDue(now) || a.isolation.ready(now)
}

func (a *agenda) tickDue(now time.Duration) bool { return !a.owing.empty() || a.waiting.readyBy(now) }

// rest notes that a worker has found nothing to do.
func (a *agenda) rest() { a.contended, a.mailDebt = false, 0 }

// promote moves due loops to the order of rank, if the fleet is behind.
func (a *agenda) promote(now time.Duration) {
	for i := 0; a.contended && i < mostPromoted && a.waiting.readyBy(now); i++ {
		l := a.waiting.first()
		a.waiting.pop()
		a.owe(l)
	}
}

// dueQueue returns the queue whose first loop has the next tick, or nil if none is due.
func (a *agenda) dueQueue(now time.Duration) *queue {
	switch {
	case !a.owing.empty():
		return &a.owing
	case a.waiting.readyBy(now):
		return &a.waiting
	}
	return nil
}

// takeTick claims l, which is the first of its queue.
func (a *agenda) takeTick(from *queue, l *Loop, now time.Duration) {
	from.pop()
	l.place, a.front = claimed, max(a.front, min(l.rank, now))
}

func (a *agenda) listMail(l *Loop) {
	if x := l.extra(); !x.listed {
		x.listed = true
		a.mail.Push(l)
	}
}

// takeMail returns the loop whose mail is to run now, if any. A loop must first have the
// ticks that fell due during its last mail. One that is passed over is listed again after its turn.
func (a *agenda) takeMail(now time.Duration) *Loop {
	if a.mail.Len() == 0 {
		return nil
	}
	if !a.tickDue(now) {
		a.mailDebt = 0
	}
	for a.mail.Len() > 0 && a.mailDebt == 0 {
		l := a.mail.Pop()
		x, ticking := l.extra(), l.place == waiting || l.place == owing || l.place == givingWay
		x.listed = false
		if l.place == resting || ticking && (l.next > now || x.ticksFirst == 0) {
			a.remove(l)
			l.place = claimed
			return l
		}
	}
	return nil
}

// mailed and served balance the work of mail against that of ticks.
func (a *agenda) mailed(l *Loop, took, work time.Duration) {
	l.extra().ticksFirst = int(took/l.interval) + 1
	a.mailDebt += (mailShare - 1) * work
}

func (a *agenda) served(took time.Duration) {
	a.mailDebt = max(a.mailDebt-max(took, time.Microsecond), 0)
}
