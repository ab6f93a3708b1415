package simdisplay

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/internal/measure"
	"github.com/takt/takt/vblank"
)

// Work gives what a frame costs. It draws on random only, so every loop meets the same frames.
type Work func(random *rand.Rand, at time.Duration) (cpu, gpu time.Duration)

// Scene is a game on a display.
type Scene struct {
	Ticks, Display takt.Rate
	// Depth is that of the swap chain. With Feedback, the game learns when each frame was shown.
	Depth    int
	Feedback bool
	Work     Work
	// Length includes WarmUp, which is left out of the figures.
	Length time.Duration
	// Seed fixes the work, and the display's phase at the launch.
	Seed uint64
}

// WarmUp is the time that every loop has to settle.
const WarmUp = 10 * time.Second

// stage is one run of a scene.
type stage struct {
	Scene
	sim     *clock.Sim
	display *Display
	random  *rand.Rand
	meter   Meter
}

func (s Scene) stage() *stage {
	st := &stage{Scene: s, sim: clock.NewSim(clock.SimConfig{}), random: rand.New(rand.NewPCG(s.Seed, 0))}
	st.display = New(st.sim, s.Display, time.Duration(st.random.Int64N(int64(s.Display.Interval()))))
	st.display.Depth, st.meter = s.Depth, Meter{Period: s.Display.Interval(), From: min(WarmUp, s.Length/2)}
	return st
}

func (st *stage) figures() Figures {
	figures, _ := st.meter.Figures()
	return figures
}

// Play runs a takt loop. Under takt.PaceVblank it follows the manual's recipe for a game with its own window.
func (s Scene) Play(cfg takt.Config) (Figures, error) {
	st := s.stage()
	cfg.TickRate, cfg.Clock = s.Ticks, st.sim
	if cfg.Pacing == takt.PaceVblank {
		swaps := new(vblank.Swaps)
		swaps.SetReportedRate(math.Floor(s.Display.Hz())) // as window libraries round it
		cfg.Vblank.Display = swaps
	}
	loop, err := takt.New(cfg)
	if err != nil {
		return Figures{}, err
	}
	for frame := range loop.Frames(context.Background()) {
		polled := st.sim.Now()
		cpu, gpu := s.Work(st.random, polled)
		st.sim.Advance(cpu)
		loop.EndWork()
		shown := st.display.Swap(gpu, func(at time.Duration) {
			if s.Feedback {
				st.sim.At(at+ReportDelay, func() { loop.Presented(frame.Index, at) })
			}
		})
		st.meter.Add(PictureOf(&frame, polled, shown))
		if polled >= s.Length {
			break
		}
	}
	return st.figures(), loop.Close()
}

// ReportDelay is how long a show time takes to reach the game.
const ReportDelay = 500 * time.Microsecond

// BestLead returns the shortest fixed lead that would have missed only one refresh in a thousand.
func (s Scene) BestLead() time.Duration {
	st := s.stage()
	var needs []time.Duration
	for at := time.Duration(0); at < s.Length; at += s.Display.Interval() {
		cpu, gpu := s.Work(st.random, at)
		if at > st.meter.From {
			needs = append(needs, cpu+gpu)
		}
	}
	slices.Sort(needs)
	return measure.Percentile(needs, 0.999)
}

// Limit returns the least latency that an interpolated picture can have with this lead.
func (s Scene) Limit(lead time.Duration) time.Duration {
	tick, refresh := s.Ticks.Interval(), s.Display.Interval()
	limit := tick/2 + lead + tick - refresh
	if frames := s.Display.Hz() / s.Ticks.Hz(); math.Abs(frames/math.Round(frames)-1) > 0.002 {
		limit += refresh / 2
	}
	return limit
}

// Steady is work that varies by a tenth either way.
func Steady(cpu, gpu time.Duration) Work {
	return func(random *rand.Rand, _ time.Duration) (time.Duration, time.Duration) {
		return times(cpu, 0.9+0.2*random.Float64()), times(gpu, 0.9+0.2*random.Float64())
	}
}

// Spiky is Steady, but one frame in a hundred takes up to twice as long on the CPU.
func Spiky(cpu, gpu time.Duration) Work {
	return func(random *rand.Rand, at time.Duration) (time.Duration, time.Duration) {
		onCPU, onGPU := Steady(cpu, gpu)(random, at)
		if size := random.Float64(); random.IntN(100) == 0 {
			onCPU += times(cpu, size)
		}
		return onCPU, onGPU
	}
}

// Scenes is Steady, but every 7 s both costs change, to between 0.6 and 1.6 times their size.
func Scenes(cpu, gpu time.Duration) Work {
	return func(random *rand.Rand, at time.Duration) (time.Duration, time.Duration) {
		scene := rand.New(rand.NewPCG(uint64(at/(7*time.Second)), uint64(cpu)))
		return Steady(times(cpu, 0.6+scene.Float64()), times(gpu, 0.6+scene.Float64()))(random, at)
	}
}

func times(d time.Duration, factor float64) time.Duration { return time.Duration(float64(d) * factor) }
