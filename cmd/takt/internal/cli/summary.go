package cli

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/takt/takt/cmd/takt/internal/output"
	"github.com/takt/takt/stats"
)

// summary is what run and simulate print. Its JSON keys stay for good.
type summary struct {
	Frames        int64         `json:"frames"`
	Ticks         int64         `json:"ticks"`
	DroppedTicks  int64         `json:"dropped_ticks"`
	RealSeconds   float64       `json:"real_seconds"`
	GameSeconds   float64       `json:"game_seconds"`
	UIMillis      int64         `json:"ui_ms"`
	FPS           float64       `json:"fps"`
	Headroom      float64       `json:"headroom"`
	TicksPerFrame map[int]int64 `json:"ticks_per_frame"`
	TickLate      output.Spread `json:"tick_late_us"`
	FrameTime     output.Spread `json:"frame_time_us"`
	Animation     output.Spread `json:"animation_error_us"`
	Display       *seen         `json:"display,omitempty"`
	// A replay does not wait, so it has none of these.
	*waiting
}

// waiting is how the waits went.
type waiting struct {
	FrameLate  output.Spread         `json:"frame_late_us"`
	OnTime     float64               `json:"on_time"`
	Spin       float64               `json:"spin"`
	WaitCPU    *float64              `json:"wait_cpu,omitempty"` // on the real clock
	LateFrames map[stats.Cause]int64 `json:"late_frames"`
}

func spreadOf(d stats.Distribution) output.Spread {
	return output.Spread{P50: output.Micros(d.P50), P99: output.Micros(d.P99), Max: output.Micros(d.Max)}
}

func share[T ~int64](part, whole T) float64 { return float64(part) / float64(max(whole, 1)) }

func (t *tally) summarise(elapsed time.Duration) *summary {
	total := t.monitor.Total()
	s := &summary{
		Frames: total.Draws, Ticks: total.Ticks, DroppedTicks: total.DroppedTicks,
		RealSeconds: elapsed.Seconds(), GameSeconds: t.last.GameTime.Seconds(), UIMillis: t.last.UITime.Milliseconds(),
		FPS: float64(total.Draws) / max(elapsed, 1).Seconds(), Headroom: total.Headroom,
		TicksPerFrame: t.ticksPerFrame,
		TickLate:      spreadOf(stats.Distribution{P50: t.tickLate.Percentile(50), P99: t.tickLate.Percentile(99), Max: t.tickLate.Max()}),
		FrameTime:     spreadOf(total.FrameTime), Animation: spreadOf(total.AnimationError),
	}
	if t.cfg.Quirks.Destiny {
		s.UIMillis = t.uiMillis
	}
	if t.source != replayedTime {
		s.waiting = &waiting{
			FrameLate: spreadOf(total.Lateness), OnTime: share(t.onTime, total.Frames), Spin: share(t.spun, elapsed),
			LateFrames: map[stats.Cause]int64{},
		}
		for _, cause := range stats.Causes() {
			s.LateFrames[cause] = total.LateBy(cause)
		}
	}
	return s
}

func (s *summary) write(w io.Writer, asJSON bool) error {
	if asJSON {
		return output.WriteJSON(w, s)
	}
	var text strings.Builder
	row := func(name, value string) { fmt.Fprintf(&text, "%-16s %s\n", name, value) }
	row("frames", fmt.Sprintf("%d in %.3f s, %.2f a second", s.Frames, s.RealSeconds, s.FPS))
	row("ticks", fmt.Sprintf("%d, %.2f a second; %d dropped", s.Ticks, float64(s.Ticks)/max(s.RealSeconds, 1e-9), s.DroppedTicks))
	row("ticks a frame", s.tickPattern())
	row("clocks", fmt.Sprintf("game %.3f s, UI %d ms (%.3f of real time)", s.GameSeconds, s.UIMillis, float64(s.UIMillis)/max(s.RealSeconds*1e3, 1e-6)))
	row("headroom", fmt.Sprintf("%.1f%%", 100*s.Headroom))
	row("frame time", spreadText(s.FrameTime))
	row("animation error", spreadText(s.Animation))
	row("tick lateness", spreadText(s.TickLate))
	if s.waiting != nil {
		row("frame lateness", spreadText(s.FrameLate))
		row("on time", fmt.Sprintf("%.1f%% of frames started within 13 µs", 100*s.OnTime))
		row("late frames", s.causes())
		cost := fmt.Sprintf("%.2f%% of a core in spinning", 100*s.Spin)
		if s.WaitCPU != nil {
			cost += fmt.Sprintf("; %.1f%% for everything but the work", 100**s.WaitCPU)
		}
		row("waiting cost", cost)
	}
	if d := s.Display; d != nil {
		row("latency", fmt.Sprintf("%s from a press to the screen; %s from a frame's start", readable(d.Latency), readable(d.Lead)))
		row("refreshes", fmt.Sprintf("%.2f%% had no new frame; motion error %s", 100*d.Missed, readable(d.Motion)))
	}
	_, err := io.WriteString(w, text.String())
	return err
}

func (s *summary) tickPattern() string {
	const most = 8
	var parts []string
	for _, ticks := range slices.Sorted(maps.Keys(s.TicksPerFrame)) {
		if frames := s.TicksPerFrame[ticks]; frames > 0 {
			parts = append(parts, fmt.Sprintf("%d in %d", ticks, frames))
		}
	}
	if len(parts) > most {
		parts = slices.Replace(parts, most/2, len(parts)-most/2, "...")
	}
	return list(parts)
}

func (s *summary) causes() string {
	var parts []string
	for _, cause := range stats.Causes() {
		if frames := s.LateFrames[cause]; frames > 0 {
			parts = append(parts, fmt.Sprintf("%d by %v", frames, cause))
		}
	}
	return list(parts)
}

func list(parts []string) string {
	if len(parts) == 0 {
		return "none"
	}
	return strings.Join(parts, ", ")
}

func spreadText(s output.Spread) string {
	return fmt.Sprintf("p50 %s, p99 %s, max %s", readable(s.P50), readable(s.P99), readable(s.Max))
}

func readable(micros float64) string {
	if micros < 1000 {
		return fmt.Sprintf("%.1f µs", micros)
	}
	return fmt.Sprintf("%.2f ms", micros/1000)
}
