package takt

import "time"

// speedLimit rations ticks while the game is behind. It earns credit as a
// faster clock would earn ticks, and cannot save it up.
type speedLimit struct {
	speed    ratio
	credit   accumulator
	previous time.Duration // the length of the last frame
}

// allow returns how many of the wanted ticks may run, out of all that are due.
func (l *speedLimit) allow(wanted, due int64, elapsed, frame time.Duration, scale ratio, rate Rate) int64 {
	// A stall earns no more than an ordinary frame, or it would pay for its own burst.
	l.credit.add(min(elapsed, max(frame, l.previous)), l.faster(scale), rate)
	l.previous = elapsed

	count := min(wanted, l.credit.whole)
	l.credit.whole -= count
	if count > 0 && count >= due {
		l.credit = accumulator{}
	} else if l.credit.whole > 0 {
		l.credit = accumulator{whole: 1}
	}
	return count
}

// untilAllowed returns the real time from the last frame until a tick may run.
func (l *speedLimit) untilAllowed(justTicked bool, scale ratio, rate Rate) time.Duration {
	credit := l.credit
	if justTicked {
		credit = accumulator{} // spacing ticks evenly matters more than a leftover
	}
	return credit.untilTick(l.faster(scale), rate)
}

func (l *speedLimit) faster(scale ratio) ratio { return scale.times(l.speed) }
