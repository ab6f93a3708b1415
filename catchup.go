package takt

import (
	"time"

	"github.com/takt/takt/internal/quirk"
)

// speedLimit applies Config.MaxCatchUp. Each frame earns credit for ticks as a faster
// clock would, and a tick runs only if there is credit for it. Credit is not saved up.
//
// A stall earns only as much as an ordinary frame. Otherwise it would allow all the
// missed ticks at once. But long frames that keep coming must earn in full, or a game
// with uneven frames would fall further and further behind.
type speedLimit struct {
	speed    ratio
	credit   accumulator
	previous time.Duration // the length of the last frame

	// The long frames since the game was last level for forgetAfter.
	longest time.Duration
	repeats int
	level   time.Duration // for how long no tick has been owed
}

const (
	forgetAfter = 250 * time.Millisecond
	// repeatsToTrust is how many long frames count as separate hitches.
	repeatsToTrust = 2
)

// earnCredit adds the credit of a frame. Call it before the frame's time is accumulated.
func (s *Stepper) earnCredit(f *Frame, elapsed time.Duration) {
	l, earning := s.limit, elapsed
	if l == nil {
		return
	}
	if elapsed > l.previous && elapsed >= s.interval {
		earning = min(elapsed, max(s.frameRate.Duration(1), quirk.OfFrame(&f.Quirks).Waited, l.previous))
	}
	if earning < elapsed && !s.rules.Version1() {
		earning = s.earningOfLongFrame(elapsed, earning)
	}
	l.credit.add(l.credit.scaled(earning, l.faster(s.scale)), s.tickRate)
	l.previous = elapsed
}

// earningOfLongFrame returns how much of a frame earns credit, if it is longer than ordinary.
func (s *Stepper) earningOfLongFrame(elapsed, ordinary time.Duration) time.Duration {
	l := s.limit
	// A frame that comes when NextTick said it should is a wait for that tick, not a stall.
	awaited := false
	if s.scale < unit || ordinary < s.step { // or an ordinary frame earns a tick anyway
		promised := s.untilTick(s.scale)
		awaited = elapsed >= promised && elapsed-promised <= promised/1000
	}
	keepsPace := elapsed <= l.speed.apply(ordinary)
	stall := elapsed > max(longestSmoothed, maxMissed*s.interval)
	switch {
	case awaited:
		return max(ordinary, l.credit.untilTick(l.faster(s.scale), s.tickRate))
	case keepsPace || stall:
		return ordinary
	}
	earning := ordinary
	// With the backlog half full, waiting for a third long frame could drop ticks.
	owed := s.due.whole + s.tickRate.Ticks(s.scale.apply(elapsed))
	if l.repeats == repeatsToTrust || owed > int64(s.backlog.ticks)/2 {
		earning = max(ordinary, min(elapsed, l.longest))
	}
	l.longest, l.repeats, l.level = max(l.longest, elapsed), min(l.repeats+1, repeatsToTrust), 0
	return earning
}

// allow returns how many of the wanted ticks may run, out of all that are due.
func (l *speedLimit) allow(wanted, due int64) int64 {
	count := min(wanted, l.credit.whole)
	l.credit.whole -= count
	if count > 0 && count >= due {
		l.credit = accumulator{}
	} else if l.credit.whole > 0 {
		l.credit = accumulator{whole: 1}
	}

	if count < due {
		l.level = 0
	} else if l.level += min(l.previous, forgetAfter); l.level > forgetAfter {
		l.longest, l.repeats, l.level = 0, 0, 0
	}
	return count
}

// untilAllowed returns the real time from the last frame until a tick may run.
func (l *speedLimit) untilAllowed(justTicked bool, scale ratio, rate Rate) time.Duration {
	credit := l.credit
	if justTicked {
		credit = accumulator{} // ignoring what is left over spaces the ticks evenly
	}
	return credit.untilTick(l.faster(scale), rate)
}

func (l *speedLimit) faster(scale ratio) ratio {
	if scale == unit {
		return l.speed
	}
	return scale.times(l.speed)
}
