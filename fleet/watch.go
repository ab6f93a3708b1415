package fleet

import (
	"fmt"
	"iter"
	"time"

	"github.com/takt/takt/fleet/internal/match"
	"github.com/takt/takt/fleet/internal/schedule"
	"github.com/takt/takt/fleet/internal/workers"
)

// This file finds the loops that are slow, costly or hung: after each turn, and for the watchdog during a long one.

// conduct is what the fleet remembers of a loop in order to report it as Slow or Costly.
type conduct struct {
	// overrun is how far its latest ticks have exceeded their intervals, in all. A loop can fall ever further behind with no single slow tick.
	overrun time.Duration
	// Until losingUntil, the loop counts as having lately dropped ticks in the costly lane.
	losingUntil time.Duration
	// Each kind of incident is not repeated before its time.
	slowAgain, costlyAgain time.Duration
}

// slowness is how far a turn has come towards being reported as slow.
type slowness uint8

const (
	unnoticed slowness = iota
	counted            // but there have been too many reports of late
	reported
)

// noteDrop records that the loop has dropped ticks. The tick that follows a drop is often a short one, and an
// incident that named it would explain nothing. So the incident waits for the loop's next costly tick.
func (c *conduct) noteDrop(lane schedule.Lane, now time.Duration) {
	if lane == schedule.Costly {
		c.losingUntil = now + repeatAfter
	}
}

// judge looks for an incident in a turn that has ended.
func (l *Loop) judge(job *workers.Job[turn], now time.Duration) {
	f, t, c := l.fleet, &job.Task, &l.conduct
	length := job.Took
	if t.lane != schedule.Mail {
		length += c.overrun
		c.overrun = min(max(length-t.tick.Delta, 0), f.cfg.SlowTick)
	}
	if length > f.cfg.SlowTick && t.slow == unnoticed && l.countSlow(t, now) {
		f.incidents.offer(f.slowIncident(t, length), nil, now)
	}
	if t.lane == schedule.Costly && now < c.losingUntil && now >= c.costlyAgain && f.schedule.CrowdedOut(job.CPU) {
		c.losingUntil, c.costlyAgain = 0, now+repeatAfter
		f.incidents.counts[Costly]++
		err := fmt.Errorf("fleet: a tick took %v, and there is not time for all, so cheaper ticks go first", job.Took.Round(time.Microsecond))
		f.incidents.offer(t.incident(Costly, err, job.Took), nil, now)
	}
}

// countSlow counts a slow turn as an incident, unless the loop has lately had one.
func (l *Loop) countSlow(t *turn, now time.Duration) bool {
	if now < l.conduct.slowAgain {
		return false
	}
	t.slow, l.conduct.slowAgain = counted, now+repeatAfter
	l.fleet.incidents.counts[Slow]++
	return true
}

func (f *Fleet) slowIncident(t *turn, took time.Duration) Incident {
	err := fmt.Errorf("fleet: %s has taken %v; SlowTick is %v", t.what(), took.Round(time.Microsecond), f.cfg.SlowTick)
	return t.incident(Slow, err, took)
}

// Watch reports the turns that are slow and still running.
func (f source) Watch(now time.Duration) (next time.Duration) {
	next = workers.Never
	var oldest *workers.Job[turn]
	for job := range f.pool.Running() {
		if job.Task.loop == nil {
			continue
		}
		next = min(next, f.watchTurn(job, now))
		if oldest == nil || job.Began < oldest.Began {
			oldest = job
		}
	}
	if oldest != nil && f.pool.Saturated() && f.NextAt(now) <= now {
		f.reportSaturation(oldest, now)
	}
	return next
}

// watchTurn returns when the turn next needs a look. One that cannot be reported yet is reported later, if it is still stuck.
func (f *Fleet) watchTurn(job *workers.Job[turn], now time.Duration) time.Duration {
	t, l := &job.Task, job.Task.loop
	if t.slow == unnoticed {
		if slowAt := job.Began + f.cfg.SlowTick + 1; now < slowAt || !l.countSlow(t, now) {
			return max(slowAt, l.conduct.slowAgain)
		}
	}
	if t.slow == counted {
		if now < f.incidents.nextAllowed() {
			return f.incidents.nextAllowed()
		}
		f.incidents.offer(f.slowIncident(t, now-job.Began), job, now)
		t.slow = reported
	}
	return workers.Never
}

func (f *Fleet) reportSaturation(oldest *workers.Job[turn], now time.Duration) {
	log := &f.incidents
	if now < log.saturatedAgain {
		return
	}
	err := fmt.Errorf("fleet: %d loops are blocked, so ticks are waiting; MaxBlocked is %d", f.pool.Detached(), f.cfg.MaxBlocked)
	if log.offer(oldest.Task.incident(Saturated, err, now-oldest.Began), oldest, now) {
		log.saturatedAgain = now + repeatAfter
		log.counts[Saturated]++
	}
}

// turnSoFar returns how long the loop has been in a turn, or zero if it is in none.
func (l *Loop) turnSoFar(now time.Duration) time.Duration {
	if l.job == nil || !l.job.Running() {
		return 0
	}
	return max(now-l.job.Began, 0)
}

func (l *Loop) hungFor(now time.Duration) time.Duration {
	if length := l.turnSoFar(now); length > schedule.HungAfter {
		return length
	}
	return 0
}

// behind returns how long the loop's next tick has been waiting, if that is long.
// A loop that gets no turn shows in no other figure, since only a turn counts ticks as late or dropped.
func (l *Loop) behind(now time.Duration) time.Duration {
	if waited := now - min(l.clock.Due(), now); waited > schedule.HungAfter && match.IsLate(waited, l.clock.Interval()) {
		return waited
	}
	return 0
}

func (f *Fleet) hung() iter.Seq[*Loop] { return f.inTurnForOver(schedule.HungAfter) }

func (f *Fleet) inTurnForOver(length time.Duration) iter.Seq[*Loop] {
	return func(yield func(*Loop) bool) {
		for job := range f.pool.Running() {
			if l := job.Task.loop; l != nil && f.mu.Now()-job.Began > length {
				l.commitTurn()
				if !yield(l) {
					return
				}
			}
		}
	}
}
