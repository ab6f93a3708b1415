package fleet

import (
	"context"
	"errors"
	"runtime/pprof"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/fleet/internal/load"
	"github.com/takt/takt/fleet/internal/match"
	"github.com/takt/takt/fleet/internal/owner"
	"github.com/takt/takt/fleet/internal/schedule"
	"github.com/takt/takt/fleet/internal/workers"
)

// This file is the life of a turn: Fill chooses it, Run runs it, and Finish counts it.
//
// A turn waits in its worker's batch for up to a few hundred microseconds. A control that comes meanwhile, such as a
// pause, must be able to withdraw the turn. So choosing a turn neither advances the loop's clock nor empties its mailbox.
// Whoever next holds the lock, and finds that the turn has begun, commits it: see commitTurn.
//
// A letter is a function in a loop's mailbox, such as one from Post or Call.

// source is the fleet as its workers see it. It keeps their methods out of the API.
type source struct{ *Fleet }

// turn is one tick of a loop, or one of its letters. With no loop, it delivers the fleet's incidents.
type turn struct {
	loop *Loop
	lane schedule.Lane

	tick   takt.Tick
	due    time.Duration
	letter match.Letter

	committed bool
	slow      slowness
}

// letterTime is what a letter is expected to take.
const letterTime = 10 * time.Microsecond

// Fill chooses the next turns.
func (f source) Fill(batch *workers.Batch[turn], now time.Duration) {
	if isClosed(f.ctxDone) { // here as well as in Run, so that a simulation ends at once
		f.close()
	}
	f.incidents.addDelivery(batch)
	for !batch.Full() {
		if upcoming := f.schedule.Upcoming(now); upcoming != nil {
			prefetch(upcoming)
		}
		entry, lane := f.schedule.Peek(now)
		if entry == nil {
			return
		}
		l, expected := entry.ID, letterTime
		if lane != schedule.Mail {
			expected = entry.Expected()
		}
		if job := batch.Add(expected, &l.history); job != nil {
			f.schedule.Take(entry, lane, job.MayBlock, now)
			l.prepare(job, lane, now)
		}
	}
}

// prepare fills in the loop's turn.
func (l *Loop) prepare(job *workers.Job[turn], lane schedule.Lane, now time.Duration) {
	f, t := l.fleet, &job.Task
	l.job, t.loop, t.lane = job, l, lane
	if lane == schedule.Mail {
		t.letter = l.nextLetter()
		owner.NoteChange(l)
		return
	}
	wakes := l.clock.Asleep()
	var dropped int64
	t.tick, t.due, dropped = l.clock.Next(now, f.schedule.Excused(&l.entry, lane, now))
	if dropped > 0 && t.due < l.addedAt {
		f.books.DroppedTicks += dropped
	} else if dropped > 0 {
		f.books.CountDropped(&l.account, dropped, now)
		l.conduct.noteDrop(lane, now)
	}
	if wakes {
		owner.NoteChange(l)
		f.books.Update(&l.account, l.state())
	}
	if l.audience != nil {
		l.audience.expect()
	}
}

// Run runs a turn, without the lock.
func (f source) Run(job *workers.Job[turn]) {
	t, l := &job.Task, job.Task.loop
	if l == nil {
		f.deliverIncidents()
		return
	}
	if f.cfg.ProfileLabels {
		pprof.SetGoroutineLabels(l.labels)
		defer pprof.SetGoroutineLabels(context.Background())
	}
	if zones := l.zones.Load(); zones != nil {
		zones.clear()
	}
	if t.lane == schedule.Mail {
		l.read(t.letter)
		return
	}
	switch err := l.tick(Tick{Tick: t.tick, Loop: l, Due: t.due}); {
	case err == nil:
	case errors.Is(err, takt.ErrStop):
		l.stopWith(err)
	case l.wasCancelled(err):
	default:
		f.fail(t.incident(Failed, err, f.mu.Peek()-job.Began), t.letter)
	}
}

// commitTurn advances the loop's clock, or takes the letter out of its mailbox, if a worker has begun the loop's turn.
// It does so once for each turn.
func (l *Loop) commitTurn() {
	if l.job == nil || l.job.Task.committed || !l.job.Begun() {
		return
	}
	t := &l.job.Task
	t.committed = true
	if t.lane == schedule.Mail {
		l.commitLetter(t.letter)
	} else {
		l.clock.Advance()
	}
}

// recall withdraws the loop's turn, if a worker has one that has not begun. The loop can then be changed.
func (l *Loop) recall() {
	if l.job != nil && !l.fleet.pool.Withdraw(l.job) {
		l.commitTurn()
	}
}

// Finish counts a turn, if it has run, and gives its loop back to the schedule.
func (f source) Finish(job *workers.Job[turn], now time.Duration) {
	t, l := &job.Task, job.Task.loop
	if l == nil {
		f.incidents.endDelivery()
		return
	}
	if t.lane == schedule.Costly {
		f.schedule.Release(&l.entry)
	}
	if job.Begun() {
		l.commitTurn()
		l.count(job, now)
	}
	l.job, t.loop, t.letter = nil, nil, match.Letter{} // the job is used again, and must not keep the match from being collected
	l.reschedule(now)
}

func (l *Loop) count(job *workers.Job[turn], now time.Duration) {
	f, t := l.fleet, &job.Task
	figures := load.Turn{Took: job.Took, Work: job.CPU, Blocked: job.Blocked, Hung: job.Took > schedule.HungAfter}
	switch {
	case t.lane != schedule.Mail:
		figures.Waited = job.Began - max(t.due, l.addedAt)
		figures.Late = match.IsLate(figures.Waited, t.tick.Delta)
		f.books.CountTick(&l.account, figures, now)
		l.noteLength(job)
	case t.letter.Kind == match.Farewell:
		f.books.CountFarewell(&l.account, figures)
	default:
		figures.Waited = job.Began - t.letter.Posted
		f.books.CountCall(&l.account, figures, now)
	}
	f.schedule.Ran(&l.entry, t.lane, job.Took, job.CPU, now)
	l.judge(job, now)
}

// reschedule must follow any change to a loop. It updates the load and the schedule, or ends a stopped loop that has nothing left to run.
func (l *Loop) reschedule(now time.Duration) {
	f, account := l.fleet, &l.account
	if !l.stopped() {
		f.books.Update(account, l.state())
		f.schedule.Weigh(&l.entry, schedule.Cost{
			Mean: account.Cost(), Known: account.Known(), Reserve: account.Reserve,
			Interval: l.clock.Interval(), Demand: account.TickDemand(),
		})
	}
	if l.job != nil { // Finish will come here again
		return
	}
	hasMail := l.hasMail()
	f.schedule.Put(&l.entry, l.clock.Due(), hasMail, now)
	if l.stopped() && !hasMail {
		l.end()
	}
}

func (l *Loop) state() load.State {
	return load.State{Interval: l.clock.Interval(), Paused: l.clock.Paused(), Asleep: l.clock.Asleep()}
}

func (f source) NextAt(now time.Duration) time.Duration {
	if f.incidents.needsDelivery() {
		return now
	}
	return f.schedule.NextAt(now)
}

func (f source) Demand() float64 { return f.books.TickCores() }

func (f source) Blocked(job *workers.Job[turn]) {
	if l := job.Task.loop; l != nil {
		f.schedule.Release(&l.entry)
	}
}
