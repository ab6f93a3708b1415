package stats

import (
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/engine"
	"github.com/takt/takt/internal/measure"
	"github.com/takt/takt/internal/ring"
	"github.com/takt/takt/internal/wide"
)

// quantity is one of the times that has a distribution.
type quantity uint8

const (
	frameTime quantity = iota
	updateCost
	drawCost
	lateness
	animationError
	quantityCount
)

const keptLateFrames = 16

// tally adds up samples.
type tally struct {
	counts
	times    [quantityCount]measure.Histogram
	toScreen measure.Histogram // apart from times, as a frame can bring any number
	late     ring.Ring[LateFrame]
}

type counts struct {
	frames, draws, droppedTicks, skippedStacks int64
	refreshes, missedRefreshes                 int64
	elapsed, dropped                           time.Duration
	load                                       engine.Load
	rate                                       measure.RateTally
	byCause                                    [causeCount]int64
}

func newTally() tally {
	t := tally{toScreen: measure.NewHistogram(finestTime, longestTime), late: ring.New[LateFrame](keptLateFrames)}
	for m := range t.times {
		t.times[m] = measure.NewHistogram(finestTime, longestTime)
	}
	return t
}

func (t *tally) reset() {
	t.counts = counts{}
	t.late.Clear()
	t.toScreen.Reset()
	for m := range t.times {
		t.times[m].Reset()
	}
}

func (t *tally) add(s *sample) {
	t.frames++
	t.elapsed = wide.Add(t.elapsed, s.delta)
	t.droppedTicks = wide.Add(t.droppedTicks, s.droppedTicks)
	t.dropped = wide.Add(t.dropped, s.dropped)
	t.load.Add(s.load)
	if s.times[frameTime] != none && s.target > 0 {
		t.rate.Add(s.times[frameTime], s.target, s.late.By > 0)
	}
	if s.drawn {
		t.draws++
	}
	if s.skippedStack {
		t.skippedStacks++
	}
	for m := range quantityCount {
		if sum := s.times[m]; sum != none && m == updateCost {
			t.times[m].AddMean(sum, int64(s.ticks))
		} else if sum != none {
			t.times[m].Add(sum)
		}
	}
	if s.late.By > 0 {
		t.byCause[s.late.Cause]++
		t.late.Overwrite(&s.late)
	}
}

func (t *tally) addReport(shown takt.Shown) {
	t.toScreen.Add(shown.Latency)
	t.refreshes, t.missedRefreshes = wide.Add(t.refreshes, shown.Refreshes), wide.Add(t.missedRefreshes, shown.Missed)
}

// merge adds a tally of later frames.
func (t *tally) merge(later *tally) {
	t.frames += later.frames
	t.draws += later.draws
	t.skippedStacks += later.skippedStacks
	t.droppedTicks = wide.Add(t.droppedTicks, later.droppedTicks)
	t.elapsed, t.dropped = wide.Add(t.elapsed, later.elapsed), wide.Add(t.dropped, later.dropped)
	t.load.Add(later.load)
	t.rate.Merge(later.rate)
	t.toScreen.Merge(&later.toScreen)
	t.refreshes, t.missedRefreshes = wide.Add(t.refreshes, later.refreshes), wide.Add(t.missedRefreshes, later.missedRefreshes)
	for cause, count := range later.byCause {
		t.byCause[cause] += count
	}
	for m := range t.times {
		t.times[m].Merge(&later.times[m])
	}
	for i := range later.late.Len() {
		t.late.Overwrite(later.late.At(i))
	}
}

func (t *tally) summary() Summary {
	ticks := t.times[updateCost].Count()
	s := Summary{
		Frames: t.frames, Draws: t.draws, Ticks: ticks, Elapsed: t.elapsed,
		DroppedTicks: t.droppedTicks, Dropped: t.dropped,
		FrameTime:      distribution(&t.times[frameTime]),
		TickCost:       distribution(&t.times[updateCost]),
		DrawCost:       distribution(&t.times[drawCost]),
		Lateness:       distribution(&t.times[lateness]),
		AnimationError: distribution(&t.times[animationError]),
		ToScreen:       distribution(&t.toScreen), Refreshes: t.refreshes, MissedRefreshes: t.missedRefreshes,
		Headroom: t.load.Headroom(), UpdateHeadroom: t.load.UpdateHeadroom(), DrawHeadroom: t.load.DrawHeadroom(),
		HoldsRate: t.rate.Holds(), SkippedStacks: t.skippedStacks, byCause: t.byCause,
	}
	for _, count := range t.byCause {
		s.Late += count
	}
	for i := range t.late.Len() {
		s.LastLate = append(s.LastLate, *t.late.At(i))
	}
	return s
}

// The range of each histogram.
const (
	finestTime  = 128 * time.Nanosecond
	longestTime = time.Minute
)

func distribution(h *measure.Histogram) Distribution {
	at := func(percent float64) time.Duration {
		if value := h.Percentile(percent); value < longestTime {
			return value
		}
		return h.Max() // Beyond the range, this is the only upper bound.
	}
	return Distribution{h.Count(), h.Mean(), h.Min(), h.Max(), at(50), at(95), at(99), at(99.9)}
}
