package netsync

import "math"

// arrivals follows the newest snapshot, and the line that the quickest ones lie on.
// Its times are in seconds.
type arrivals struct {
	hz, outage float64

	pace     pace
	newest   int64
	newestAt float64
	usualGap float64  // between snapshots
	strides  [2]int64 // the ticks between the latest ones; one may be long from a loss

	// A run of snapshots that do not follow from the newest, but do from each other.
	strangers               int
	stranger                int64
	strangerAt, strangersAt float64 // when the last came, and the first
}

// arrival is what a snapshot turned out to be.
type arrival uint8

const (
	advanced arrival = iota
	afterOutage
	ignored
	restarted
	clockJumped
)

const (
	// memory is how many seconds a quick snapshot is remembered for. A delay that
	// lasts longer is a new route or a pause. One that ends sooner may come again.
	memory = 2
	// mostOvertaken is how many seconds of ticks a snapshot may be overtaken by.
	mostOvertaken = 1
)

func (a *arrivals) started() bool { return a.pace.points.Len() > 0 }

// longestGap returns the longest wait for a snapshot that is not an outage.
func (a *arrivals) longestGap() float64 { return a.outage + 2*a.usualGap }

// stride returns the usual number of ticks from one snapshot to the next.
func (a *arrivals) stride() int64 { return max(min(a.strides[0], a.strides[1]), 1) }

func (a *arrivals) add(tick int64, at float64) arrival {
	kind := advanced
	switch gap := at - a.newestAt; {
	case tick < 0 || tick > maxTick:
		return ignored
	case !a.started():
	case !a.follows(tick, a.newest, gap):
		if !a.believeStranger(tick, at) {
			return ignored
		}
		kind, a.pace = restarted, a.pace.emptied()
	case tick <= a.newest:
		return ignored
	case gap < -memory:
		kind = clockJumped
		a.pace.points.Clear()
	default:
		at = max(at, a.newestAt)
		if gap > a.longestGap() {
			kind = afterOutage
		} else {
			a.strides = [2]int64{a.strides[1], tick - a.newest}
		}
		a.usualGap += (min(at-a.newestAt, 2*a.longestGap()) - a.usualGap) / 8
	}
	a.newest, a.newestAt, a.strangers = tick, at, 0
	a.pace.add(point{at, float64(tick) / a.hz}, 1/a.hz)
	return kind
}

// follows reports whether one server could send both ticks, so many seconds apart.
func (a *arrivals) follows(tick, earlier int64, seconds float64) bool {
	const slackTicks = 4 // for a slow rate
	ticks, perSecond := float64(tick-earlier), a.hz*max(a.pace.speed(), 1)
	return ticks >= -mostOvertaken*perSecond-slackTicks && ticks <= maxSpeedRatio*perSecond*(max(seconds, 0)+1)+slackTicks
}

// believeStranger reports whether enough have come, and not in one burst, to mean a restart.
func (a *arrivals) believeStranger(tick int64, at float64) bool {
	if a.strangers == 0 || !a.follows(tick, a.stranger, at-a.strangerAt) {
		a.strangers, a.strangersAt = 0, at
	} else if tick <= a.stranger {
		return false
	}
	a.strangers, a.stranger, a.strangerAt = a.strangers+1, tick, at
	return a.strangers >= quorum && at-a.strangersAt >= 2*burst.Seconds()
}

// quickest returns the game time that would be arriving at when, if snapshots were as quick
// as the quickest that came in a stretch of time. It is minus infinity if none came.
func (a *arrivals) quickest(from, to, when float64) float64 {
	game := math.Inf(-1)
	for i := a.pace.points.Len() - 1; i >= 0 && a.pace.points.At(i).real >= from; i-- {
		if p := *a.pace.points.At(i); p.real <= to {
			game = max(game, a.pace.at(p, when))
		}
	}
	return game
}
