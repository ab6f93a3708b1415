package engine_test

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/internal/testkit/simtest"
)

// phased is a Stepper with LowLatency, whose stamps are a display's refreshes with noise.
type phased struct {
	*takt.Stepper
	t       *testing.T
	display takt.Rate
	noise   func() time.Duration
	now     time.Duration
	last    takt.Frame
}

func newPhased(t *testing.T, pacing takt.Pacing, display takt.Rate, seed uint64) *phased {
	p := &phased{t: t, display: display, noise: simtest.Noise(seed, 200*us)}
	p.Stepper = simtest.Started(t, takt.Config{Pacing: pacing, LowLatency: true})
	p.now = time.Duration(seed) * 2100 * us
	return p
}

func (p *phased) play(length time.Duration) (frames []takt.Frame) {
	from := p.now
	for k := int64(1); p.now < from+length; k++ {
		p.now = from + p.display.Duration(k)
		p.last = p.Advance(p.now + p.noise())
		frames = append(frames, p.last)
	}
	simtest.Equal(p.t, "balance", simtest.Balances(p.Ledger()), true)
	return frames
}

func drawn(f takt.Frame) float64 { return float64(f.LastTick) + f.Alpha }

// expectInPhase wants each tick to run in the first frame that shows any of it, and that frame to show a full share.
func (p *phased) expectInPhase(what string) {
	p.t.Helper()
	frames := math.Round(p.display.Hz() / 60)
	since := -1.0
	for _, f := range p.play(2 * time.Second) {
		if f.TickCount > 0 {
			simtest.Equal(p.t, what+": a tick is on time", since < 0 || since == frames && f.TickCount == 1, true)
			since = 0
		}
		if since >= 0 {
			since++
			simtest.Near(p.t, what+": alpha", f.Alpha, since/frames, 0.002)
		}
	}
	simtest.Equal(p.t, what+": it ticked", since > 0, true)
}

func forEachPhased(t *testing.T, test func(p *phased, what string)) {
	for _, pacing := range []takt.Pacing{takt.PaceCapped, takt.PaceHost} {
		for seed, display := range []takt.Rate{takt.Hz(60), takt.Hz(60), takt.Ratio(60000, 1001), takt.Ratio(6006, 100), takt.Hz(120), takt.Ratio(11988, 100), takt.Hz(180), takt.Hz(240)} {
			test(newPhased(t, pacing, display, uint64(seed)), fmt.Sprint(pacing, " on ", display))
		}
	}
}

func TestLowLatencyComesIntoPhaseWithNoVisibleChangeOfSpeed(t *testing.T) {
	forEachPhased(t, func(p *phased, what string) {
		p.play(3 * time.Second)
		frames := p.play(7 * time.Second)
		for i := range frames[1:] {
			speed := (drawn(frames[i+1]) - drawn(frames[i])) * p.display.Hz() / 60
			simtest.Near(t, what+": speed", speed, 1, 0.0021)
		}
		p.expectInPhase(what)
		p.play(time.Minute)
		p.expectInPhase(what + ", a minute later")

		ledger := p.Ledger()
		simtest.Near(t, what+": adjusted", ledger.Adjusted, time.Duration(float64(ledger.Elapsed)*(1-p.display.Hz()/math.Round(p.display.Hz()/60)/60)), time.Second/60)
		simtest.Near(t, what+": owed", ledger.Owed, 0, 2*time.Second/60)
	})
}

