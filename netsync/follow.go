package netsync

import (
	"time"

	"github.com/takt/takt"
)

// follower slows a client to the speed of a server that is overloaded, slowed or paused,
// by as much as the game has not slowed itself.
type follower struct {
	applied float64 // the whole scale that was last set
	own     float64 // the game's scale apart from that; zero in a pause
	share   float64 // the part of applied that follows the server

	trustUntil, slowUntil time.Duration
}

const (
	// trustFor covers the two pings that it takes to hear of a change which the
	// game may have been told of directly.
	trustFor = 500 * time.Millisecond
	// slowFor is how long after a slow spell the client still has that to make up for.
	slowFor = 3 * time.Second
	// Around a slow spell, an error beyond mild is removed at up to these speeds.
	mild, hardestBrake, hardestPush = 0.1, 0.75, 0.5
)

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
	if f.share < 1 || faltering {
		f.slowUntil = frame.Stamp + slowFor
	}
	return own > 0
}

// slow reports whether the server has lately been slower than the game.
func (f *follower) slow(now time.Duration) bool {
	return now < f.slowUntil && now >= f.slowUntil-slowFor
}

// scale returns the scale to set, given the ordinary steering and the seconds that the client is ahead.
// It takes a second to measure a speed, and 5% could not undo the error that builds up meanwhile.
func (f *follower) scale(now time.Duration, steered, ahead float64) float64 {
	if f.slow(now) {
		steered -= min(max((ahead-min(max(ahead, -mild), mild))/settle, -hardestPush), hardestBrake)
	}
	return f.share * steered
}
