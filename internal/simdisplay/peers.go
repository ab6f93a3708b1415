package simdisplay

import (
	"time"

	"github.com/takt/takt"
)

const ms = time.Millisecond

// Loop is a way to run a scene.
type Loop struct {
	Name string
	Play func(Scene) (Figures, error)
}

// InAnEngine returns the loops that a blocking swap paces.
func InAnEngine() []Loop {
	return []Loop{
		{"the engine's own loop", func(s Scene) (Figures, error) { return s.hosted(false), nil }},
		{"a plain accumulator", func(s Scene) (Figures, error) { return s.hosted(true), nil }},
		{"takt, PaceHost", func(s Scene) (Figures, error) { return s.Play(takt.Config{Pacing: takt.PaceHost}) }},
		{"takt, PaceHost and LowLatency", func(s Scene) (Figures, error) {
			return s.Play(takt.Config{Pacing: takt.PaceHost, LowLatency: true})
		}},
	}
}

// Takt is the recipe for a game with its own window.
var Takt = Loop{"takt, PaceVblank and LowLatency", func(s Scene) (Figures, error) {
	return s.Play(takt.Config{Pacing: takt.PaceVblank, LowLatency: true})
}}

// Peers returns other systems' rules for a late start, each in its best form: it is given the
// true grid, the GPU's time, a queue that never fills, and ticks in phase with its frames.
func Peers() []Loop {
	peer := func(name string, newRule func() rule) Loop {
		return Loop{name, func(s Scene) (Figures, error) { return s.ruled(newRule()), nil }}
	}
	return []Loop{peer("gamescope's rule", gamescope), peer("KWin's rule", kwin), peer("mutter's rule", mutter), peer("RetroArch's rule", retroArch)}
}

// hosted starts each frame when the last swap returns. The engine's own loop rounds its ticks to the nearest, and draws the newest.
func (s Scene) hosted(interpolates bool) Figures {
	st, step := s.stage(), s.Ticks.Interval()
	var ticks int64
	for now := time.Duration(0); now < s.Length; now = st.sim.Now() {
		due := s.Ticks.Ticks(now + step/2)
		p := Picture{Polled: now, Drawn: s.Ticks.Duration(due)}
		if interpolates {
			due, p.Drawn = s.Ticks.Ticks(now), now-step
		}
		if due > ticks {
			p.FirstTick, ticks = s.Ticks.Duration(ticks+1), due
		}
		cpu, gpu := s.Work(st.random, now)
		st.sim.Advance(cpu)
		p.Shown = st.display.Swap(gpu, nil)
		st.meter.Add(p)
	}
	return st.figures()
}

// rule takes a frame's time, whether it missed and when it was shown, and returns the next frame's lead.
type rule func(took time.Duration, missed bool, now time.Duration) time.Duration

func (s Scene) ruled(next rule) Figures {
	st, period := s.stage(), s.Display.Interval()
	var shown time.Duration
	for lead := period; shown < s.Length; {
		target := st.display.RefreshAfter(shown)
		start := target - min(lead, period)
		cpu, gpu := s.Work(st.random, start)
		shown = st.display.RefreshAfter(max(start+cpu+gpu, shown))
		st.meter.Add(Picture{Polled: start, Shown: shown, Drawn: target, FirstTick: target})
		lead = next(cpu+gpu, shown > target, shown)
	}
	figures := st.figures()
	figures.Latency = s.Limit(figures.Lead)
	return figures
}

func gamescope() rule {
	const margin = 1650 * time.Microsecond
	var estimate time.Duration
	return func(took time.Duration, _ bool, _ time.Duration) time.Duration {
		if took > estimate+margin/2 {
			estimate = took
		} else {
			estimate += (took - estimate) / 50
		}
		return estimate + margin
	}
}

func kwin() rule {
	var mean, peak, last time.Duration
	return func(took time.Duration, _ bool, now time.Duration) time.Duration {
		passed := (now - last).Seconds()
		excess := max(took-mean, 0)
		if last == 0 {
			mean, excess = took, 0
		}
		peak = max(peak+times(excess-peak, min(passed/6, 1)), excess)
		mean, last = mean+times(took-mean, min(passed/0.5, 1)), now
		return mean + 2*peak + ms
	}
}

func mutter() rule {
	var longest, longTerm, second time.Duration
	return func(took time.Duration, _ bool, now time.Duration) time.Duration {
		longest = max(longest, took)
		lead := max(longest, longTerm) + ms
		if now-second >= time.Second {
			longTerm, longest, second = max(longest, (longTerm+longest)/2), 0, now
		}
		return lead
	}
}

func retroArch() rule {
	reserve, lastMiss := 2*ms, -time.Hour
	var lead, held time.Duration
	return func(took time.Duration, missed bool, now time.Duration) time.Duration {
		if missed && now-lastMiss < time.Second {
			reserve += ms
		}
		if missed {
			lastMiss = now
		}
		if wanted := (took + reserve).Round(ms); wanted >= lead {
			lead, held = wanted, now
		} else if now-held >= time.Second {
			lead, held = lead-ms, now
		}
		return lead
	}
}
