package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/takt/takt/internal/ring"

	"github.com/takt/takt"
)

// The errors of [Loop.Post] and [Loop.Call] wrap these.
var (
	// ErrMailboxFull says that [LoopConfig.Mailbox] functions were already waiting.
	ErrMailboxFull = errors.New("fleet: the mailbox is full")
	// ErrStopped says that the loop has stopped, and the function did not run.
	ErrStopped = errors.New("fleet: the loop has stopped")
	// ErrUnfinished says that the function had begun and has not returned: Call's
	// context ended first, or the function panicked.
	ErrUnfinished = errors.New("fleet: the function began but has not returned")
)

type mailbox struct {
	letters ring.Ring[letter]
	limit   int // zero for the default
	refused int64
	closed  bool // its last letter suspends the loop
}

type letter struct {
	run    func()
	reply  chan error // nil for a Post
	posted time.Duration
	hook   bool // it is the loop's OnStop
	last   bool // no other is accepted after it, and it is accepted even beyond the limit
}

func (m letter) answer(err error) {
	if m.reply != nil {
		m.reply <- err
	}
}

// Post has fn run between the loop's ticks, never at the same time as a tick or another
// such function, so it may use the match's state with no lock. It runs as soon as a
// worker is free, even if the loop is paused or asleep, and in the order of posting.
// Like a tick, it counts as load, may block, and stops the loop if it panics.
//
// Post does not wait. If it returns nil, fn will run, even if the loop is then stopped
// or the fleet shut down. Only a tick or function that fails first can prevent that,
// and [Incident.NotRun] then counts it.
func (l *Loop) Post(fn func()) error { return l.send(letter{run: fn}) }

// Call is [Loop.Post], and waits until fn has returned or ctx has ended. If the error
// wraps [ErrUnfinished], fn may still be running. After any other, it has not run and
// never will.
//
// A tick or function that called its own loop would wait for itself: use Post there.
func (l *Loop) Call(ctx context.Context, fn func()) error { return l.call(ctx, letter{run: fn}) }

func (l *Loop) call(ctx context.Context, m letter) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	reply := make(chan error, 1)
	m.reply = reply
	if err := l.send(m); err != nil {
		return err
	}
	select {
	case err := <-reply:
		return err
	case <-ctx.Done():
	}
	if l.withdraw(reply) {
		return ctx.Err()
	}
	select {
	case err := <-reply:
		return err
	default:
		return fmt.Errorf("%w: %w", ErrUnfinished, ctx.Err())
	}
}

func (l *Loop) send(m letter) error {
	if m.run == nil {
		return errors.New("fleet: the function is nil; want one to run")
	}
	m.posted = l.fleet.mu.peek()
	first, err := l.accept(m)
	if first {
		f := l.fleet
		f.mu.Lock()
		defer f.mu.Unlock()
		if l.place != claimed && l.place != ended {
			f.agenda.listMail(l)
			f.rouse(f.now())
		}
	}
	return err
}

// accept adds a letter, and reports whether no other is waiting.
func (l *Loop) accept(m letter) (first bool, err error) {
	x := l.extra()
	l.mu.Lock()
	limit, reason, count := cmp.Or(x.mailbox.limit, defaultMailbox), x.reason, x.mailbox.letters.Len()
	if reason == nil && x.mailbox.closed {
		reason = ErrSuspended
	}
	if m.last {
		limit++
	}
	if reason == nil && count < limit {
		x.mailbox.letters.Push(m)
		x.mailbox.closed = m.last
	} else if reason == nil {
		x.mailbox.refused++
		l.fleet.refusedCalls.Add(1)
	}
	l.mu.Unlock()
	switch {
	case reason != nil:
		return false, l.stoppedError(reason)
	case count >= limit:
		return false, fmt.Errorf("%w: %q has %d functions waiting", ErrMailboxFull, l.name, limit)
	}
	return count == 0, nil
}

// stoppedError never wraps takt.ErrStop, or another loop's tick that returned it would end in silence.
func (l *Loop) stoppedError(reason error) error {
	if errors.Is(reason, takt.ErrStop) {
		return fmt.Errorf("%w: %q", ErrStopped, l.name)
	}
	return fmt.Errorf("%w: %q: %w", ErrStopped, l.name, reason)
}

// withdraw takes back a Call that has not begun.
func (l *Loop) withdraw(reply chan error) bool {
	letters := &l.extra().mailbox.letters
	l.mu.Lock()
	defer l.mu.Unlock()
	for i := range letters.Len() {
		if letters.At(i).reply == reply {
			if letters.At(i).last {
				l.extra().mailbox.closed = false
			}
			letters.Remove(i)
			return true
		}
	}
	return false
}

// nextLetter takes the next function to run. A stopped loop's last is its OnStop.
func (l *Loop) nextLetter() (m letter, ok bool) {
	x := l.extra()
	l.mu.Lock()
	defer l.mu.Unlock()
	if x.mailbox.letters.Len() > 0 {
		return x.mailbox.letters.Pop(), true
	}
	if onStop, reason := x.onStop, x.reason; l.stopped && onStop != nil {
		x.onStop, x.final = nil, true
		return letter{run: func() { onStop(reason) }, hook: true}, true
	}
	return letter{}, false
}

func (l *Loop) wantsMailTurn(x *extras) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return x.mailbox.letters.Len() > 0 || l.stopped && x.onStop != nil
}

// returnLetters empties the mailbox of a loop that has failed, and returns how many it held.
func (l *Loop) returnLetters(reason error) (count int) {
	err, letters := l.stoppedError(reason), &l.extra().mailbox.letters
	l.mu.Lock()
	defer l.mu.Unlock()
	for ; letters.Len() > 0; count++ {
		letters.Pop().answer(err)
	}
	return count
}
