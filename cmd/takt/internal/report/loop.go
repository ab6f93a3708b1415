package report

import (
	"slices"
	"time"

	"github.com/takt/takt/cmd/takt/internal/framelog"
	"github.com/takt/takt/internal/percentile"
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

func phases(frameTime time.Duration, p framelog.Parts, hosted bool) [4]phase {
	present := "present"
	if hosted {
		present = "host"
	}
	return [...]phase{
		{"update", p.Update}, {"draw", p.Draw}, {present, p.Present},
		{"wait", frameTime - p.Update - p.Draw - p.Present},
	}
}

func (s *summary) addLoop() {
	loop := s.stream.Loop
	if loop == nil {
		s.loopSummary = loopSummary{unknown(), unknown(), unknown(), unknown(), unknown(), unknown()}
		return
	}
	lengths := make([]time.Duration, len(loop.Parts))
	p99 := func(part func(framelog.Parts) time.Duration) figure {
		for i, parts := range loop.Parts {
			lengths[i] = part(parts)
		}
		slices.Sort(lengths)
		return ms(percentile.Of(lengths, 0.99))
	}
	s.loopSummary = loopSummary{
		Ticks: figure(loop.Ticks), DroppedTicks: figure(loop.DroppedTicks), LostFrames: figure(loop.LostFrames),
		UpdateP99: p99(func(p framelog.Parts) time.Duration { return p.Update }),
		DrawP99:   p99(func(p framelog.Parts) time.Duration { return p.Draw }),
		Headroom:  figure(loop.Headroom),
	}
	for i, frame := range s.Worst {
		longest := phase{length: -1}
		for _, p := range phases(s.stream.Times[frame.Frame-1], loop.Parts[frame.Frame-1], loop.Hosted) {
			if p.length > longest.length {
				longest = p
			}
		}
		s.Worst[i].Mostly = longest.name
	}
}
