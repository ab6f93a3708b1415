package netsync

import (
	"slices"
	"time"
)

const (
	// The window is the last few seconds: long enough to average jitter away, and
	// so short that drift between the clocks needs no term of its own.
	windowAge            = 10 * time.Second
	minWindow, maxWindow = 16, 256

	// A sample is doubted beyond this, plus so many deviations, from the mean.
	tolerance         = 100 * time.Millisecond
	doubtedDeviations = 4

	// So many doubted samples that agree, with no good one between, mean that the
	// route or a clock has changed. Those that a stalled link lets go in one burst
	// count as one.
	quorum     = 4
	burst      = 50 * time.Millisecond
	maxDoubted = 2 * quorum
)

// spread is the mean of some times, and their mean distance from it.
type spread struct{ mean, deviation time.Duration }

func spreadOf(samples []Sample, of func(Sample) time.Duration) spread {
	n, base := time.Duration(len(samples)), of(samples[0])
	var sum, distance time.Duration
	for _, s := range samples {
		sum += of(s) - base
	}
	mean := base + sum/n
	for _, s := range samples {
		distance += (of(s) - mean).Abs()
	}
	return spread{mean, distance / n}
}

func (s spread) covers(d time.Duration) bool {
	return (d - s.mean).Abs() <= tolerance+doubtedDeviations*s.deviation
}

// timing is what a set of samples says of the network.
type timing struct{ outward, roundTrip spread }

func timingOf(samples ...Sample) timing {
	return timing{spreadOf(samples, Sample.outward), spreadOf(samples, Sample.roundTrip)}
}

func (t timing) covers(s Sample) bool {
	return t.outward.covers(s.outward()) && t.roundTrip.covers(s.roundTrip())
}

// link estimates the timing of the network from the samples that it believes.
type link struct {
	timing
	window  []Sample // believed, in order of arrival
	doubted []Sample // since the last that was believed
}

func newLink() link {
	return link{window: make([]Sample, 0, maxWindow), doubted: make([]Sample, 0, maxDoubted)}
}

func (l *link) known() bool { return len(l.window) > 0 }

func (l *link) newest() Sample { return l.window[len(l.window)-1] }

// repeats reports whether s answers a ping that has been answered already.
func (l *link) repeats(s Sample) bool {
	samePing := func(other Sample) bool { return other.Sent == s.Sent }
	return slices.ContainsFunc(l.window, samePing) || slices.ContainsFunc(l.doubted, samePing)
}

// expects reports whether s fits the estimate.
func (l *link) expects(s Sample) bool {
	return l.known() && l.covers(s) && l.newest().Received-s.Received < windowAge
}

func (l *link) believe(s Sample) {
	stale := max(len(l.window)+1-maxWindow, 0)
	for len(l.window)-stale >= minWindow && s.Received-l.window[stale].Received > windowAge {
		stale++
	}
	l.window = append(slices.Delete(l.window, 0, stale), s)
	l.doubted = l.doubted[:0]
	l.timing = timingOf(l.window...)
}

// doubt sets s aside. If that makes a quorum, the estimate starts again from it,
// and doubt reports true.
func (l *link) doubt(s Sample) bool {
	if n := len(l.doubted); n > 0 && (s.Received-l.doubted[n-1].Received).Abs() < burst {
		return false
	}
	if len(l.doubted) == maxDoubted {
		l.doubted = slices.Delete(l.doubted, 0, 1)
	}
	l.doubted = append(l.doubted, s)

	var room [maxDoubted]Sample
	agreed, around := room[:0], timingOf(s)
	for _, other := range l.doubted {
		if around.covers(other) {
			agreed = append(agreed, other)
		}
	}
	if len(agreed) < quorum || !agreed[len(agreed)-2].Server.leadsTo(s.Server) {
		return false
	}
	l.window, l.doubted = append(l.window[:0], agreed...), l.doubted[:0]
	l.timing = timingOf(l.window...)
	return true
}
