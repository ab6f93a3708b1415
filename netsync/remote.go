package netsync

import "time"

// remote is what pings have shown of a server or a peer: the network's timing, and the other game's progress. A [Client]
// has one remote, and [Peers] has one for each peer.
type remote struct {
	link     link
	progress progress
}

// take adds a sample, and reports whether the sample is accepted.
func (r *remote) take(s Sample) bool {
	switch {
	case r.link.repeats(s):
		return false
	case !r.link.expects(s):
		if !r.link.addOutlier(s) {
			return false
		}
		r.progress.restart(s.Server)
	case r.progress.follow(s.Server):
		r.link.accept(s)
	default:
		return false
	}
	return true
}

// clockAt converts a local time to the remote clock, assuming that the link is equally fast in both directions.
func (r *remote) clockAt(now time.Duration) time.Duration {
	return now + r.link.outward.mean - r.link.roundTrip.mean/2
}

func (r *remote) silence(now time.Duration) time.Duration {
	return max(now-r.link.newest().Received, 0)
}
