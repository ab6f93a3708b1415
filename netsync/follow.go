package netsync

import (
	"time"

	"github.com/takt/takt"
)

// follower slows a client to the speed of a server that is overloaded, slowed or paused,
// by as much as the game has not slowed itself. After trouble it steers by more than 5%.
type follower struct {
	applied float64 // the whole scale that was last set
	own     float64 // the game's scale apart from that; zero in a pause
	share   float64 // the part of applied that follows the server

	trustUntil time.Duration
	slow       spell // the server has lately been slower than the game
	healing    spell // one end has lately lost time in a stall
}

const (
	// trustFor covers the two pings that it takes to hear of a change which the
	// game may have been told of directly.
	trustFor = 500 * time.Millisecond
	// slowFor is how long after a slow spell the client still has that to make up for.
	slowFor = 3 * time.Second
	healFor = time.Second

	// An error beyond these seconds is steered away hard. A slow server's readings are rough.
	roughError, healedError = 0.1, 0.005
	healSettle              = 0.08
	hardestBrake            = 0.75
	hardestPush             = 0.5
)

// spell is a stretch of time. It ends if the clock goes back to before it.
type spell struct{ from, until time.Duration }

func (s spell) covers(now time.Duration) bool { return now >= s.from && now < s.until }

func newFollower() follower { return follower{applied: 1, own: 1, share: 1} }

// observe reports whether the game is running, or would be but for the follower.
func (f *follower) observe(frame *takt.Frame, serverScale float64, faltering bool, roundTrip time.Duration) bool {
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
	if f.share < 1 && (serverScale < 1-rounding || f.share < 1-maxSteer) || faltering {
		f.slow = spell{frame.Stamp, frame.Stamp + slowFor}
	}
	return own > 0
}

func (f *follower) heal(now time.Duration) { f.healing = spell{now, now + healFor} }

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
