package netsync

import "time"

// remote is what pings have shown of a server or a peer. A [Client] has one, and [Peers] one for each peer, so both
// have the same estimate of a link. A [View] sends no pings: it needs only how unevenly snapshots arrive.
type remote struct {
	link   link
	course course
}

// take reports whether s is believed.
func (r *remote) take(s Sample) bool {
	switch {
	case r.link.repeats(s):
		return false
	case !r.link.expects(s):
		if !r.link.doubt(s) {
			return false
		}
		r.course.restart(s.Server)
	case r.course.follow(s.Server):
		r.link.believe(s)
	default:
		return false
	}
	return true
}

// clockAt returns what its clock reads at a time on ours, if the link is the same both ways.
func (r *remote) clockAt(now time.Duration) time.Duration {
	return now + r.link.outward.mean - r.link.roundTrip.mean/2
}

func (r *remote) silence(now time.Duration) time.Duration {
	return max(now-r.link.newest().Received, 0)
}
