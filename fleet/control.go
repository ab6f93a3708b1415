package fleet

import (
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/fleet/internal/owner"
)

// Pause stops the loop's ticks and its game time, once a tick in progress has run. A
// paused loop costs nothing, but keeps its share of the load.
func (l *Loop) Pause() { l.control(l.clock.Pause) }

// Resume ends a pause. The pause counts as a whole number of intervals, so the
// loop keeps its phase, and loops resumed together stay spread.
func (l *Loop) Resume() { l.control(l.clock.Resume) }

// SetTickRate changes the rate from the loop's next tick. Game time goes on from
// where it is. A lower rate does not make a sleep last longer: it ends at an earlier Index instead.
func (l *Loop) SetTickRate(rate takt.Rate) error {
	if err := checkRate(rate); err != nil {
		return err
	}
	l.control(func(now time.Duration) { l.clock.SetRate(now, rate) })
	return nil
}

// SleepUntil skips the ticks before the one with this Index. The loop costs nothing
// meanwhile, and gives up its share of the load, apart from its [LoopConfig.Reserve].
// Game time runs on: the next tick has the Index and Time that it would have had, and
// the skipped ones count as simulated. [Loop.Post] and [Loop.Call] still run at once,
// and do not wake the loop.
//
// The index is counted at the rate of the latest tick. If the rate has fallen since, the sleep
// lasts no longer for that, and ends at an earlier Index. An index of math.MaxInt64 sleeps
// until [Loop.Wake], and one that is not beyond the next tick acts as Wake. The latest call wins.
func (l *Loop) SleepUntil(index int64) {
	l.control(func(now time.Duration) { l.clock.SleepUntil(now, index) })
}

// Wake ends a sleep. The loop's next tick is the next to fall due, so it comes within
// one interval. Wake does not end a pause, and does nothing to a loop that is awake.
//
// To be sure that a tick does not go back to sleep before it has seen the reason to
// wake, call Wake in the posted function that changes the match's state.
func (l *Loop) Wake() { l.SleepUntil(0) }

// control takes the lock, and changes the clock of a loop that has not stopped.
func (l *Loop) control(change func(now time.Duration)) {
	now := l.lock()
	defer l.unlock()
	if l.stopped() {
		return
	}
	l.recall()
	change(now)
	owner.NoteChange(l)
	l.reschedule(now)
	l.fleet.pool.Rouse()
}
