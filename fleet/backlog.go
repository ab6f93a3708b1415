package fleet

import "time"

// A backlog is for making up a stall. One that is not shrinking only makes every tick late,
// so it is dropped, and the loop keeps none until it has gone a while without a drop.

// lag says what is being done about a loop's backlog.
type lag uint8

const (
	punctual lag = iota
	watched      // it is an interval or more behind
	shedding
	kept // by the loop's own MaxBacklog
)

const standingAfter = time.Second

// moment is a time on the fleet's clock, in 32 bits. Differences of up to 49 days come out right.
type moment uint32

func momentOf(now time.Duration) moment { return moment(now / time.Millisecond) }

func (m moment) ago(now time.Duration) time.Duration {
	return time.Duration(max(int32(momentOf(now)-m), 0)) * time.Millisecond
}

// followBacklog takes in the lateness of a tick, before which so many were dropped.
func (l *Loop) followBacklog(now, late time.Duration, dropped int64) {
	peak := time.Duration(l.lagPeak) - time.Duration(dropped)*l.interval // a drop is no progress
	switch standing := l.lagSince.ago(now) >= standingAfter; {
	case l.lag == kept:
	case l.lag == shedding && dropped > 0:
		l.lagSince = momentOf(now)
	case l.lag == shedding && !standing:
	case late < l.interval:
		l.lag = punctual
	case l.lag != watched || late <= peak-l.interval:
		l.lag, l.lagSince, l.lagPeak = watched, momentOf(now), float32(late)
	case standing:
		l.lag, l.lagSince = shedding, momentOf(now)
	default:
		l.lagPeak = float32(max(peak, late))
	}
}
