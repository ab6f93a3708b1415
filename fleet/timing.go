package fleet

import (
	"time"

	"github.com/takt/takt/internal/sys/timekind"
)

// The clock is read once a turn: the end of one is the start of the next. That would still
// be a tenth of a tiny tick, so in most batches several of those share one reading.
const (
	tinyCost      = 2 * time.Microsecond
	timedTogether = 8
	timedBatches  = 8 // in one of so many, every turn is timed
)

// time reads the clock after some turns, and reports whether they took unusually long.
func (w *worker) time(turns []turn) (unusual bool) {
	began, t := w.now, &turns[len(turns)-1]
	w.now = w.readClock()
	t.took = w.now - began
	if t.took > min(t.delta, w.fleet.cfg.SlowTick) || t.loop.overrun > 0 {
		if len(turns) == 1 || w.cursor.Load() == seized {
			w.judge(t)
		}
	}
	if losing := t.gaveWay && (t.dropped > 0 || t.late > standingAfter); losing || t.took > tinyCost && t.loop.awaitsCostlyTick() {
		w.noteCostly(t, losing)
	}
	if t.took <= t.usual || t.took < shortestBlock || w.fleet.timeKind == timekind.Simulated {
		return false
	}
	w.findBlocking(t)
	t.tiny = false
	if len(turns) > 1 && w.cursor.Load() != seized {
		share(turns, len(turns)-1-w.current+int(w.lingered.Load())-1)
	}
	return true
}

// share gives the time of turns that were timed together to the one that the watchdog has seen. Failing that it
// splits it, which raises their costs. So each is timed by itself from now on, and the one to blame is known the next time.
func share(turns []turn, seen int) {
	last, count := turns[len(turns)-1], time.Duration(len(turns))
	if seen >= 0 && seen < len(turns) && last.took > overdue {
		turns[len(turns)-1].took, turns[len(turns)-1].blocked, turns[len(turns)-1].blocks = 0, 0, no
		t := &turns[seen]
		t.took, t.blocked, t.blocks, t.tiny = last.took, last.blocked, last.blocks, false
		return
	}
	for i := range turns {
		t := &turns[i]
		t.blocks = no
		t.took, t.blocked, t.tiny = last.took/count, last.blocked/count, false
	}
}

// judge sums how far consecutive ticks exceed their Delta, and reports when that and
// this turn together pass SlowTick.
func (w *worker) judge(t *turn) {
	l, limit, took := t.loop, w.fleet.cfg.SlowTick, t.took
	if !t.mail {
		took += time.Duration(l.overrun)
		l.overrun = float32(min(max(took-t.delta, 0), limit))
	}
	t.slow = took > limit
	if t.slow && t.ran > 0 {
		w.fleet.noteSlow(t, took)
	}
}
