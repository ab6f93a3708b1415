package capture

import (
	"bytes"
	"context"
	"flag"
	"math"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"
	"pgregory.net/rapid"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/internal/testkit/simtest"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line, parsed later, can still override it
	if slices.ContainsFunc(os.Args, func(arg string) bool { return strings.HasPrefix(arg, "-test.fuzz") }) {
		os.Exit(m.Run()) // the fuzzer leaves a goroutine of its own
	}
	goleak.VerifyTestMain(m, goleak.IgnoreTopFunction("runtime.gopark")) // js/wasm's own
}

func drawRate(t *rapid.T, label string) takt.Rate {
	return rapid.SampledFrom([]takt.Rate{
		takt.Hz(2), takt.Hz(30), takt.Hz(60), takt.Hz(144), takt.Hz(1000), takt.Ratio(60000, 1001), takt.Every(33366 * time.Microsecond),
	}).Draw(t, label)
}

func drawDuration(t *rapid.T, label string, least, most time.Duration) time.Duration {
	return time.Duration(rapid.Int64Range(int64(least), int64(most)).Draw(t, label))
}

func drawConfig(t *rapid.T) takt.Config {
	cfg := takt.Config{
		TickRate:   drawRate(t, "tick rate"),
		Policy:     rapid.SampledFrom([]takt.Policy{takt.CatchUp, takt.Queue, takt.OnePerFrame, takt.Variable}).Draw(t, "policy"),
		Pacing:     rapid.SampledFrom([]takt.Pacing{takt.PaceCapped, takt.PaceServer, takt.PaceUncapped, takt.PaceHost, takt.PaceHost}).Draw(t, "pacing"),
		MaxBacklog: rapid.SampledFrom([]time.Duration{0, 40 * time.Millisecond, takt.NoBacklogLimit}).Draw(t, "backlog"),
		MaxCatchUp: rapid.SampledFrom([]float64{0, 1.25}).Draw(t, "catch-up"),
		KeepJitter: rapid.Bool().Draw(t, "keep jitter"),
		SavedTick:  rapid.SampledFrom([]takt.Tick{{}, {Index: 900}, {Index: 900, Time: time.Hour}}).Draw(t, "saved"),
		Unfocused:  takt.UnfocusedConfig{FrameRate: drawRate(t, "unfocused rate"), Pause: rapid.Bool().Draw(t, "pause unfocused")},
	}
	if rapid.Bool().Draw(t, "own frame rate") {
		cfg.FrameRate = drawRate(t, "frame rate")
	}
	if cfg.Policy == takt.CatchUp && cfg.MaxCatchUp == 0 && rapid.Bool().Draw(t, "least frame rate") {
		cfg.MinFrameRate = drawRate(t, "least")
	}
	preset := rapid.IntRange(0, 3).Draw(t, "preset")
	cfg.Quirks = takt.Quirks{Destiny: preset == 2, XNA: preset == 3, ForceOneTick: new(atomic.Bool)}
	return cfg
}

// drawControl returns one use of a control.
func drawControl(t *rapid.T, loop *takt.Loop, forceOne *atomic.Bool) func() {
	rate, count, on := drawRate(t, "rate"), rapid.IntRange(1, 5).Draw(t, "count"), rapid.Bool().Draw(t, "on")
	scale, over := rapid.Float64Range(0, 8).Draw(t, "scale"), drawDuration(t, "ramp", 0, 300*time.Millisecond)
	controls := []func(){
		loop.Pause, loop.Resume, loop.Reset, loop.ClearFrameRate,
		func() {
			simtest.Must(t, loop.SetPacing([]takt.Pacing{takt.PaceCapped, takt.PaceServer, takt.PaceHost}[count%3]))
		},
		func() { simtest.Must(t, loop.Step(count)) },
		func() { simtest.Must(t, loop.Sprint(count)) },
		func() { simtest.Must(t, loop.SetScale(scale)) },
		func() { simtest.Must(t, loop.RampScale("slow motion", scale, over)) },
		func() { simtest.Must(t, loop.SetTickRate(rate)) },
		func() { simtest.Must(t, loop.SetFrameRate(rate)) },
		loop.Thaw,
		func() { loop.SetFocused(on) },
		func() { simtest.Must(t, loop.Freeze(over)) },
		func() { loop.SetTickLimit(loop.Latest().LastTick + int64(count*count) - 2) },
		func() { loop.SetTickLimit(loop.Latest().LastTick + int64(count)) },
		func() { loop.SetTickLimit(math.MaxInt64) },
		func() { forceOne.Store(on) },
	}
	return controls[rapid.IntRange(0, len(controls)-1).Draw(t, "control")]
}

