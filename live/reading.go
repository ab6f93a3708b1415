package live

import (
	"slices"
	"time"

	"github.com/takt/takt/fleet"
	"github.com/takt/takt/fleet/durable"
)

// reading is the state of a fleet, or of one match, at one moment. It refers to no loop, so it keeps none in memory.
type reading struct {
	at time.Duration
	fleet.Stats
	store    durable.Stats
	hasStore bool
	// failedAt is when the latest failure or panic was reported.
	failedAt  time.Duration
	anyFailed bool

	// These come from the matches themselves, each by its own clock.
	matches      int // unlike Loops, this has those that have stopped and not yet ended
	hung, behind worstOf
	owed         int64 // to those that are behind
}

// worstOf counts the matches that are in some trouble, and names the one that has been in it longest.
type worstOf struct {
	count   int
	longest time.Duration
	name    string
}

func (w *worstOf) add(name string, length time.Duration) {
	if length > 0 {
		w.count++
	}
	if length > w.longest {
		w.longest, w.name = length, name
	}
}

func (r *reading) addMatch(s *fleet.LoopStats) {
	r.matches++
	r.hung.add(s.Loop.Name(), s.HungFor)
	r.behind.add(s.Loop.Name(), s.Behind)
	if s.Behind > 0 {
		r.owed += s.OwedTicks
	}
}

func (r *reading) addFailures(incidents []fleet.Incident) {
	for _, incident := range incidents {
		if isFailure(incident.Kind) {
			r.failedAt, r.anyFailed = incident.At, true
		}
	}
}

// sinceFailure is zero for a failure that has been counted and is about to be reported.
func (r *reading) sinceFailure() time.Duration {
	if !r.anyFailed {
		return 0
	}
	return max(r.at-r.failedAt, 0)
}

func isFailure(kind fleet.Kind) bool { return kind == fleet.Failed || kind == fleet.Panicked }

// history is the readings that were taken for viewers, oldest first.
type history []*reading

// judgedFor is the span of a verdict, of its figures and of its graph.
const judgedFor = 10 * time.Second

// add stores a reading, and returns the readings of the span that ends with it. The first reading has no span, and so gives
// no verdict. Totals since the start are no substitute, since they would hide an hour's trouble in a month's health.
func (h *history) add(latest *reading) history {
	const keepEvery = 500 * time.Millisecond
	*h = slices.DeleteFunc(*h, func(r *reading) bool { return latest.at-r.at > judgedFor })
	recent := append(slices.Clip(*h), latest)
	if len(*h) == 0 || latest.at-h.whole().to.at >= keepEvery {
		*h = recent
	}
	return recent
}

func (h history) whole() span { return span{h[0], h[len(h)-1]} }

// span is what happened between two readings.
type span struct{ from, to *reading }

func (s span) length() time.Duration { return s.to.at - s.from.at }
func (s span) ran() int64            { return s.to.Ticks - s.from.Ticks }
func (s span) late() int64           { return s.to.LateTicks - s.from.LateTicks }
func (s span) dropped() int64        { return s.to.DroppedTicks - s.from.DroppedTicks }

// lateness returns the bound within which a share of the ticks began. It reports false if that is beyond the last.
func (s span) lateness(share float64) (within time.Duration, bounded bool) {
	for i, bucket := range s.to.Lateness {
		within = bucket.Within
		if s.from.Lateness != nil {
			bucket.Ticks -= s.from.Lateness[i].Ticks
		}
		if float64(bucket.Ticks) >= share*float64(s.ran()) {
			return within, true
		}
	}
	return within, false
}

func (s span) latenessText(share float64) string {
	within, bounded := s.lateness(share)
	switch {
	case s.ran() == 0:
		return "-"
	case !bounded:
		return "over " + timeText(within)
	}
	return "≤ " + timeText(within)
}
