package fleet

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime"
	"runtime/debug"
	"runtime/pprof"
	"slices"
	"sync/atomic"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/sys/nap"
	"github.com/takt/takt/internal/sys/oncpu"
	"github.com/takt/takt/internal/sys/stacks"
)

// worker is a goroutine that runs batches of turns.
type worker struct {
	fleet *Fleet
	start func() // work, kept so that starting a goroutine allocates nothing

	// Guarded by the fleet's lock.
	batch      []turn
	group      *[]*worker // crew.seated or crew.apart, while it has a batch
	member     int        // its index there
	held       int        // the turn that it keeps when it is apart
	began      time.Duration
	lookAt     time.Duration // when the watchdog is next to look at it
	busySince  time.Duration
	arriving   bool // counted in crew.coming
	rested     bool // Go's scheduler has had its processor since the last batch
	wanted     bool // another goroutine needs that processor
	slow       bool // counted in crew.slow
	judged     bool // the watchdog has found this turn slow
	unreported bool // and has yet to report that
	muted      bool // or is not to, since the loop was reported lately

	// Shared with the watchdog.
	cursor    atomic.Int32 // the turn in progress, or seized or finished
	lingered  atomic.Int32 // one more than the turn that the watchdog has found it in, or zero
	span      oncpu.Span
	goroutine stacks.ID // set before the first batch, and read under the lock during one

	// The goroutine's own.
	left        bool // refill has told it to leave
	closely     bool // see oncpu.Threads.Begin
	alone       bool // the span has only this turn in it
	inSpan      bool
	spanBegan   time.Duration
	current     int
	letter      letter // the one in progress
	now, offset time.Duration
	processors  nap.Processors
	scratch     [64]byte // for stacks.Current

	_ [128]byte // keeps the next worker off these cache lines
}

const (
	seized   = -1 // the watchdog has taken the rest of the batch
	finished = -2
)

// turn is one tick of a loop, or some of its mail.
type turn struct {
	loop          *Loop
	took, blocked time.Duration
	late          time.Duration
	index         int64         // the tick's
	delta         time.Duration // the tick's
	usual         time.Duration // a longer turn is looked into
	dropped       int64
	ran, hooks    int32 // the tick or letters, and how many of those were OnStop
	mail          bool
	tiny          bool // it need not be timed by itself
	behind        bool // the loop is an interval or more behind
	slow          bool
	gaveWay       bool
	blocks        verdict
}

func (t *turn) what() string {
	if t.mail {
		return "a posted function or OnStop"
	}
	return "a tick"
}

// what is more exact than turn.what, but only the worker's own goroutine may call it.
func (w *worker) what(t *turn) string {
	switch {
	case w.letter.hook:
		return "OnStop"
	case t.mail:
		return "a posted function"
	}
	return t.what()
}

func newWorker(f *Fleet) *worker {
	w := &worker{fleet: f}
	w.start = w.work
	return w
}

func (w *worker) work() {
	w.goroutine = stacks.Current(&w.scratch)
	defer w.finish()
	for w.fleet.refill(w) {
		w.runBatch()
	}
}