func TestLowLatencyComesBackIntoPhase(t *testing.T) {
	for name, trouble := range map[string]func(p *phased){
		"a hitch":  func(p *phased) { p.now += 107 * ms },
		"a stall":  func(p *phased) { p.now += 3007 * ms },
		"a pause":  func(p *phased) { p.Pause(); p.play(time.Second); p.now += 5 * ms; p.Resume() },
		"a freeze": func(p *phased) { simtest.Must(t, p.Freeze(57*ms)) },
		"a Reset":  func(p *phased) { p.now += 507 * ms; p.Reset() },
		"slow motion": func(p *phased) {
			simtest.Must(t, p.RampScale("", 0.37, 0))
			p.play(time.Second)
			simtest.Must(t, p.RampScale("", 1, 0))
		},
		"a new monitor":     func(p *phased) { p.now += 3 * ms; p.display = takt.Ratio(12002, 100) },
		"an uneven monitor": func(p *phased) { p.display = takt.Hz(144); p.play(3 * time.Second); p.display = takt.Hz(60) },
	} {
		forEachPhased(t, func(p *phased, what string) {
			p.play(10 * time.Second)
			trouble(p)
			p.play(12 * time.Second)
			p.expectInPhase(what + ", after " + name)
		})
	}
}

func TestAMissedRefreshDoesNotLoseThePhase(t *testing.T) {
	forEachPhased(t, func(p *phased, what string) {
		p.play(12 * time.Second)
		p.now += p.display.Duration(3)
		p.play(500 * ms)
		p.expectInPhase(what)
	})
}

func TestLowLatencyGivesWayToAScaleThatSteers(t *testing.T) {
	p := newPhased(t, takt.PaceHost, takt.Ratio(60000, 1001), 1)
	p.play(10 * time.Second)
	from, began := drawn(p.last), p.now
	var wanted float64
	for i := range 60 {
		scale, before := []float64{1.0005, 1, 0.9999, 1.001}[i%4], p.now
		simtest.Must(t, p.RampScale("network", scale, 0))
		p.play(time.Second)
		wanted += scale * (p.now - before).Seconds() * 60
	}
	// Holding the phase would have lost 3.6 ticks.
	simtest.Near(t, fmt.Sprint("ticks in ", p.now-began), drawn(p.last)-from, wanted, 0.05)
}

func TestLowLatencyKeepsRealTimeWhereATickIsNoWholeNumberOfFrames(t *testing.T) {
	for _, display := range []takt.Rate{takt.Hz(144), takt.Hz(165), takt.Hz(59), takt.Ratio(6015, 100), takt.Hz(61)} {
		p := newPhased(t, takt.PaceHost, display, 1)
		p.play(time.Minute)
		simtest.Near(t, fmt.Sprint("adjusted on ", display), p.Ledger().Adjusted, 0, 2*ms)
	}
}

func TestACappedLoopWithLowLatencyShowsAllOfEachTick(t *testing.T) {
	for _, hz := range []int{60, 120} {
		rig := simtest.New(t, takt.Config{FrameRate: takt.Hz(hz), LowLatency: true}, clock.SimConfig{Jitter: ms, Seed: 1})
		rig.Draw = 3 * ms
		rig.Play(2 * time.Second)
		for _, f := range rig.Play(4 * time.Second) {
			simtest.Near(t, "alpha", f.Alpha, 1-float64(f.TickCount*(hz-60))/120, 0.001)
		}
		simtest.Equal(t, "ticks", rig.Latest().LastTick, 239)
	}
}

func TestAGameThatSleepsUntilNextTickGetsATickWithLowLatency(t *testing.T) {
	stepper := simtest.Started(t, takt.Config{LowLatency: true})
	var frame takt.Frame
	for range 1000 {
		next, _ := stepper.NextTick()
		frame = stepper.Advance(next + 20*us)
	}
	simtest.Near(t, "ticks", frame.LastTick, 1000, 1)
	simtest.Near(t, "seconds", frame.UITime.Seconds(), 1000.0/60, 0.02)
}

func TestLowLatencyAllocatesNothing(t *testing.T) {
	p := newPhased(t, takt.PaceHost, takt.Hz(60), 1)
	p.play(5 * time.Second)
	simtest.Equal(t, "allocations", testing.AllocsPerRun(100, func() { p.now += 16683 * us; p.Advance(p.now) }), 0)
}
