package fleet

import (
	"errors"
	"log/slog"
	"runtime"
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/takt/takt"
)

// worker is a goroutine that runs batches of turns.
type worker struct {
	fleet *Fleet

	// Guarded by the fleet's lock.
	batch     []turn
	apart     bool // not in the crew: it holds one slow loop, and leaves after it
	rested    bool
	busySince time.Duration

	// For the watchdog.
	cursor atomic.Int32 // the turn in progress, or seized
	since  atomic.Int64 // when the tick in progress began

	// The goroutine's own.
	left        bool // refill has told it to leave
	current     int
	now, offset time.Duration
	tally       tally

	_ [128]byte // keeps the next worker off these cache lines
}

// seized, as a cursor, says that the watchdog has taken the rest of the batch.
const seized = -1

// turn is one frame of one loop: all the ticks that it has due.
type turn struct {
	loop  *Loop
	took  time.Duration
	ticks int
	slow  bool
}

func (w *worker) work() {
	defer w.finish()
	for w.fleet.refill(w) {
		w.runBatch()
	}
}

// finish ends the goroutine. If it holds a batch, a tick has panicked or called
// runtime.Goexit. Catching that here keeps a defer out of every tick.
func (w *worker) finish() {
	f := w.fleet
	cutShort := len(w.batch) > 0
	if cutShort {
		f.fail(Incident{Kind: Panicked, Loop: w.batch[w.current].loop, Err: panicError(recover()), Stack: debug.Stack()})
	} else if !w.left {
		// The clock, or an event on it, has done the same. A test can recover only in Run.
		failure := runtime.Goexit
		if value := recover(); value != nil {
			slog.Error("fleet: the clock panicked", "stack", string(debug.Stack()))
			failure = func() { panic(value) }
		}
		f.abandon(w, failure)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if cutShort {
		f.takeBack(w)
		if !w.apart {
			f.dismiss(w)
			f.hire()
		}
	}
	f.leave()
}

// begin readies the worker for the batch that it has been given.
func (w *worker) begin(now time.Duration) {
	if w.rested {
		w.rested, w.busySince = false, now
	}
	w.current, w.now, w.offset = 0, now, w.fleet.mu.clockOffset()
	w.cursor.Store(0)
	w.since.Store(int64(now))
}

func (w *worker) runBatch() {
	for end := w.now + 2*batchTime; ; w.current++ {
		last := w.current+1 == len(w.batch)
		if !last {
			w.batch[w.current+1].loop.prefetchTurn()
		}
		w.take(&w.batch[w.current])
		if last || w.now > end {
			return
		}
		w.since.Store(int64(w.now))
		if !w.cursor.CompareAndSwap(int32(w.current), int32(w.current+1)) {
			return
		}
	}
}

// take runs one turn. It reads the clock once a tick: the end of one is the start
// of the next, and the next loop's stamp.
func (w *worker) take(t *turn) {
	f, l := w.fleet, t.loop
	var frame takt.Frame
	planned, ok := l.advance(w.now, &frame)
	if !ok {
		return
	}
	w.tally.dropped += frame.DroppedTicks

	began, since := w.now, w.now
	for tick := range frame.Ticks() {
		if t.ticks > 0 {
			if l.hasStopped() {
				break
			}
			// Ticks in a row are slow together, too, if they lose to real time.
			since = min(w.now, since+tick.Delta)
			w.since.Store(int64(since))
		}
		due := planned
		if !l.everyFrame {
			due = frame.Due(tick)
		}
		w.tally.count(w.now - due)
		t.ticks++
		err := l.tick(Tick{tick, l, due})
		if errors.Is(err, takt.ErrStop) {
			l.Stop()
		} else if err != nil {
			f.fail(Incident{Kind: Failed, Loop: l, Err: err})
		}

		w.now = max(w.now, f.cfg.Clock.Now()+w.offset)
		if !t.slow && w.now-since > f.cfg.SlowTick {
			t.slow = true
			f.noteSlow(l, w.now-since)
		}
	}
	t.took = w.now - began
	w.tally.busy += t.took
}

// advance makes the loop's next frame, and returns when that was planned for. It
// reports false if a control has put the turn off since it was claimed.
func (l *Loop) advance(now time.Duration, frame *takt.Frame) (planned time.Duration, ok bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.paused || l.stopped || l.next > now {
		return 0, false
	}
	planned = l.next
	if l.everyFrame { // such a policy counts from the stamp, so a late one would drift
		now -= (now - planned) % l.interval
	}
	l.stamp, l.applied = max(l.stamp, now), l.interval
	*frame = l.stepper.Advance(l.stamp)
	l.next, _ = l.stepper.NextTick()
	return planned, true
}

func (l *Loop) hasStopped() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.stopped
}
