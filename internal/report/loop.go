package report

import (
	"math"
	"time"

	"github.com/takt/takt/internal/engine"
	"github.com/takt/takt/internal/report/timeline"
)

// loopSummary is the figures that only a takt recording has.
type loopSummary struct {
	Ticks        Figure `json:"ticks"`
	DroppedTicks Figure `json:"dropped_ticks"`
	UpdateP99    Figure `json:"update_p99_ms"`
	DrawP99      Figure `json:"draw_p99_ms"`
	Headroom     Figure `json:"headroom"`
	LostFrames   Figure `json:"lost_frames"`
}

// Phase is a named part of a frame.
type Phase struct {
	Name   string
	Length time.Duration
}

// Phases divides a frame time into update, draw, present (or the host) and wait.
func Phases(frameTime time.Duration, p *timeline.Parts, hosted bool) [4]Phase {
	present := "present"
	if hosted {
		present = "host"
	}
	update, draw, blocked := p.Spent()
	return [...]Phase{{"update", update}, {"draw", draw}, {present, blocked}, {"wait", frameTime - update - draw - blocked}}
}

func summariseLoop(stream *timeline.Stream) loopSummary {
	loop := stream.Loop
	if loop == nil {
		return loopSummary{Unknown(), Unknown(), Unknown(), Unknown(), Unknown(), Unknown()}
	}
	s := loopSummary{LostFrames: Figure(stream.SumOf(timeline.Lost).Frames), Headroom: Unknown()}
	var load engine.Load
	for _, parts := range loop.Parts.All {
		s.Ticks, s.DroppedTicks = s.Ticks+Figure(parts.Ticks), s.DroppedTicks+Figure(parts.Rare().DroppedTicks)
		load.Add(parts.Load())
	}
	p99 := func(phase int) Figure {
		return rank(loop.Parts.Len(), func(i int) time.Duration { return Phases(0, loop.Parts.At(i), false)[phase].Length }).percentile(0.99)
	}
	s.UpdateP99, s.DrawP99 = p99(0), p99(1)
	if load.Measured() {
		s.Headroom = Figure(math.Round(load.Headroom()*1e6) / 1e6) // its terms have only 32 bits
	}
	return s
}
