package report

import (
	"slices"
	"time"

	"github.com/takt/takt/internal/engine"
	"github.com/takt/takt/internal/framelog"
	"github.com/takt/takt/internal/measure"
)

// loopSummary is the figures that only a takt recording has.
type loopSummary struct {
	Ticks        figure `json:"ticks"`
	DroppedTicks figure `json:"dropped_ticks"`
	UpdateP99    figure `json:"update_p99_ms"`
	DrawP99      figure `json:"draw_p99_ms"`
	Headroom     figure `json:"headroom"`
	LostFrames   figure `json:"lost_frames"`
}

// phase is a named part of a frame.
type phase struct {
	name   string
	length time.Duration
}

func phases(frameTime time.Duration, p *framelog.Parts, hosted bool) [4]phase {
	present := "present"
	if hosted {
		present = "host"
	}
	return [...]phase{
		{"update", p.Update}, {"draw", p.Draw}, {present, p.Present},
		{"wait", frameTime - p.Update - p.Draw - p.Present},
	}
}

func summariseLoop(stream *framelog.Stream) loopSummary {
	loop := stream.Loop
	if loop == nil {
		return loopSummary{unknown(), unknown(), unknown(), unknown(), unknown(), unknown()}
	}
	lengths := make([]time.Duration, loop.Parts.Len())
	p99 := func(part func(*framelog.Parts) time.Duration) figure {
		for i, parts := range loop.Parts.All {
			lengths[i] = part(parts)
		}
		slices.Sort(lengths)
		return ms(measure.Percentile(lengths, 0.99))
	}
	s := loopSummary{
		UpdateP99:  p99(func(p *framelog.Parts) time.Duration { return p.Update }),
		DrawP99:    p99(func(p *framelog.Parts) time.Duration { return p.Draw }),
		LostFrames: figure(stream.SumOf(framelog.Lost).Frames), Headroom: unknown(),
	}
	var load engine.Load
	for _, parts := range loop.Parts.All {
		s.Ticks, s.DroppedTicks = s.Ticks+figure(parts.Ticks), s.DroppedTicks+figure(parts.Rare().DroppedTicks)
		load.Add(parts.Load())
	}
	if load.Measured() {
		s.Headroom = figure(load.Headroom())
	}
	return s
}
