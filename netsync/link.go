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

	// A sample is an outlier if it is further from the mean than tolerance plus outlierDeviations mean deviations.
	tolerance         = 100 * time.Millisecond
	outlierDeviations = 4

	// A quorum of outliers that agree, with no good sample between them, means that the route or a clock has changed. A
	// stalled link releases its packets together, so outliers that arrive within one burst count as one.
	quorum      = 4
	burst       = 50 * time.Millisecond
	maxOutliers = 2 * quorum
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
	return (d - s.mean).Abs() <= tolerance+outlierDeviations*s.deviation
}

// timing is what a set of samples says of the network.
type timing struct{ outward, roundTrip spread }

func timingOf(samples ...Sample) timing {
	return timing{spreadOf(samples, Sample.outward), spreadOf(samples, Sample.roundTrip)}
}

func (t timing) covers(s Sample) bool {
	return t.outward.covers(s.outward()) && t.roundTrip.covers(s.roundTrip())
}

// link estimates the network's delay and jitter from recent samples, leaving out the outliers.
type link struct {
	timing
	window   []Sample // accepted, in order of arrival
	outliers []Sample // since the last that was accepted
}

func newLink() link {
	return link{window: make([]Sample, 0, maxWindow), outliers: make([]Sample, 0, maxOutliers)}
}

func (l *link) known() bool { return len(l.window) > 0 }

func (l *link) newest() Sample { return l.window[len(l.window)-1] }

// repeats reports whether s answers a ping that has been answered already.
func (l *link) repeats(s Sample) bool {
	samePing := func(other Sample) bool { return other.Sent == s.Sent }
	return slices.ContainsFunc(l.window, samePing) || slices.ContainsFunc(l.outliers, samePing)
}

// expects reports whether s fits the estimate.
func (l *link) expects(s Sample) bool {
	return l.known() && l.covers(s) && l.newest().Received-s.Received < windowAge
}

func (l *link) accept(s Sample) {
	stale := max(len(l.window)+1-maxWindow, 0)
	for len(l.window)-stale >= minWindow && s.Received-l.window[stale].Received > windowAge {
		stale++
	}
	l.window = append(slices.Delete(l.window, 0, stale), s)
	l.outliers = l.outliers[:0]
	l.timing = timingOf(l.window...)
}

// addOutlier sets s aside. If a quorum of outliers now agree, the estimate restarts from them, and addOutlier reports
// true.
func (l *link) addOutlier(s Sample) bool {
	if n := len(l.outliers); n > 0 && (s.Received-l.outliers[n-1].Received).Abs() < burst {
		return false
	}
	if len(l.outliers) == maxOutliers {
		l.outliers = slices.Delete(l.outliers, 0, 1)
	}
	l.outliers = append(l.outliers, s)

	var room [maxOutliers]Sample
	agreed, around := room[:0], timingOf(s)
	for _, other := range l.outliers {
		if around.covers(other) {
			agreed = append(agreed, other)
		}
	}
	if len(agreed) < quorum || !agreed[len(agreed)-2].Server.leadsTo(s.Server) {
		return false
	}
	l.window, l.outliers = append(l.window[:0], agreed...), l.outliers[:0]
	l.timing = timingOf(l.window...)
	return true
}
