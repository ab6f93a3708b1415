package stats

import (
	"math"
	"time"

	hdrhistogram "github.com/HdrHistogram/hdrhistogram-go"

	"github.com/takt/takt/internal/headroom"
	"github.com/takt/takt/internal/wide"
)

// measure is one of the times that has a distribution.
type measure uint8

const (
	frameTime measure = iota
	updateCost
	drawCost
	lateness
	animationError
	measureCount
)

const keptLateFrames = 16

// tally adds up samples.
type tally struct {
	counts
	times [measureCount]histogram
	late  ring[LateFrame]
}

type counts struct {
	frames, draws, droppedTicks int64
	elapsed, dropped            time.Duration
	load                        headroom.Load
	byCause                     [causeCount]int64
}

func newTally() tally {
	t := tally{late: newRing[LateFrame](keptLateFrames)}
	for m := range t.times {
		t.times[m] = newHistogram()
	}
	return t
}

func (t *tally) reset() {
	t.counts = counts{}
	t.late.reset()
	for m := range t.times {
		t.times[m].reset()
	}
}

func (t *tally) add(s *sample) {
	t.frames++
	t.elapsed = wide.Add(t.elapsed, s.delta)
	t.droppedTicks = wide.Add(t.droppedTicks, s.droppedTicks)
	t.dropped = wide.Add(t.dropped, s.dropped)
	t.load.Add(s.load)
	if s.drawn {
		t.draws++
	}
	for m := range measureCount {
		if sum := s.times[m]; sum != none && m == updateCost {
			t.times[m].add(sum/time.Duration(s.ticks), sum, int64(s.ticks))
		} else if sum != none {
			t.times[m].add(sum, sum, 1)
		}
	}
	if s.late.By > 0 {
		t.byCause[s.late.Cause]++
		t.late.push(&s.late)
	}
}

// merge adds a tally of later frames.
func (t *tally) merge(later *tally) {
	t.frames += later.frames
	t.draws += later.draws
	t.droppedTicks = wide.Add(t.droppedTicks, later.droppedTicks)
	t.elapsed, t.dropped = wide.Add(t.elapsed, later.elapsed), wide.Add(t.dropped, later.dropped)
	t.load.Add(later.load)
	for cause, count := range later.byCause {
		t.byCause[cause] += count
	}
	for m := range t.times {
		t.times[m].merge(&later.times[m])
	}
	for i := range later.late.count {
		t.late.push(later.late.at(i))
	}
}

func (t *tally) summary() Summary {
	ticks := t.times[updateCost].count()
	s := Summary{
		Frames: t.frames, Draws: t.draws, Ticks: ticks, Elapsed: t.elapsed,
		DroppedTicks: t.droppedTicks, Dropped: t.dropped,
		FrameTime:      t.times[frameTime].distribution(),
		TickCost:       t.times[updateCost].distribution(),
		DrawCost:       t.times[drawCost].distribution(),
		Lateness:       t.times[lateness].distribution(),
		AnimationError: t.times[animationError].distribution(),
		Headroom:       t.load.Headroom(), UpdateHeadroom: t.load.UpdateHeadroom(), DrawHeadroom: t.load.DrawHeadroom(),
		byCause: t.byCause,
	}
	for _, count := range t.byCause {
		s.Late += count
	}
	for i := range t.late.count {
		s.LastLate = append(s.LastLate, *t.late.at(i))
	}
	return s
}

// histogram is an HdrHistogram, with the figures that can be exact kept beside it.
type histogram struct {
	buckets          *hdrhistogram.Histogram
	sum, least, most time.Duration
}

const (
	finestTime        = 128 * time.Nanosecond
	longestTime       = time.Minute
	significantDigits = 3
)

func newHistogram() histogram {
	return histogram{buckets: hdrhistogram.New(int64(finestTime), int64(longestTime), significantDigits), least: math.MaxInt64}
}

func (h *histogram) count() int64 { return h.buckets.TotalCount() }

func (h *histogram) reset() {
	h.buckets.Reset()
	h.sum, h.least, h.most = 0, math.MaxInt64, 0
}

// add records count times of each, which come to sum.
func (h *histogram) add(each, sum time.Duration, count int64) {
	_ = h.buckets.RecordValues(int64(min(each, longestTime)), count) // fails only out of range
	h.sum, h.least, h.most = wide.Add(h.sum, sum), min(h.least, each), max(h.most, each)
}

func (h *histogram) merge(other *histogram) {
	h.buckets.Merge(other.buckets)
	h.sum, h.least, h.most = wide.Add(h.sum, other.sum), min(h.least, other.least), max(h.most, other.most)
}

func (h *histogram) distribution() Distribution {
	if h.count() == 0 {
		return Distribution{}
	}
	at := func(percent float64) time.Duration {
		top := time.Duration(h.buckets.ValueAtPercentile(percent)) // of its bucket
		if top >= longestTime {
			return h.most
		}
		return min(top, h.most)
	}
	return Distribution{h.count(), h.sum / time.Duration(h.count()), h.least, h.most, at(50), at(95), at(99), at(99.9)}
}