func TestReplayGivesTheSameFrames(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		sim := clock.NewSim(clock.SimConfig{
			Start: drawDuration(t, "start", -time.Hour, time.Hour), Jitter: drawDuration(t, "jitter", 0, 5*time.Millisecond),
			Resolution: rapid.SampledFrom([]time.Duration{0, 15600 * time.Microsecond}).Draw(t, "resolution"),
		})
		for range rapid.IntRange(0, 4).Draw(t, "faults") {
			sim.Stall(drawDuration(t, "stall at", 0, 2*time.Second), drawDuration(t, "stall", 0, time.Second))
			sim.Jump(drawDuration(t, "jump at", 0, 2*time.Second), drawDuration(t, "jump", -time.Second, time.Second))
		}
		cfg := drawConfig(t)
		var file bytes.Buffer
		var live simtest.Witness
		recorder, err := NewRecorder(&file, Config{Loop: cfg, Buffer: 16, Lossless: true})
		simtest.Must(t, err)
		defer func() { _ = recorder.Close() }()
		cfg.Clock, cfg.Observers = sim, []takt.Observer{recorder, &live}
		loop, err := takt.New(cfg)
		simtest.Must(t, err)
		for range rapid.IntRange(0, 30).Draw(t, "controls") {
			sim.At(drawDuration(t, "at", 0, 2*time.Second), drawControl(t, loop, cfg.Quirks.ForceOneTick))
		}
		costs := rapid.SliceOfN(rapid.Int64Range(0, 30e6), 1, 9).Draw(t, "costs")
		for range 2 { // ranging again re-anchors
			for frame := range loop.Frames(context.Background()) {
				for range frame.Ticks() {
					sim.Advance(time.Duration(costs[0] / 64))
				}
				sim.Advance(time.Duration(costs[int(frame.Index)%len(costs)]))
				if frame.Index%100 == 0 {
					break
				}
				loop.EndWork()
				sim.Advance(time.Duration(costs[0]))
			}
			sim.Advance(time.Second)
		}
		simtest.Must(t, recorder.Close())
		checkReplay(t, file.Bytes(), live)
	})
}

// A Stepper sees stamps that a Loop never gives it, such as a short step back.
func TestReplayOfAStepper(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cfg := drawConfig(t)
		var file bytes.Buffer
		var live simtest.Witness
		recorder, err := NewRecorder(&file, Config{Loop: cfg})
		simtest.Must(t, err)
		stepper, err := takt.NewStepper(cfg)
		simtest.Must(t, err)
		var now time.Duration
		recorder.Observe(stepper.Advance(now), takt.Timing{})
		for _, step := range rapid.SliceOfN(rapid.Int64Range(-400e6, 400e6), 1, 50).Draw(t, "steps") {
			now += time.Duration(step)
			frame := stepper.Advance(now)
			recorder.Observe(frame, takt.Timing{})
			live.Observe(frame, takt.Timing{})
		}
		simtest.Must(t, recorder.Close())
		checkReplay(t, file.Bytes(), live)
	})
}

func checkReplay(t *rapid.T, recording []byte, live simtest.Witness) {
	reader, err := NewReader(bytes.NewReader(recording))
	simtest.Must(t, err)
	var replayed simtest.Witness
	for frame, timing := range reader.Replay() {
		if i := len(replayed.Frames); frame != live.Frames[i] || timing != live.Timings[i] {
			t.Fatalf("replayed %+v %+v\nrecorded %+v %+v", frame, timing, live.Frames[i], live.Timings[i])
		}
		replayed.Observe(frame, timing)
	}
	if left := len(live.Frames) - len(replayed.Frames); reader.Err() != nil || reader.Truncated() || left > 0 {
		t.Fatalf("%d frames not replayed; error %v, truncated %v", left, reader.Err(), reader.Truncated())
	}
}
