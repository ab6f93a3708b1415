package netsync_test

import (
	"context"
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/fleet"
	"github.com/takt/takt/internal/testkit/simtest"
	"github.com/takt/takt/netsync"
)

// overloaded is a server that runs until the context ends. Each tick calls work.
type overloaded func(ctx context.Context, w *world, work func())

func overloadedServers() map[string]overloaded {
	loop := func(policy takt.Policy) overloaded {
		return func(ctx context.Context, w *world, work func()) {
			loop, err := takt.New(takt.Config{Pacing: takt.PaceServer, Policy: policy, Clock: w.sim})
			simtest.Must(w.t, err)
			w.read = func() netsync.Reading { return netsync.Read(loop.Latest(), loop.Now()) }
			for frame := range loop.Frames(ctx) {
				for range frame.Ticks() {
					work()
				}
			}
		}
	}
	match := func(byHand bool) overloaded {
		return func(ctx context.Context, w *world, work func()) {
			f, err := fleet.New(fleet.Config{Clock: w.sim, Report: func(fleet.Incident) {}})
			simtest.Must(w.t, err)
			var latest netsync.Reading
			match, err := f.Add(fleet.LoopConfig{Tick: func(tick fleet.Tick) error {
				latest = netsync.Reading{Clock: tick.Due, Tick: tick.Index, Speed: 60}
				work()
				return nil
			}})
			simtest.Must(w.t, err)
			w.read = match.Reading
			if byHand {
				w.read = func() netsync.Reading { return latest.At(f.Now()) }
			}
			_ = f.Run(ctx)
		}
	}
	return map[string]overloaded{
		"a loop": loop(takt.CatchUp), "a queue": loop(takt.Queue), "one a frame": loop(takt.OnePerFrame),
		"a match": match(false), "a match read by hand": match(true),
	}
}

func TestAClientFollowsAnOverloadedServer(t *testing.T) {
	t.Parallel()
	for name, serve := range overloadedServers() {
		for _, speed := range sweep(1, 0.83, 0.25, 0.95, 0.5) {
			t.Run(fmt.Sprint(name, " at ", speed), func(t *testing.T) {
				for seed := range 2 * *seeds {
					followOverload(newWorld(t, seed), serve, speed, time.Duration(seed%2)*10*time.Second)
				}
			})
		}
	}
}

// followOverload has the server overloaded for a minute, and then healthy.
func followOverload(w *world, serve overloaded, speed float64, from time.Duration) {
	const settling = 10 * time.Second
	until, tolerance := from+time.Minute, 0.05
	if speed < 0.5 { // its ticks are so far apart that their times are a coarse measure
		tolerance = 0.1
	}
	ctx, cancel := context.WithCancel(w.t.Context())
	defer cancel()
	w.sim.At(until+2*settling, cancel)
	var frame func()
	frame = func() {
		w.sim.At(w.sim.Now()+w.frameEvery, frame)
		before, now := w.status, w.sim.Now()
		w.steer(w.game.Advance(now))
		slowed := now > from+settling && now < until
		switch {
		case w.status.ServerTick < before.ServerTick:
			w.t.Fatalf("at %v the server's tick went from %v to %v", now, before.ServerTick, w.status.ServerTick)
		case slowed && (math.Abs(w.status.ServerScale-speed) > tolerance || w.lead() < 0 && speed >= 0.5 || w.lead() > 8):
			w.t.Fatalf("at %v the lead is %.1f ticks (%+v)", now, w.lead(), w.status)
		case now > until+settling:
			w.onTarget()
		}
	}
	w.sim.At(0, frame)
	serve(ctx, w, func() {
		if now := w.sim.Now(); now >= from && now < until {
			w.sim.Advance(time.Duration(float64(time.Second) / 60 / speed))
		}
	})
	w.wantJumps(0)
}

func TestAClientFollowsAServerThatAloneIsSlowedOrPaused(t *testing.T) {
	t.Parallel()
	settled(t, func(w *world) {
		for _, scale := range []float64{0.5, 0.1, 1, 0, 1} {
			simtest.Must(t, w.server.SetScale(scale))
			w.run(8 * time.Second)
			if w.status.ServerScale != scale || math.Abs(w.frame.Scale-scale) > scale/5 {
				t.Fatalf("at a scale of %v, the client runs at %v and sees %v", scale, w.frame.Scale, w.status.ServerScale)
			}
		}
		w.run(time.Second, w.onTarget)
		w.wantJumps(0)
	})
}

func TestWholeTicksAtALowRateAreNotTakenForOverload(t *testing.T) {
	w := newWorld(t, 1)
	cfg := takt.Config{TickRate: takt.Hz(2), KeepJitter: true}
	w.server, w.game = newStepper(t, cfg), newStepper(t, cfg)
	w.configure(netsync.Config{})
	w.deliver = func(s netsync.Sample) { s.Server.Fraction = 0; w.add(s) }
	w.run(2 * time.Second)
	w.run(time.Minute, func() {
		if w.status.ServerScale != 1 {
			t.Fatalf("at %v: %+v", w.frame.Stamp, w.status)
		}
	})
}
