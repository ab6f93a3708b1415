package motion

import (
	"math"
	"math/rand/v2"
	"time"
)

const ms = time.Millisecond

// Case is a run of frames.
type Case struct {
	Name   string
	Frames []Frame
	Spikes bool // the stamps are clean apart from single spikes
}

// Disturbed returns a minute of a display that shows every frame on its refresh, for each
// way in which real stamps go wrong. Sizes that are parts of a frame are those seen at 60 Hz.
func Disturbed(hz float64, seed uint64) []Case {
	random := rand.New(rand.NewPCG(seed, 0))
	period := float64(time.Second) / hz
	origin, phase := time.Duration(random.Int64N(int64(time.Hour))), 20+random.IntN(77)
	type disturbance func(k int, at time.Duration) time.Duration
	steady := func(name string, stamp disturbance) Case {
		c := Case{Name: name}
		for k := range int(60 * hz) {
			at := origin + time.Duration(float64(k)*period)
			c.Frames = append(c.Frames, Frame{Stamp: stamp(k, at), Shown: at})
		}
		return c
	}
	cut := func(step time.Duration) disturbance {
		return func(_ int, at time.Duration) time.Duration { return at.Truncate(step) }
	}
	moved := func(every, first int, by time.Duration) disturbance {
		return func(k int, at time.Duration) time.Duration {
			if k%every == first {
				at += time.Duration(float64(by) * 60 / hz)
			}
			return at
		}
	}
	late, early := steady("one in 97 late", moved(97, phase, 14800*time.Microsecond)), steady("one in 97 early", moved(97, phase, -14*ms))
	late.Spikes, early.Spikes = true, true
	return []Case{
		steady("±1 ms of noise", func(_ int, at time.Duration) time.Duration {
			return at + time.Duration(random.Int64N(int64(2*ms))) - ms
		}),
		steady("cut to 1 ms", cut(ms)),
		late, early,
		steady("in pairs", moved(2, 1, 16367*time.Microsecond)),
		steady("cut to 15.625 ms", cut(15625*time.Microsecond)),
		steady("cut to 100 ms", cut(100*ms)),
	}
}

// Varying returns a minute or so of frames whose lengths really vary, in several ways.
// Each is shown at the next one's stamp.
func Varying(hz float64, seed uint64) []Case {
	random := rand.New(rand.NewPCG(seed, 1))
	period := float64(time.Second) / hz
	varying := func(name string, refreshes func(k int) float64) Case {
		c := Case{Name: name}
		var at time.Duration
		for k := range int(60 * hz) {
			next := at + time.Duration(refreshes(k)*period)
			c.Frames, at = append(c.Frames, Frame{Stamp: at, Shown: next}), next
		}
		return c
	}
	twoIf := func(missed bool) float64 {
		if missed {
			return 2
		}
		return 1
	}
	chance := func(p float64) func(int) float64 { return func(int) float64 { return twoIf(random.Float64() < p) } }
	var inBurst bool
	walk, scene := 1.5, 1.0
	return []Case{
		varying("every tenth refresh missed", func(k int) float64 { return twoIf(k%10 == 9) }),
		varying("every other refresh missed", func(k int) float64 { return twoIf(k%2 == 1) }),
		varying("0.3% of refreshes missed", chance(0.003)),
		varying("2% of refreshes missed", chance(0.02)),
		varying("10% of refreshes missed", chance(0.1)),
		varying("40% of refreshes missed", chance(0.4)),
		varying("bursts of missed refreshes", func(int) float64 {
			inBurst = random.Float64() < map[bool]float64{false: 0.02, true: 0.8}[inBurst]
			return twoIf(inBurst)
		}),
		varying("hitches", func(int) float64 { return 1 + (twoIf(random.IntN(100) == 0)-1)*float64(1+random.IntN(8)) }),
		varying("random lengths", func(int) float64 { return 0.6 + 1.2*random.Float64() }),
		varying("a slow wave", func(k int) float64 { return 1.3 + 0.3*math.Sin(float64(k)/50) }),
		varying("a slow wave with noise", func(k int) float64 { return 1.3 + 0.3*math.Sin(float64(k)/50) + 0.1*random.Float64() }),
		varying("a random walk", func(int) float64 {
			walk = min(max(walk+0.03*random.NormFloat64(), 0.7), 2.5)
			return walk
		}),
		varying("scenes", func(k int) float64 {
			if k%90 == 89 {
				scene = 1 + 1.5*random.Float64()
			}
			return scene
		}),
	}
}
