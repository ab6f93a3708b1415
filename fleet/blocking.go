package fleet

import (
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/takt/takt/internal/sys/nap"
	"github.com/takt/takt/internal/sys/oncpu"
	"github.com/takt/takt/internal/sys/timekind"
)

// A loop that has blocked takes its next turns without a seat, so it holds up no other
// when it blocks again. The watchdog is needed only for a block that comes unannounced.

// verdict says whether a turn blocked.
type verdict uint8

const (
	no verdict = iota
	perhaps
	yes
)

const (
	// shortestBlock is the least that is looked into. A look takes about a microsecond.
	shortestBlock = 100 * time.Microsecond
	// A turn without a seat costs a few microseconds more, and a block that the watchdog
	// must find costs a seat for milliseconds. So a block is remembered for this many turns.
	rememberFor = 128
	// watchFor is how many turns are checked closely after one that may have blocked.
	watchFor = 4
)

// usualLength returns how long the loop's tick may take without being looked into. A loop that
// blocks a little on every tick would never seem unusual, so some ticks are looked into anyway.
func (l *Loop) usualLength() time.Duration {
	const sampled = 16 // one tick in so many
	if l.samples < 2 || l.cost > float32(shortestBlock/2) && rand.N(sampled) == 0 {
		return 0
	}
	return time.Duration(l.cost) + shortestBlock
}

// A worker's span runs from batch to batch until it rests, as beginning one takes system calls.
func (w *worker) beginSpan() {
	if threads := w.fleet.threads; threads != nil && !w.inSpan {
		w.inSpan, w.spanBegan = true, w.now
		threads.Begin(&w.span, w.closely)
	}
}

func (w *worker) endSpan() {
	if w.inSpan {
		w.inSpan = false
		w.span.End(w.now - w.spanBegan)
	}
}

// findBlocking ends the worker's batch with a look at how a long turn spent its time.
func (w *worker) findBlocking(t *turn) {
	switch f := w.fleet; {
	case f.threads != nil:
		wait := f.threads.Waited(&w.span, w.now-w.spanBegan)
		w.inSpan = false
		if wait.Starved > overdue {
			f.doubt.starved(wait.Starved, w.now)
		}
		if wait.Length < shortestBlock/2 {
			return
		}
		t.blocks = perhaps
		found := w.cursor.Load() == seized && t.took < f.cfg.SlowTick // by the watchdog
		if (wait.Certain || found) && f.doubt.allows(wait, w.now) {
			t.blocked = min(wait.Length, t.took)
		} else {
			f.doubt.until.Store(int64(w.now + waryFor))
		}
		if wait.Certain && (w.alone || wait.Length > overdue) || w.cursor.Load() == seized {
			t.blocks = yes
		}
		if wait.KeptThread && wait.Length > overdue && t.late > overdue && (w.alone || t.blocks == yes) {
			f.alertRuntime()
		}
	case f.timeKind == timekind.Bubbled:
		t.blocked, t.blocks = t.took, yes
	case f.timeKind == timekind.Actual && t.took > overdue: // there is no telling, so it counts as both
		t.blocks = yes
	}
}

// doubt keeps time that the system has taken from counting as blocked.
type doubt struct {
	// until is when spans may stop being checked closely, which costs a system call each.
	until atomic.Int64
	// starvedUntil is put off by starvedFor times each wait for a CPU. So it passes the time
	// now by far only if those waits are over a part in starvedFor of the time.
	starvedUntil atomic.Int64
}

const starvedFor, mostStarved = 8, 2 * time.Second

func (d *doubt) starved(wait, now time.Duration) {
	d.until.Store(int64(now + waryFor))
	d.starvedUntil.Store(int64(min(max(time.Duration(d.starvedUntil.Load()), now)+starvedFor*wait, now+mostStarved)))
}

// allows reports whether a wait may be believed. A starved goroutine is also preempted by Go, and then leaves its thread as if it had blocked.
func (d *doubt) allows(wait oncpu.Wait, now time.Duration) bool {
	return time.Duration(d.starvedUntil.Load()) < now+mostStarved/8 || wait.KeptThread && !wait.Preempted
}

// remember decides how the loop's next turns are to be taken.
func (l *Loop) remember(t *turn) {
	switch {
	case t.blocks == yes || t.blocks == perhaps && l.apartFor > 1:
		l.apartFor, l.watchFor = rememberFor, 0
	case t.blocks == perhaps:
		l.apartFor, l.watchFor = 0, watchFor
	case l.apartFor > 0:
		l.apartFor--
	case l.watchFor > 0:
		l.watchFor--
	}
	if t.slow {
		l.apartFor = max(l.apartFor, 1)
	}
	if x := l.extras.Load(); x != nil {
		x.slow, x.inSlowTick = t.slow, false
	}
}

// alertRuntime has Go look out for system calls. Go frees the processor of a call that it sees
// twice, but looks only every 10 ms unless it has lately freed one. So a run of 5 ms calls
// could keep every processor for good. One long call ends that.
func (f *Fleet) alertRuntime() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.crew.alerting {
		return
	}
	f.crew.alerting = true
	f.goroutines++
	go func() {
		nap.InSystemCall(25 * time.Millisecond)
		f.mu.Lock()
		defer f.mu.Unlock()
		f.crew.alerting = false
		f.leave()
	}()
}
