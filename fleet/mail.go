package fleet

import (
	"context"
	"errors"
	"fmt"

	"github.com/takt/takt"
	"github.com/takt/takt/fleet/internal/match"
	"github.com/takt/takt/fleet/internal/schedule"
	"github.com/takt/takt/fleet/internal/workers"
	"github.com/takt/takt/internal/sys/timekind"
)

// The errors of [Loop.Post], [Loop.Call], [Loop.Checkpoint] and [Loop.Suspend] wrap these.
var (
	// ErrMailboxFull says that [LoopConfig.Mailbox] functions were already waiting.
	ErrMailboxFull = errors.New("fleet: the mailbox is full")
	// ErrStopped says that the loop has stopped, and the function did not run.
	ErrStopped = errors.New("fleet: the loop has stopped")
	// ErrUnfinished says that the function had begun and has not returned: Call's
	// context ended first, or the function panicked.
	ErrUnfinished = errors.New("fleet: the function began but has not returned")
	// ErrOwnTurn says that the caller is the loop's own tick or function, and would have waited for itself.
	ErrOwnTurn = errors.New("fleet: a loop cannot wait for itself")
)

var errNilFunction = errors.New("fleet: the function is nil; want one to run")

// Post has fn run between the loop's ticks, never at the same time as a tick or another
// such function, so it may use the match's state with no lock. It runs as soon as a
// worker is free, even if the loop is paused or asleep, and in the order of posting.
// Like a tick, it counts as load, may block, and stops the loop if it panics.
//
// Post does not wait. If it returns nil, fn will run, even if the loop is then stopped
// or the fleet shut down. Only a tick or function that fails first can prevent that,
// and [Incident.NotRun] then counts it.
func (l *Loop) Post(fn func()) error { return l.send(match.Letter{Run: fn}) }

// Call is [Loop.Post], and waits until fn has returned or ctx has ended. If the error
// wraps [ErrUnfinished], fn may still be running. After any other, it has not run and
// never will. In the loop's own tick or function, use Post: Call returns [ErrOwnTurn] there.
func (l *Loop) Call(ctx context.Context, fn func()) error { return l.call(ctx, match.Letter{Run: fn}) }

// call takes the lock.
func (l *Loop) call(ctx context.Context, letter match.Letter) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	letter.Reply = make(chan error, 1)
	if err := l.send(letter); err != nil {
		return err
	}
	select {
	case err := <-letter.Reply:
		return err
	case <-ctx.Done():
	}
	if l.withdraw(letter) {
		return ctx.Err()
	}
	select {
	case err := <-letter.Reply:
		return err
	default:
		return fmt.Errorf("%w: %w", ErrUnfinished, ctx.Err())
	}
}

// send takes the lock.
func (l *Loop) send(letter match.Letter) error {
	if letter.Run == nil {
		return errNilFunction
	}
	f, now := l.fleet, l.lock()
	defer l.unlock()
	letter.Posted = now
	awaited := letter.Reply != nil
	switch {
	case l.stopped():
		return l.stoppedError(l.ending.reason)
	case l.mailbox.Sealed():
		return l.stoppedError(ErrSuspended)
	case awaited && l.job != nil && l.job.IsCaller():
		return l.ownTurnError()
	case !l.mailbox.Add(letter):
		f.books.RefusedCalls++
		return fmt.Errorf("%w: %q has %d functions waiting", ErrMailboxFull, l.name, l.mailbox.Limit)
	}
	if l.mailbox.Len() == 1 {
		l.reschedule(now)
		f.pool.Rouse()
	}
	if awaited {
		l.serveIfSimulated()
	}
	return nil
}

// stoppedError never wraps takt.ErrStop, or another loop's tick that returned it would end in silence.
func (l *Loop) stoppedError(reason error) error {
	if errors.Is(reason, takt.ErrStop) {
		return fmt.Errorf("%w: %q", ErrStopped, l.name)
	}
	return fmt.Errorf("%w: %q: %w", ErrStopped, l.name, reason)
}

func (l *Loop) ownTurnError() error {
	return fmt.Errorf("%w: the caller is a tick or function of %q", ErrOwnTurn, l.name)
}

// withdraw takes the lock, and takes back a letter that has not begun.
func (l *Loop) withdraw(letter match.Letter) bool {
	now := l.lock()
	defer l.unlock()
	l.recall()
	withdrawn := l.mailbox.Withdraw(letter.Reply)
	l.reschedule(now)
	l.fleet.pool.Rouse()
	return withdrawn
}

// serveIfSimulated runs the loop's letters on the calling goroutine, and releases the lock meanwhile. On a simulated
// clock the caller is often an event or a tick, and so is the only worker: it would wait for them for ever.
func (l *Loop) serveIfSimulated() {
	f := l.fleet
	if f.timeKind != timekind.Simulated {
		return
	}
	// A letter may post another. Those are left to the worker, unless the loop has stopped and so takes no more.
	for left := l.mailbox.Len(); l.job == nil && l.hasMail() && (left > 0 || l.stopped()); left-- {
		f.pool.RunHere(func(batch *workers.Batch[turn]) {
			f.schedule.Put(&l.entry, match.Never, false, f.mu.Now())
			l.prepare(batch.Add(letterTime, &l.history), schedule.Mail, f.mu.Now())
		})
	}
}

func (l *Loop) hasMail() bool { return l.mailbox.Len() > 0 || l.stopped() && l.ending.onStop != nil }

// nextLetter returns the next function to run. A stopped loop's last is its OnStop.
func (l *Loop) nextLetter() match.Letter {
	if l.mailbox.Len() > 0 {
		return l.mailbox.First()
	}
	onStop, reason := l.ending.onStop, l.ending.reason
	return match.Letter{Kind: match.Farewell, Run: func() { onStop(reason) }}
}

func (l *Loop) commitLetter(letter match.Letter) {
	if letter.Kind == match.Farewell {
		l.ending.onStop, l.ending.final = nil, true
	} else {
		l.mailbox.Pop()
	}
}

// read runs a letter, without the lock.
func (l *Loop) read(letter match.Letter) {
	if l.audience != nil && letter.Kind != match.Farewell {
		l.audience.run(letter.Run)
	} else {
		letter.Run()
	}
	letter.Answer(nil)
}

// returnLetters empties the mailbox of a loop that has failed, and returns how many it held.
func (l *Loop) returnLetters(reason error) (count int) {
	for err := l.stoppedError(reason); l.mailbox.Len() > 0; count++ {
		l.mailbox.Pop().Answer(err)
	}
	return count
}