// finish ends the goroutine. If it holds a batch, the user's code has panicked or
// called runtime.Goexit. Catching that here keeps a defer out of every tick.
func (w *worker) finish() {
	f := w.fleet
	cutShort := len(w.batch) > 0
	if cutShort {
		t := &w.batch[w.current]
		err := panicError(w.what(t), recover())
		t.loop.stopForFailure(err)
		w.letter.answer(fmt.Errorf("%w: %w", ErrUnfinished, err))
		w.letter = letter{}
		incident := t.incident(Panicked, err, w.readClock()-w.now)
		incident.Stack = debug.Stack()
		f.fail(incident)
		w.endBatch()
	} else if !w.left {
		// The clock, or an event on it, has done the same. A test can recover only in Run.
		failure := runtime.Goexit
		if value := recover(); value != nil {
			slog.Error("fleet: the clock panicked", "stack", string(debug.Stack()))
			failure = func() { panic(value) }
		}
		f.abandon(failure)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if cutShort {
		f.takeBack(w)
		f.hire()
	}
	w.endSpan()
	f.retire(w)
}

// addTurn lengthens the batch. The space beyond it is kept clear, as that is faster than appending.
func (w *worker) addTurn(l *Loop) *turn {
	count := len(w.batch)
	w.batch = slices.Grow(w.batch, 1)[:count+1]
	w.batch[count].loop = l
	return &w.batch[count]
}

// begin readies the worker for the batch that it has been given.
func (w *worker) begin(now time.Duration, first *Loop) {
	if w.rested {
		w.rested, w.busySince = false, now
	}
	w.current, w.held, w.began, w.now, w.offset = 0, 0, now, now, w.fleet.mu.clockOffset()
	w.wanted, w.slow, w.judged, w.unreported, w.muted = false, false, false, false, false
	w.alone = first.watchFor > 0
	w.closely = w.alone || first.apartFor > 0 || now < time.Duration(w.fleet.doubt.until.Load())
	if w.lingered.Load() != 0 {
		w.lingered.Store(0)
	}
	if w.alone {
		w.endSpan() // so that this turn has one to itself
	}
	w.cursor.Store(0)
}

func (w *worker) runBatch() {
	if len(w.batch) > 1 {
		prefetchTurns(w.batch[0].loop, w.batch[0].loop)
		prefetchTurns(w.batch[0].loop, w.batch[1].loop)
	}
	w.beginSpan()
	for end, untimed := w.began+2*batchTime, 0; ; w.current++ {
		if ahead := w.batch[w.current:]; len(ahead) > 2 {
			prefetchTurns(ahead[1].loop, ahead[2].loop)
		}
		t, last := &w.batch[w.current], w.current+1 == len(w.batch)
		w.take(t)
		untimed++
		if t.tiny && !last && untimed < timedTogether && w.batch[w.current+1].tiny && w.moveOn() {
			continue
		}
		if w.time(w.batch[w.current+1-untimed:w.current+1]) || last || w.now > end || !w.moveOn() {
			break
		}
		untimed = 0
	}
	w.endBatch()
}

// moveOn reports false if the watchdog has taken the rest of the batch.
func (w *worker) moveOn() bool { return w.cursor.CompareAndSwap(int32(w.current), int32(w.current+1)) }

func (w *worker) endBatch() {
	w.cursor.Store(finished)
	if w.fleet.cfg.ProfileLabels {
		pprof.SetGoroutineLabels(context.Background())
	}
}

// take runs one turn.
func (w *worker) take(t *turn) {
	f, l := w.fleet, t.loop
	if f.cfg.ProfileLabels {
		pprof.SetGoroutineLabels(l.extra().labels)
	}
	if t.mail {
		w.readMail(t)
		return
	}
	tick := Tick{Loop: l}
	if !l.advance(w.now, t, &tick) {
		return
	}
	t.ran, t.late, t.delta, t.index = 1, w.now-tick.Due, tick.Delta, tick.Index
	if err := l.tick(tick); err == nil {
		return
	} else if errors.Is(err, takt.ErrStop) {
		l.stop(err)
	} else {
		f.fail(t.incident(Failed, err, w.readClock()-w.now))
	}
}

func (w *worker) readClock() time.Duration { return max(w.now, w.fleet.cfg.Clock.Now()+w.offset) }

// readMail runs the loop's letters for about mailTime.
func (w *worker) readMail(t *turn) {
	const mailTime = 100 * time.Microsecond
	const most = maxBatch // for a clock on which they take no time
	for now := w.now; t.ran < most && now-w.now < mailTime; now = w.readClock() {
		m, ok := t.loop.nextLetter()
		if !ok {
			return
		}
		t.ran++
		if m.hook {
			t.hooks++
		} else {
			w.fleet.callWaits.add(now - m.posted)
		}
		w.letter = m
		if a := t.loop.extra().audience; a != nil && !m.hook {
			a.run(m.run)
		} else {
			m.run()
		}
		w.letter = letter{}
		m.answer(nil)
	}
}
