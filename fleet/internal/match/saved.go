package match

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/saved"
)

// Saved is a match's time as it is stored. Its fields are pointers so that a missing one can be told from a zero.
type Saved struct {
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
	Clock      *int64    `json:"clock_ns,string"`    // when it was saved, on the clock of its readings
	Wall       *int64    `json:"wall_ns,string"`     // and in Unix time, or on the simulated clock
}

// Furthest is the highest index and game time that a match can start from. It leaves 146 years to run.
const Furthest = 1 << 62

func header() saved.Header { return saved.Header{Format: "takt-match", Version: 1} }

// Save returns the match's time as it stands. The wall time is what two fleets have in common, in nanoseconds.
func (c *Clock) Save(now time.Duration, wall int64, cost time.Duration) *Saved {
	c.skipSlept(now)
	return &Saved{
		Header:     header(),
		Tick:       new(c.last.Index),
		Time:       new(int64(c.last.Time)),
		Rate:       c.rate,
		RateTick:   new(c.origin.Index),
		RateTime:   new(int64(c.origin.Time)),
		Since:      new(int64(c.until(now) - c.delay - c.last.Time)),
		Paused:     new(c.paused),
		SleepUntil: new(c.wakeIndex),
		Cost:       new(int64(cost)),
		Clock:      new(int64(now + c.readings.shift)),
		Wall:       &wall,
	}
}

// Suspend marks a match that is stopping only to go on in another fleet. Its readings run on, so its clients see a stall and not an end.
func (c *Clock) Suspend() { c.suspended = true }

// Load reads the JSON of a [Saved], or says what is wrong with it.
func Load(text []byte) (*Saved, error) {
	const longest = 64 << 10
	if len(text) > longest {
		return nil, fmt.Errorf("it has %d bytes; want at most %d", len(text), longest)
	}
	s := new(Saved)
	if err := saved.Load(text, header(), s); err != nil {
		return nil, err
	}
	return s, s.check()
}

func (s *Saved) check() error {
	switch {
	case s.Rate.Interval() == 0:
		return errors.New("rate is missing or out of range")
	case s.Paused == nil:
		return errors.New("paused is missing")
	}
	err := cmp.Or(
		saved.Within("tick", s.Tick, 0, Furthest),
		saved.Within("time_ns", s.Time, 0, Furthest),
		saved.Within("rate_tick", s.RateTick, 0, *cmp.Or(s.Tick, new(int64))),
		saved.Within("rate_time_ns", s.RateTime, 0, Furthest),
		saved.Within("since_ns", s.Since, 0, math.MaxInt64),
		saved.Within("sleep_until", s.SleepUntil, 0, math.MaxInt64),
		saved.Within("cost_ns", s.Cost, 0, math.MaxInt64),
		saved.Within("clock_ns", s.Clock, 0, Furthest),
		saved.Within("wall_ns", s.Wall, math.MinInt64, math.MaxInt64),
	)
	if err == nil && int64(s.Rate.Duration(*s.Tick-*s.RateTick)) != *s.Time-*s.RateTime {
		return errors.New("its tick, time and rate do not agree")
	}
	return err
}

// StillIdle reports whether two saved times lie within one pause or one sleep. The match would then resume from either in the same way.
func StillIdle(earlier, later []byte) bool {
	a, errA := Load(earlier)
	b, errB := Load(later)
	if errA != nil || errB != nil || a.Rate != b.Rate || *a.RateTick != *b.RateTick || *a.Paused != *b.Paused || *a.SleepUntil != *b.SleepUntil {
		return false
	}
	if *a.Paused {
		return *a.Tick == *b.Tick
	}
	// The ticks between the two were slept through, unless a pause or a drop has held the game back.
	lostTime := time.Duration((*b.Clock - *a.Clock) - (*b.Time + *b.Since - *a.Time - *a.Since))
	return *a.SleepUntil != 0 && lostTime == 0
}

// Restore returns a clock that goes on from the saved one, as after a stall that has lasted
// since. The ticks of that stall which the backlog has no room for are dropped at once.
func (s *Saved) Restore(now time.Duration, wall int64, maxBacklog time.Duration) Clock {
	const longest = 24 * time.Hour // a wall clock may be wrong by any amount
	var away time.Duration
	if wall > *s.Wall {
		away = time.Duration(min(uint64(wall-*s.Wall), uint64(longest))) // unsigned, since the difference may overflow
	}
	since := min(time.Duration(*s.Since), longest)

	c := New(s.Rate, takt.Tick{}, maxBacklog)
	c.origin = mark{Index: *s.RateTick, Time: time.Duration(*s.RateTime)}
	c.moveTo(*s.Tick)
	c.opening = markOf(c.last)
	c.readings.shift = time.Duration(*s.Clock) + away - now
	if *s.SleepUntil > c.last.Index {
		c.wakeIndex = *s.SleepUntil
	}
	if *s.Paused {
		c.Start(now - since)
		c.Pause(now)
		return c
	}
	c.Start(now - since - away)
	if c.Due() <= now {
		c.Next(now, 0)
	}
	return c
}
