package engine

import (
	"time"
)

// catchUpLimit applies Config.MaxCatchUp: after a hitch, the owed ticks are spread over later frames.
//
// It is a token bucket. Each frame earns credit for ticks as if the clock ran MaxCatchUp times as fast, and a tick
// runs only if there is credit for it. Unused credit is not saved up. The limit applies from a hitch until no tick
// is owed, so a healthy game never meets it.
//
// The hitch itself earns only as much as an ordinary frame, or its credit would pay for all the missed ticks at
// once. But long frames that keep coming earn in full, or a game with uneven frames would fall further and further
// behind. A stall, which is over longestSmoothed and over maxMissed frames, never earns in full.
type catchUpLimit struct {
	speed    Scale
	credit   accumulator
	previous time.Duration // the length of the last frame

	behind bool // a hitch has happened, and ticks have been owed ever since
	// spacing stays set after behind has cleared, while a loop that wakes for each tick is still making up time.
	spacing bool
	owing   bool  // the last frame left ticks owed
	excused int64 // ticks that may be owed without a hitch: those due when the owing began, and those of chosen waits

	// The recent long frames. They are forgotten once no tick has been owed for forgetAfter.
	longest  time.Duration
	repeats  int
	caughtUp time.Duration // for how long no tick has been owed
}

const (
	forgetAfter = 250 * time.Millisecond
	// repeatsToTrust is how many long frames in a run are treated as hitches. Later ones earn credit in full.
	repeatsToTrust = 2
	// mostNoise is what ±3 ms of noise in the stamps can add to a frame.
	mostNoise = 6 * time.Millisecond
)

// holdsTicksBack reports whether ticks are owed that MaxCatchUp lets run only one by one.
func (s *Stepper) holdsTicksBack() bool {
	return s.catchUp != nil && s.catchUp.behind && s.due.whole > 0
}

// spacesTicks reports whether MaxCatchUp may delay the next tick.
func (s *Stepper) spacesTicks() bool {
	return s.catchUp != nil && (s.catchUp.spacing || s.holdsTicksBack())
}

// watchForHitch decides whether the limit applies after a frame of this length. A hitch is over 1.5 times both an
// ordinary frame and a tick. Except on a server, it must also be too long by more than mostNoise.
func (s *Stepper) watchForHitch(length, ordinary time.Duration) {
	l, game := s.catchUp, s.scale.Apply(length)
	noise := ordinary / 2
	if s.controls.pacing != PaceServer {
		noise = max(noise, mostNoise)
	}
	// A frame that is worth about one tick leaves nothing to catch up.
	hitch := length-ordinary > noise && game-s.step > s.step/2

	l.behind = l.behind && l.owing || hitch

	late := length > l.speed.Apply(ordinary) && game > l.speed.Apply(s.step)
	gaining := l.spacing && s.justTicked && game < s.step
	l.spacing = l.behind || late || gaining
}

// earnCredit adds the credit of a frame. Call it before the frame's time is accumulated.
func (s *Stepper) earnCredit(c *Conditions, f *Frame, elapsed time.Duration) {
	l, earning := s.catchUp, elapsed
	if elapsed > l.previous && elapsed >= s.interval {
		earning = min(elapsed, max(s.frameRate.Duration(1), c.Interval, c.Waited, l.previous))
	}
	l.owing = l.owing && s.due.whole > 0 // a Reset forgives them
	if l.owing && !l.behind {
		l.excused += s.tickRate.Ticks(s.scale.Apply(c.Waited))
	}
	s.watchForHitch(min(elapsed, f.Delta), earning) // what a host's filter adds is no hitch
	if earning < elapsed {
		earning = s.earningOfLongFrame(elapsed, earning)
	}
	l.credit.add(l.credit.scaled(earning, l.faster(s.scale)), s.tickRate)
	l.previous = elapsed
}

// earningOfLongFrame returns how much of a frame earns credit, if it is longer than ordinary.
func (s *Stepper) earningOfLongFrame(elapsed, ordinary time.Duration) time.Duration {
	l := s.catchUp
	// A frame that comes when NextTick said it should is a wait for that tick, not a stall.
	awaited := false
	if s.scale < unit || ordinary < s.step { // or an ordinary frame earns a tick anyway
		promised := s.untilTick(s.scale)
		awaited = elapsed >= promised && elapsed-promised <= promised/1000
	}
	keepsPace := elapsed <= l.speed.Apply(ordinary)
	stall := elapsed > max(longestSmoothed, maxMissed*s.interval)
	switch {
	case awaited:
		return max(ordinary, l.credit.untilTick(l.faster(s.scale), s.tickRate))
	case keepsPace || stall:
		return ordinary
	}
	earning := ordinary
	// With the backlog half full, waiting for a third long frame could drop ticks.
	owed := s.due.whole + s.tickRate.Ticks(s.scale.Apply(elapsed))
	if l.repeats == repeatsToTrust || owed > int64(s.backlog.ticks)/2 {
		earning = max(ordinary, min(elapsed, l.longest))
	}
	l.longest, l.repeats, l.caughtUp = max(l.longest, elapsed), min(l.repeats+1, repeatsToTrust), 0
	return earning
}

// allowTicks returns how many of the wanted ticks there is credit for, and spends the credit. due counts all the
// ticks that are due, which under Queue is more than are wanted.
func (s *Stepper) allowTicks(wanted, due int64) int64 {
	l := s.catchUp
	// Queue owes ticks after any frame that is worth several. The game is behind only if the owed ticks mount up.
	if !l.owing {
		l.excused = due
	} else if due > l.excused+1 {
		l.behind = true
	}
	count := wanted
	if l.behind {
		count = min(wanted, l.credit.whole)
	}
	l.credit.whole = max(l.credit.whole-count, 0)
	if count > 0 && count >= due {
		l.credit = accumulator{}
	} else if l.credit.whole > 0 {
		l.credit = accumulator{whole: 1}
	}

	l.owing = count < due
	if l.owing {
		l.caughtUp = 0
		return count
	}
	l.caughtUp += min(l.previous, forgetAfter, s.interval) // frames that are all long are no sign that long frames have stopped
	if l.caughtUp > forgetAfter {
		l.longest, l.repeats, l.caughtUp = 0, 0, 0
	}
	return count
}

// untilAllowed returns the real time from the last frame until a tick may run.
func (l *catchUpLimit) untilAllowed(justTicked bool, scale Scale, rate Rate) time.Duration {
	credit := l.credit
	if justTicked {
		credit = accumulator{} // ignoring what is left over spaces the ticks evenly
	}
	return credit.untilTick(l.faster(scale), rate)
}

func (l *catchUpLimit) faster(scale Scale) Scale {
	if scale == unit {
		return l.speed
	}
	return scale.times(l.speed)
}
