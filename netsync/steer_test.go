package netsync_test

import (
	"math"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/testkit/simtest"
	"github.com/takt/takt/netsync"
)

func TestIsOnTargetInThreeSeconds(t *testing.T) {
	t.Parallel()
	for seed := range 25 * *seeds {
		w := newWorld(t, seed)
		w.run(3 * time.Second)
		w.run(3*time.Second, w.onTarget)
		w.wantJumps(0)
	}
}

func TestStaysOnTarget(t *testing.T) {
	t.Parallel()
	for seed := range min(2**seeds, 8) {
		w := newWorld(t, seed)
		w.run(3 * time.Second)
		w.run(time.Duration(*seeds)*3*time.Minute, w.onTarget, func() {
			truth := float64(w.truth.Tick) + w.truth.Fraction
			if math.Abs(w.status.ServerTick-truth) > 0.5 || (w.status.RoundTrip-80*ms).Abs() > 15*ms {
				t.Fatalf("seed %d: the server is at %.2f and 80ms away; got %+v", seed, truth, w.status)
			}
		})
		w.wantJumps(0)
	}
}

func TestSteersALoop(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1)
	loop, err := takt.New(takt.Config{Clock: w.sim, FrameRate: takt.Hz(144)})
	simtest.Must(t, err)
	w.client, err = netsync.New(loop, netsync.Config{})
	simtest.Must(t, err)
	// Left alone, the client would drift by two ticks in this time.
	w.sim.At(3*time.Minute, func() { simtest.Must(t, loop.Close()) })
	for frame := range loop.Frames(t.Context()) {
		w.steer(frame)
		if frame.Stamp > 3*time.Second {
			w.onTarget()
		}
	}
	w.wantJumps(0)
}

func TestRecoversWithoutAJump(t *testing.T) {
	t.Parallel()
	for name, change := range map[string]func(*world){
		"round trip doubles":    func(w *world) { w.up, w.down = 80*ms, 80*ms },
		"round trip quadruples": func(w *world) { w.up, w.down = 160*ms, 160*ms },
		"round trip halves":     func(w *world) { w.up, w.down = 20*ms, 20*ms },
		"link turns lopsided":   func(w *world) { w.up = 120 * ms },
		"jitter ends":           func(w *world) { w.jitter = 0 },
		"pings overtake":        func(w *world) { w.pingEvery = 5 * ms },
		"half the pings lost":   func(w *world) { w.loss = 0.5 },
		"a minute of silence":   func(w *world) { w.loss = 1; w.run(time.Minute); w.loss = 0.05 },
		"a local hit-stop": func(w *world) {
			simtest.Must(w.t, w.game.RampScale("hit", 0, 0))
			w.run(100 * ms)
			simtest.Must(w.t, w.game.RampScale("hit", 1, 0))
		},
	} {
		t.Run(name, func(t *testing.T) {
			settled(t, func(w *world) {
				change(w)
				w.run(11 * time.Second)
				w.run(3*time.Second, w.onTarget)
				w.wantJumps(0)
			})
		})
	}
}

func TestJumpsOnceWhenFarOff(t *testing.T) {
	t.Parallel()
	for name, change := range map[string]func(*world){
		"client stalls":      func(w *world) { w.sim.Advance(2 * time.Second) },
		"client pauses":      func(w *world) { w.game.Pause(); w.run(2 * time.Second); w.wantJumps(0); w.game.Resume() },
		"server drops ticks": func(w *world) { w.startServer(w.truth.Tick - 100) },
		"server restarts":    func(w *world) { w.serverShift = -serverOrigin; w.startServer(0) },
		"server at 2^61":     func(w *world) { w.startServer(1 << 61) },
		"route is far worse": func(w *world) { w.up, w.down = 500*ms, 500*ms },
	} {
		t.Run(name, func(t *testing.T) {
			settled(t, func(w *world) {
				change(w)
				w.run(4 * time.Second)
				w.run(3*time.Second, w.onTarget)
				w.wantJumps(1)
			})
		})
	}
}

func TestJumpBeyondSetsTheLimit(t *testing.T) {
	w := newWorld(t, 1)
	w.configure(netsync.Config{JumpBeyond: 2 * time.Second})
	w.run(5 * time.Second)
	w.game.Pause()
	w.run(time.Second)
	w.game.Resume()
	w.run(8*time.Second, func() { // it hurries for the first of them
		if w.status.Scale != 1.05 {
			t.Fatalf("a second behind, the scale is %v; want 1.05", w.status.Scale)
		}
	})
	w.run(7 * time.Second)
	w.onTarget()
	w.wantJumps(0)
}

func TestLeadIsExactOnASteadyLink(t *testing.T) {
	for _, frameEvery := range []time.Duration{4 * ms, 100 * ms} {
		w := newWorld(t, 1)
		w.jitter, w.ppm, w.frameEvery = 0, 0, frameEvery
		w.game = newStepper(t, takt.Config{KeepJitter: true})
		w.configure(netsync.Config{Margin: 60 * ms})
		w.run(10 * time.Second)
		if math.Abs(w.lead()-6) > 1e-3 || w.status.RoundTrip != 80*ms || w.status.Margin != 60*ms {
			t.Errorf("the lead is %v ticks; want 6, for 40ms + 60ms (%+v)", w.lead(), w.status)
		}
	}
}

func TestSharedSlowMotionShortensTheLead(t *testing.T) {
	t.Parallel()
	settled(t, func(w *world) {
		for _, scale := range []float64{0.25, 1, 2} {
			simtest.Must(t, w.server.RampScale("", scale, time.Second))
			w.run(w.down)
			simtest.Must(t, w.game.RampScale("", scale, time.Second))
			w.run(10 * time.Second)
			w.run(time.Second, w.onTarget)
			if w.status.ServerScale != scale || math.Abs(w.frame.Scale/scale-1) > 0.0501 {
				t.Fatalf("at a scale of %v, the client runs at %v and sees %v", scale, w.frame.Scale, w.status.ServerScale)
			}
		}
		w.wantJumps(0)
	})
}

func TestSharedPauseKeepsTheLead(t *testing.T) {
	t.Parallel()
	settled(t, func(w *world) {
		w.server.Pause()
		w.run(w.down)
		w.game.Pause()
		w.run(time.Minute)
		if w.status.ServerScale != 0 || w.status.Scale != 1 {
			t.Fatalf("in a pause, the status is %+v", w.status)
		}
		w.server.Resume()
		w.run(w.down)
		w.game.Resume()
		w.run(time.Second)
		w.run(3*time.Second, w.onTarget)
		w.wantJumps(0)
	})
}

func TestClientCanFollowServerScale(t *testing.T) {
	t.Parallel()
	settled(t, func(w *world) {
		follow := func() { simtest.Must(t, w.game.SetScale(w.status.ServerScale)) }
		for _, scale := range []float64{0.5, 0, 1} {
			simtest.Must(t, w.server.SetScale(scale))
			w.run(10*time.Second, follow)
			if w.status.ServerScale != scale {
				t.Fatalf("ServerScale is %v; want %v", w.status.ServerScale, scale)
			}
		}
		w.run(time.Second, follow, w.onTarget)
	})
}

func TestKeepsNearAnOverloadedServer(t *testing.T) {
	t.Parallel()
	settled(t, func(w *world) {
		// The server loses a third of its ticks, while it claims full speed.
		for range 200 {
			w.run(50 * ms)
			w.startServer(w.truth.Tick - 1)
			w.readServer()
			if math.Abs(w.lead()) > 45 {
				t.Fatalf("the lead has grown to %.1f ticks", w.lead())
			}
		}
	})
}
