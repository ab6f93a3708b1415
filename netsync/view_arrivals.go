package netsync

import "math"

// arrivals follows the newest snapshot, and the line that the quickest ones lie on.
// Its times are in seconds.
type arrivals struct {
	hz, outage float64

	pace     pace
	epoch    uint64
	newest   int64
	newestAt float64
	usualGap float64  // between snapshots
	strides  [2]int64 // the ticks between the latest ones; one may be long from a loss
	heardAt  float64  // when a snapshot was last believed, even a repeat from a paused server

	restart possibleRestart
}

// possibleRestart is a run of snapshots that do not follow from the newest, but do from each other.
type possibleRestart struct {
	count           int
	epoch           uint64
	lastTick        int64
	firstAt, lastAt float64
}

// arrival is what a snapshot turned out to be.
type arrival uint8

const (
	advanced arrival = iota
	afterOutage
	overtaken   // or repeated: of no use for timing, but its state is good
	disbelieved // absurd, of an older epoch, or too soon to be called a restart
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

func (a *arrivals) add(epoch uint64, tick int64, at float64) arrival {
	kind := a.classify(epoch, tick, at)
	if kind == disbelieved {
		return kind
	}
	a.epoch, a.heardAt = epoch, at
	switch kind {
	case overtaken, disbelieved:
		return kind
	case restarted:
		a.pace = a.pace.emptied()
	case clockJumped:
		a.pace.points.Clear()
	case advanced, afterOutage:
		if !a.started() {
			break
		}
		if kind == advanced {
			a.strides = [2]int64{a.strides[1], tick - a.newest}
		}
		at = max(at, a.newestAt)
		a.usualGap += (min(at-a.newestAt, 2*a.longestGap()) - a.usualGap) / 8
	}
	a.newest, a.newestAt, a.restart = tick, at, possibleRestart{}
	a.pace.add(point{at, float64(tick) / a.hz}, 1/a.hz)
	return kind
}

func (a *arrivals) classify(epoch uint64, tick int64, at float64) arrival {
	switch gap := at - a.newestAt; {
	case tick < 0 || tick > maxTick:
		return disbelieved
	case !a.started():
		return advanced
	case epoch > a.epoch && !a.goesOn(tick, gap):
		return restarted
	case epoch < a.epoch:
		// A replaced server may go on sending for a while, so it counts only when its successor has gone silent.
		if a.confirmsRestart(epoch, tick, at) && math.Abs(at-a.heardAt) > a.longestGap() {
			return restarted
		}
		return disbelieved
	case !a.follows(tick, a.newest, gap):
		if a.confirmsRestart(epoch, tick, at) {
			return restarted
		}
		return disbelieved
	case tick <= a.newest:
		return overtaken
	case gap < -memory:
		return clockJumped
	case gap > a.longestGap():
		return afterOutage
	}
	return advanced
}

// goesOn reports whether a new epoch's first snapshot continues the old epoch, as after a clean move of the match.
// The very next snapshot does. If some were lost, this one must be on time, because a server that
// went back and has passed the newest tick again is late by as much as it undid.
func (a *arrivals) goesOn(tick int64, gap float64) bool {
	ticks := tick - a.newest
	late := gap - float64(ticks)/a.hz/a.pace.speed()
	return ticks >= 0 && (ticks <= a.stride() || math.Abs(late) < leastStall)
}

// follows reports whether one server could send both ticks, so many seconds apart.
func (a *arrivals) follows(tick, earlier int64, seconds float64) bool {
	const slackTicks = 4 // for a slow rate
	ticks, perSecond := float64(tick-earlier), a.hz*max(a.pace.speed(), 1)
	return ticks >= -mostOvertaken*perSecond-slackTicks && ticks <= maxSpeedRatio*perSecond*(max(seconds, 0)+1)+slackTicks
}

// confirmsRestart adds a snapshot to the run, and reports whether enough have come, and not in one burst.
func (a *arrivals) confirmsRestart(epoch uint64, tick int64, at float64) bool {
	r := &a.restart
	if r.count == 0 || epoch != r.epoch || at < r.firstAt-memory || !a.follows(tick, r.lastTick, at-r.lastAt) {
		*r = possibleRestart{epoch: epoch, firstAt: at}
	} else if tick <= r.lastTick {
		return false
	}
	r.count, r.lastTick, r.lastAt = r.count+1, tick, at
	return r.count >= quorum && at-r.firstAt >= 2*burst.Seconds()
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
