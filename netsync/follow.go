package netsync

import (
	"time"

	"github.com/takt/takt"
)

// follower handles the cases that steering by 5% cannot. If the server is overloaded, slowed or paused, the follower
// slows the client to the same speed, unless the game has already slowed itself. After a stall, the follower steers hard
// until the lead is right again, which is called healing.
type follower struct {
	applied float64 // the whole scale that was last set
	own     float64 // the game's scale apart from that; zero in a pause
	share   float64 // the part of applied that follows the server

	trustUntil time.Duration
	slow       period // the server has lately been slower than the game
	healing    period // one end has lately lost time in a stall
}

const (
	// A game may hear of a change of speed by its own message, two pings before the readings show the change. So for
	// trustFor after the game changes its own speed, the follower does not slow it further.
	trustFor = 500 * time.Millisecond
	// slowFor is how long the client goes on steering hard after the server was last slow.
	slowFor = 3 * time.Second
	healFor = time.Second

	// Only the part of an error beyond these limits, in seconds, is steered hard. The limit is wide for a slow server,
	// whose readings are rough, and narrow after a stall.
	roughError, healedError = 0.1, 0.005
	healSettle              = 0.08
	hardestBrake            = 0.75
	hardestPush             = 0.5
)

// period is a stretch of time. If the clock goes back to before from, the period no longer applies.
type period struct{ from, until time.Duration }

func (s period) covers(now time.Duration) bool { return now >= s.from && now < s.until }

func newFollower() follower { return follower{applied: 1, own: 1, share: 1} }

// observe updates the share of speed that follows the server. It reports whether the game is running, counting a game
// that only the follower has stopped.
func (f *follower) observe(frame *takt.Frame, serverScale float64, slowing bool, roundTrip time.Duration) bool {
	const rounding = 1e-3
	own := f.own
	switch {
	case frame.Paused || frame.Forced:
		own = 0
	case f.applied > 0:
		own = frame.Scale / f.applied
	}
	if own > f.own*(1+rounding) || own < f.own*(1-rounding) || frame.Stamp < f.trustUntil-trustFor-maxRoundTrip {
		f.trustUntil = frame.Stamp + trustFor + roundTrip
	}
	f.own = own

	share := 1.0
	if serverScale < own*(1-rounding) {
		share = serverScale / own
	}
	if share > f.share || frame.Stamp >= f.trustUntil {
		f.share = share
	}
	// A game that runs a little fast, as to follow a sound card, has no slow server.
	if f.share < 1 && (serverScale < 1-rounding || f.share < 1-maxSteer) || slowing {
		f.slow = period{frame.Stamp, frame.Stamp + slowFor}
	}
	return own > 0
}

func (f *follower) heal(now time.Duration) { f.healing = period{now, now + healFor} }

// scale returns the scale to set, given the ordinary steering and the seconds that the client is ahead.
// It takes a second to measure a speed, and 5% could not undo the error that builds up meanwhile.
func (f *follower) scale(frame *takt.Frame, steered, ahead, usualFrame float64) float64 {
	var slowBy float64
	switch {
	case f.healing.covers(frame.Stamp):
		slowBy = (ahead - within(ahead, healedError)) / max(healSettle, 2*usualFrame)
	case f.slow.covers(frame.Stamp):
		slowBy = (ahead - within(ahead, roughError)) / settle
	}
	return f.share * (steered - min(max(slowBy, -hardestPush), hardestBrake))
}
