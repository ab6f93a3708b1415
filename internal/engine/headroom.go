package engine

import "time"

// Headroom is the share of real time that a game leaves free:
//
//	1 − (cost of a tick × ticks a second + cost of a draw × frames a second)
//
// The time left over in a frame would not do, because it depends on the pacing and on how many ticks the frame
// happened to run. So ticks and draws are averaged separately. A tick's cost is a share of the real time between
// two ticks, and a draw's cost is a share of the time between two frames.

// FrameCost is what one frame cost, and the rates that it ran under.
type FrameCost struct {
	TickSource     TickSource
	Scale          float64
	Step, Interval time.Duration // of a tick, and of a frame

	Ticks   int
	Dropped int64
	Update  time.Duration
	// Draw counts if the frame was drawn. A server draws nothing, and all its frames count.
	Draw          time.Duration
	Drawn, Server bool
}

// Load returns the frame's costs, each as a share of the real time that it had.
func (f *FrameCost) Load() Load { return Load{f.ticks(), f.draws(), dropsOf(f.Dropped)} }

// Shares returns those costs as two numbers, for LoadOf. The draw's is negative if there was none.
func (f *FrameCost) Shares() (ticks, draw float64) {
	if d := f.draws(); d.count > 0 {
		return f.ticks().sum, d.sum
	}
	return f.ticks().sum, -1
}

// LoadOf returns the Load of a frame with those Shares.
func LoadOf(tickShare float64, ticks int, drawShare float64, dropped int64) Load {
	l := Load{ticks: mean{tickShare, float64(ticks)}, drops: dropsOf(dropped)}
	if drawShare >= 0 {
		l.draws = mean{drawShare, 1}
	}
	return l
}

func (f *FrameCost) ticks() mean {
	if f.Ticks <= 0 {
		return mean{}
	}
	every, scale := f.Step, f.Scale
	if f.TickSource != ByClock {
		every = f.Interval
	}
	if f.TickSource == EveryFrame || scale == 0 { // a step can run a tick at a scale of zero
		scale = 1
	}
	return mean{share(f.Update, every) * scale, float64(f.Ticks)}
}

func (f *FrameCost) draws() mean {
	if !f.Drawn && !f.Server {
		return mean{}
	}
	return mean{share(f.Draw, f.Interval), 1}
}

func share(cost, interval time.Duration) float64 {
	return float64(max(cost, 0)) / float64(max(interval, 1))
}

// Load is the mean load of a run of frames. The zero value has none.
type Load struct {
	ticks, draws mean
	drops        mean // the ticks dropped, and the frames that dropped any
}

func dropsOf(ticks int64) mean { return mean{float64(ticks), float64(min(ticks, 1))} }

// Add joins other frames to the mean.
func (l *Load) Add(other Load) {
	l.ticks.add(other.ticks)
	l.draws.add(other.draws)
	l.drops.add(other.drops)
}

// AddRecent joins a frame to a mean over roughly the last 32 frames that ticked, and that drew.
func (l *Load) AddRecent(f *FrameCost) {
	l.ticks.addRecent(f.ticks())
	l.draws.addRecent(f.draws())
	if f.Dropped > 0 {
		l.drops.addRecent(dropsOf(f.Dropped))
	} else if l.drops.count > 0 && f.Ticks > 0 {
		l.drops = mean{l.drops.sum * keep, l.drops.count * keep}
		if l.drops.count < 0.1 {
			l.drops = mean{}
		}
	}
}

// Measured reports whether any tick or draw has been added.
func (l *Load) Measured() bool { return l.ticks.count+l.draws.count > 0 }

// Headroom returns the share of real time that ticks and draws leave free. A game that keeps dropping ticks is
// overloaded even if its measured costs fit. Its headroom is then minus the number of ticks dropped for each tick
// that ran.
func (l *Load) Headroom() float64 {
	const mostShare, mostHitches = 0.01, 2
	free := 1 - l.ticks.value() - l.draws.value()
	if free >= 0 && l.drops.count > mostHitches && l.drops.sum > mostShare*(l.drops.sum+l.ticks.count) {
		return -l.drops.sum / max(l.ticks.count, 1)
	}
	return free
}

// keep is the weight that a recent mean leaves to the past.
const keep = 31.0 / 32

// UpdateHeadroom counts only the ticks.
func (l *Load) UpdateHeadroom() float64 { return 1 - l.ticks.value() }

// DrawHeadroom counts only the draws.
func (l *Load) DrawHeadroom() float64 { return 1 - l.draws.value() }

type mean struct{ sum, count float64 }

func (m *mean) add(other mean) { m.sum, m.count = m.sum+other.sum, m.count+other.count }

func (m *mean) addRecent(other mean) {
	const negligible = 1e-30
	if other.count == 0 {
		return
	}
	if m.sum < negligible { // arithmetic on subnormal numbers is slow
		m.sum = 0
	}
	m.sum, m.count = m.sum*keep+other.sum, m.count*keep+other.count
}

func (m *mean) value() float64 {
	if m.sum == 0 {
		return 0
	}
	return m.sum / m.count
}
