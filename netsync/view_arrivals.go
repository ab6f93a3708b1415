package netsync

import "math"

// arrivals classifies each snapshot, and tracks the newest. Plotted as game time against arrival time, the quickest
// snapshots lie on a line, and all others are late by their distance from that line. Times are in seconds.
type arrivals struct {
	hz, outage float64

	pace     pace
	epoch    uint64
	newest   int64
	newestAt float64
	usualGap float64  // between snapshots
	strides  [2]int64 // the ticks between the latest ones; one may be long from a loss
	heardAt  float64  // when a snapshot was last accepted, even a repeat from a paused server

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
	overtaken // or repeated: of no use for timing, but its state is good
	rejected  // absurd, of an older epoch, or too soon to be called a restart
	restarted
	clockJumped
)

const (
	// memory is for how many seconds a quick snapshot defines the line. If snapshots stay later for longer than that,
	// the route has changed or the server has paused, and the line moves. A shorter delay is jitter, which may recur.
	memory = 2
	// A snapshot that is more than mostOvertaken seconds of ticks behind the newest is not a late one, and may be a
	// restart.
	mostOvertaken = 1
)

func (a *arrivals) started() bool { return a.pace.points.Len() > 0 }

// longestGap returns the longest wait for a snapshot that is not an outage.
func (a *arrivals) longestGap() float64 { return a.outage + 2*a.usualGap }

// stride returns the usual number of ticks from one snapshot to the next.
func (a *arrivals) stride() int64 { return max(min(a.strides[0], a.strides[1]), 1) }

func (a *arrivals) add(epoch uint64, tick int64, at float64) arrival {
	kind := a.classify(epoch, tick, at)
	if kind == rejected {
		return kind
	}
	a.epoch, a.heardAt = epoch, at
	switch kind {
	case overtaken, rejected:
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
		return rejected
	case !a.started():
		return advanced
	case epoch > a.epoch && !a.goesOn(tick, gap):
		return restarted
	case epoch < a.epoch:
		// A replaced server may go on sending for a while, so it counts only when its successor has gone silent.
		if a.confirmsRestart(epoch, tick, at) && math.Abs(at-a.heardAt) > a.longestGap() {
			return restarted
		}
		return rejected
	case !a.follows(tick, a.newest, gap):
		if a.confirmsRestart(epoch, tick, at) {
			return restarted
		}
		return rejected
	case tick <= a.newest:
		return overtaken
	case gap < -memory:
		return clockJumped
	case gap > a.longestGap():
		return afterOutage
	}
	return advanced
}

// goesOn reports whether a new epoch's first snapshot continues the old epoch, as after a clean move of the match. The
// very next snapshot always does. A later snapshot does only if it is on time, because a server that went back and has
// passed the newest tick again is late by as much as it undid.
func (a *arrivals) goesOn(tick int64, gap float64) bool {
	ticks := tick - a.newest
	late := gap - float64(ticks)/a.hz/a.pace.speed()
	return ticks >= 0 && (ticks <= a.stride() || math.Abs(late) < leastStall)
}

// follows reports whether one run of a server could have sent both ticks, given the seconds between their arrivals.
func (a *arrivals) follows(tick, earlier int64, seconds float64) bool {
	const slackTicks = 4 // for a slow rate
	ticks, perSecond := float64(tick-earlier), a.hz*max(a.pace.speed(), 1)
	return ticks >= -mostOvertaken*perSecond-slackTicks && ticks <= maxSpeedRatio*perSecond*(max(seconds, 0)+1)+slackTicks
}

// confirmsRestart adds a snapshot to the possible restart. It reports true once a quorum have arrived in order, over at
// least 100 ms. Snapshots that arrive in one burst may just be old ones that a stalled link has released.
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

// quickest returns the game time that would be arriving at the time when, if every snapshot were as quick as the
// quickest that arrived between from and to. The result is minus infinity if none arrived then.
func (a *arrivals) quickest(from, to, when float64) float64 {
	game := math.Inf(-1)
	for i := a.pace.points.Len() - 1; i >= 0 && a.pace.points.At(i).real >= from; i-- {
		if p := *a.pace.points.At(i); p.real <= to {
			game = max(game, a.pace.at(p, when))
		}
	}
	return game
}
