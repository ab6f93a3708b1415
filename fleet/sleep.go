package fleet

import "time"

// SleepUntil skips the ticks before the one with this Index. The loop costs nothing
// meanwhile, and gives up its share of the load, apart from its [LoopConfig.Reserve].
// Game time runs on: the next tick has the Index and Time that it would have had, and
// the skipped ones count as simulated. [Loop.Post] and [Loop.Call] still run at once,
// and do not wake the loop.
//
// An index of math.MaxInt64 sleeps until [Loop.Wake], and one that is not beyond the
// next tick acts as Wake. The latest call wins.
func (l *Loop) SleepUntil(index int64) {
	l.control(func(now time.Duration) {
		l.skipSlept(now)
		_, last := l.glider().Position()
		sleeps := index > last && index-last > 1
		if !sleeps && !l.asleep {
			return
		}
		if sleeps != l.asleep {
			l.fleet.books.countSleep(sleeps)
		}
		l.asleep, l.extra().sleepUntil = sleeps, index
		l.applyFasterRate(now)
		l.plan()
		l.fleet.reckon(l)
	})
}

// Wake ends a sleep. The loop's next tick is the next to fall due, so it comes within
// one interval. Wake does not end a pause, and does nothing to a loop that is awake.
//
// To be sure that a tick does not go back to sleep before it has seen the reason to
// wake, call Wake in the posted function that changes the match's state.
func (l *Loop) Wake() { l.SleepUntil(0) }

// endSleep wakes a loop that has been claimed for the tick that it slept until.
func (f *Fleet) endSleep(l *Loop) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.skipSlept(f.now())
	l.asleep = false
	l.plan()
	f.books.countSleep(false)
	f.reckon(l)
}

// skipSlept counts as run the ticks that a sleeping loop has skipped so far.
func (l *Loop) skipSlept(now time.Duration) {
	if l.asleep && !l.paused && !l.stopped {
		l.glider().Skip(l.extra().sleepUntil-1, now)
	}
}

// applyFasterRate stands in for the tick that would have applied a waiting rate.
func (l *Loop) applyFasterRate(now time.Duration) {
	if l.extra().slower != 0 && !l.paused {
		stamp := l.stamp()
		if now-stamp >= l.interval {
			stamp = l.fleet.newPhase(now, l.interval)
		}
		l.advancePaused(stamp)
	}
}
