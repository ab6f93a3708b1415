package report

import (
	"slices"
	"time"

	"github.com/takt/takt/internal/engine"
	"github.com/takt/takt/internal/measure"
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
	return [...]Phase{
		{"update", p.Update}, {"draw", p.Draw}, {present, p.Present},
		{"wait", frameTime - p.Update - p.Draw - p.Present},
	}
}

func summariseLoop(stream *timeline.Stream) loopSummary {
	loop := stream.Loop
	if loop == nil {
		return loopSummary{Unknown(), Unknown(), Unknown(), Unknown(), Unknown(), Unknown()}
	}
	lengths := make([]time.Duration, loop.Parts.Len())
	p99 := func(part func(*timeline.Parts) time.Duration) Figure {
		for i, parts := range loop.Parts.All {
			lengths[i] = part(parts)
		}
		slices.Sort(lengths)
		return Milliseconds(measure.Percentile(lengths, 0.99))
	}
	s := loopSummary{
		UpdateP99:  p99(func(p *timeline.Parts) time.Duration { return p.Update }),
		DrawP99:    p99(func(p *timeline.Parts) time.Duration { return p.Draw }),
		LostFrames: Figure(stream.SumOf(timeline.Lost).Frames), Headroom: Unknown(),
	}
	var load engine.Load
	for _, parts := range loop.Parts.All {
		s.Ticks, s.DroppedTicks = s.Ticks+Figure(parts.Ticks), s.DroppedTicks+Figure(parts.Rare().DroppedTicks)
		load.Add(parts.Load())
	}
	if load.Measured() {
		s.Headroom = Figure(load.Headroom())
	}
	return s
}
