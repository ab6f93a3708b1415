package fleet

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/saved"
	"github.com/takt/takt/internal/sys/timekind"
)

// ErrSuspended is the reason of a loop that [Loop.Suspend] has stopped.
var ErrSuspended = errors.New("fleet: suspended")

// Suspend stops the loop between two ticks, and returns its time as versioned JSON, for
// [LoopConfig.Resume] in this fleet or another. Functions that have been posted run first, and later ones
// are refused. Then OnStop is called with [ErrSuspended], and the match's state is free to save.
//
// If ctx ends before the loop has stopped, it goes on as it was, and there is no state. If ctx
// ends during OnStop, the state is returned with an error that wraps [ErrUnfinished].
// A tick or function that suspended its own loop would wait for itself.
func (l *Loop) Suspend(ctx context.Context) (json.RawMessage, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	var state *savedLoop
	wall := l.fleet.wallTime()
	l.control(func(now time.Duration) { // an idle loop needs no worker
		if l.place != claimed && l.extra().mailbox.letters.Len() == 0 {
			state = l.suspend(now, wall)
		}
	})
	if state == nil {
		err := l.call(ctx, letter{last: true, run: func() {
			wall := l.fleet.wallTime()
			l.control(func(now time.Duration) { state = l.suspend(now, wall) })
		}})
		if errors.Is(err, ErrUnfinished) { // it has begun, and does not block
			<-l.Done()
		} else if err != nil {
			return nil, err
		}
	}
	if state == nil {
		return nil, l.stoppedError(l.Err())
	}

	text, err := json.Marshal(state)
	select {
	case <-l.Done():
	case <-ctx.Done():
		if !isClosed(l.Done()) {
			err = fmt.Errorf("%w: %w", ErrUnfinished, ctx.Err())
		}
	}
	return text, err
}

// wallTime is what two fleets have in common, in nanoseconds. In a simulation that is the simulated clock.
func (f *Fleet) wallTime() int64 {
	if f.timeKind == timekind.Simulated {
		return int64(f.cfg.Clock.Now())
	}
	return time.Now().UnixNano()
}

func savedHeader() saved.Header { return saved.Header{Format: "takt-match", Version: 1} }

type savedLoop struct {
	saved.Header
	Tick       *int64    `json:"tick"`    // the latest
	Time       *int64    `json:"time_ns"` // its game time
	Rate       takt.Rate `json:"rate"`
	RateTick   *int64    `json:"rate_tick"` // the tick from which game time is counted at that rate
	RateTime   *int64    `json:"rate_time_ns"`
	Since      *int64    `json:"since_ns"` // how long ago the latest tick fell due
	Paused     *bool     `json:"paused"`
	SleepUntil *int64    `json:"sleep_until,string"` // a tick, or 0; a string, since JavaScript would round the largest
	Cost       *int64    `json:"cost_ns"`            // the mean of its ticks
	Clock      *int64    `json:"clock_ns,string"`    // when it was suspended, on the clock of its Reading
	Wall       *int64    `json:"wall_ns,string"`     // and in Unix time, or on the simulated clock
}

// suspend needs both the loop's lock and the fleet's.
func (l *Loop) suspend(now time.Duration, wall int64) *savedLoop {
	l.markStopped(ErrSuspended)
	x, until := l.extra(), now
	x.suspended = true
	if l.paused {
		until = x.pausedAt
	}
	since, last := l.glider().SinceLastTick(until), l.glider().LastTick()
	if x.slower != 0 { // time at the old rate would come as a burst at the new one
		since = min(since, l.interval)
	}
	rateTick, rateTime := l.glider().Origin()
	var sleepUntil int64
	if l.asleep {
		sleepUntil = x.sleepUntil
	}
	return &savedLoop{
		Header: savedHeader(), Tick: &last.Index, Time: new(int64(last.Time)),
		Rate: takt.Rate(l.glider().NextRate()), RateTick: &rateTick, RateTime: new(int64(rateTime)),
		Since: new(int64(since)), Paused: new(l.paused), SleepUntil: &sleepUntil, Cost: new(int64(min(l.cost, float32(time.Hour)))),
		Clock: new(int64(now + x.clockShift)), Wall: &wall,
	}
}

const badResume = "fleet: Resume is not a state from Suspend"

// resuming returns c as its Resume changes it, and that state. The state is nil if there is none.
func (c LoopConfig) resuming() (LoopConfig, *savedLoop, error) {
	if c.Resume == nil {
		return c, nil, nil
	}
	if c.SavedTick != (takt.Tick{}) {
		return c, nil, errors.New("fleet: Resume and SavedTick are both set; want only one")
	}
	s := new(savedLoop)
	if err := s.load(c.Resume); err != nil {
		return c, nil, fmt.Errorf("%s: %w", badResume, err)
	}
	c.TickRate, c.SavedTick = s.Rate, takt.Tick{Index: *s.Tick, Time: time.Duration(*s.Time)}
	c.Cost = cmp.Or(time.Duration(*s.Cost), c.Cost)
	return c, s, nil
}

func (s *savedLoop) load(text []byte) error {
	const longest = 64 << 10
	if len(text) > longest {
		return fmt.Errorf("it has %d bytes; want at most %d", len(text), longest)
	}
	if err := saved.Load(text, savedHeader(), s); err != nil {
		return err
	}
	switch {
	case s.Rate.Interval() == 0:
		return errors.New("rate is missing or out of range")
	case s.Paused == nil:
		return errors.New("paused is missing")
	}
	return cmp.Or(
		saved.Within("tick", s.Tick, 0, math.MaxInt64),
		saved.Within("time_ns", s.Time, 0, math.MaxInt64),
		saved.Within("rate_tick", s.RateTick, 0, *cmp.Or(s.Tick, new(int64))),
		saved.Within("rate_time_ns", s.RateTime, 0, math.MaxInt64),
		saved.Within("since_ns", s.Since, 0, math.MaxInt64),
		saved.Within("sleep_until", s.SleepUntil, 0, math.MaxInt64),
		saved.Within("cost_ns", s.Cost, 0, math.MaxInt64),
		saved.Within("clock_ns", s.Clock, 0, 1<<62),
		saved.Within("wall_ns", s.Wall, math.MinInt64, math.MaxInt64),
	)
}

// resume starts a new loop's time from a saved one, as after a stall. The fleet's lock is held.
func (f *Fleet) resume(l *Loop, s *savedLoop, wall int64) {
	const longest = 24 * time.Hour // a wall clock may be wrong by any amount
	now, x := f.now(), l.extra()
	away := min(max(time.Unix(0, wall).Sub(time.Unix(0, *s.Wall)), 0), longest)
	x.clockShift = time.Duration(*s.Clock) + away - now

	since := min(time.Duration(*s.Since), longest)
	if !*s.Paused {
		since += away
	}
	if x.everyFrame { // such a policy makes up nothing
		since = min(since, l.interval)
	}
	l.stepper.Advance(now - since)
	if !x.everyFrame {
		f.books.dropped += l.glider().DropBeyondBacklog(now)
	}

	if *s.Paused {
		l.paused, x.pausedAt = true, now
		f.books.paused++
	}
	if *s.SleepUntil-1 > *s.Tick {
		l.asleep, x.sleepUntil = true, *s.SleepUntil
		f.books.countSleep(true)
	}
}
