package recipes

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"runtime/trace"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/capture"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/internal/testkit/simtest"
	"github.com/takt/takt/stats"
)

func logHitches(ctx context.Context, cfg takt.Config) (*takt.Loop, error) {
	monitor, err := stats.New(stats.Config{Stacks: true})
	if err != nil {
		return nil, err
	}
	go monitor.LogLateFrames(ctx, log.Default())
	cfg.Observers = append(cfg.Observers, monitor)
	return takt.New(cfg)
}

// game is slow to find paths on every tenth tick.
type game struct {
	loop *takt.Loop
	sim  *clock.Sim
}

func (g *game) findPaths(tick takt.Tick) {
	defer g.loop.Zone("pathfind").End()
	if tick.Index%10 == 0 {
		g.sim.Advance(time.Duration(tick.Index) * 4 * ms)
	}
}

func (g *game) play(t *testing.T, frames int64) {
	for frame := range g.loop.Frames(t.Context()) {
		for tick := range frame.Ticks() {
			g.findPaths(tick)
		}
		if frame.Index == frames {
			break
		}
	}
}

type lineWriter chan string

func (w lineWriter) Write(line []byte) (int, error) {
	w <- string(line)
	return len(line), nil
}

func TestLogHitches(t *testing.T) {
	logged := make(lineWriter, 1)
	defer log.SetOutput(log.Writer())
	log.SetOutput(logged)
	sim := clock.NewSim(clock.SimConfig{})
	loop, err := logHitches(t.Context(), takt.Config{TickRate: takt.Hz(50), Clock: sim})
	simtest.Must(t, err)
	(&game{loop, sim}).play(t, 15)
	if line := <-logged; !strings.HasSuffix(line, `frame 11 was 20ms late: update, zone "pathfind"`+"\n") {
		t.Errorf("logged %q", line)
	}
}

func describe(monitor *stats.Monitor) string {
	recent := monitor.Recent(5 * time.Second)
	return fmt.Sprintf("holds its rate: %v, %d late, p99 %v, headroom %.0f%%",
		recent.HoldsRate, recent.Late, recent.FrameTime.P99, 100*recent.Headroom)
}

func TestReadAMonitor(t *testing.T) {
	monitor, err := stats.New(stats.Config{})
	simtest.Must(t, err)
	sim := clock.NewSim(clock.SimConfig{})
	(&game{newLoop(t, takt.Config{TickRate: takt.Hz(50), Clock: sim, Observers: []takt.Observer{monitor}}), sim}).play(t, 15)
	simtest.Equal(t, "the figures", describe(monitor), "holds its rate: false, 1 late, p99 40ms, headroom 88%")
}

func saveTraceOnHitch(monitor *stats.Monitor) error {
	flight := trace.NewFlightRecorder(trace.FlightRecorderConfig{MinAge: 5 * time.Second})
	if err := flight.Start(); err != nil {
		return err
	}
	defer flight.Stop()
	for late := range monitor.LateFrames() {
		if late.By > 50*time.Millisecond {
			break
		}
	}
	file, err := os.Create("hitch.trace")
	if err != nil {
		return err
	}
	_, err = flight.WriteTo(file)
	return errors.Join(err, file.Close())
}

func TestSaveTraceOnHitch(t *testing.T) {
	t.Chdir(t.TempDir())
	monitor, err := stats.New(stats.Config{})
	simtest.Must(t, err)
	sim := clock.NewSim(clock.SimConfig{})
	saved := make(chan error)
	go func() { saved <- saveTraceOnHitch(monitor) }()
	for !trace.IsEnabled() {
		time.Sleep(ms)
	}
	(&game{newLoop(t, takt.Config{Clock: sim, Observers: []takt.Observer{monitor}}), sim}).play(t, 25)
	simtest.Must(t, <-saved)
	file, err := os.ReadFile("hitch.trace")
	simtest.Must(t, err)
	simtest.Equal(t, "it is a trace with the zone", bytes.HasPrefix(file, []byte("go 1.")) && bytes.Contains(file, []byte("pathfind")), true)
}

func record(ctx context.Context, cfg takt.Config, world *World, readInput func() []byte) error {
	recorder, err := capture.Create("game.takt", capture.Config{Loop: cfg, Save: world.Save, Stacks: true})
	if err != nil {
		return err
	}
	cfg.Observers = append(cfg.Observers, recorder)
	loop, err := takt.New(cfg)
	if err != nil {
		return errors.Join(err, recorder.Close())
	}
	for frame := range loop.Frames(ctx) {
		for tick := range frame.Ticks() {
			input := readInput() // bytes, in any form
			if err := recorder.Input(tick.Index, input); err != nil {
				log.Print(err)
			}
			world.Apply(input)
			world.Step(tick.Delta)
			recorder.Checksum(tick.Index, world.Checksum())
		}
	}
	return errors.Join(loop.Close(), recorder.Close()) // an error says what was lost, if anything
}

func replay(file *os.File) (World, error) {
	reader, err := capture.NewReader(file)
	if err != nil {
		return World{}, err
	}
	world := loadWorld(reader.Header())
	for frame := range reader.Replay() {
		for tick := range frame.Ticks() {
			world.Apply(reader.Input(tick.Index))
			world.Step(tick.Delta)
			reader.Verify(tick.Index, world.Checksum())
		}
	}
	return world, reader.Err() // it names the first tick that differs
}

func replayFile(t *testing.T, path string) World {
	t.Helper()
	file, err := os.Open(path)
	simtest.Must(t, err)
	world, err := replay(file)
	simtest.Must(t, errors.Join(err, file.Close()))
	return world
}

func TestRecordAndReplay(t *testing.T) {
	t.Chdir(t.TempDir())
	runFor(t, time.Second, func(ctx context.Context, t *testing.T) {
		world := World{X: 100}
		simtest.Must(t, record(ctx, takt.Config{}, &world, func() []byte { return []byte{byte(world.X)} }))
		simtest.Equal(t, "ticks", world.X, 160)
		simtest.Equal(t, "the replayed world", replayFile(t, "game.takt"), world)
	})
}

func TestARecordingOnASimulatedClockLosesNothing(t *testing.T) {
	t.Chdir(t.TempDir())
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	sim := clock.NewSim(clock.SimConfig{})
	sim.At(10*time.Minute+time.Millisecond, cancel)
	var world World
	simtest.Must(t, record(ctx, takt.Config{Clock: sim}, &world, func() []byte { return []byte{byte(world.X)} }))
	simtest.Equal(t, "ticks", world.X, 36_000)
	simtest.Equal(t, "the replayed world", replayFile(t, "game.takt"), world)
}

func watchAReplay(ctx context.Context, reader *capture.Reader, world *World, draw func(takt.Frame)) error {
	loop, err := reader.Watch(takt.Config{FrameRate: takt.Hz(144), LowLatency: true})
	if err != nil {
		return err
	}
	defer loop.Close()
	for frame := range loop.Frames(ctx) {
		for tick := range reader.Ticks(frame) {
			world.Apply(reader.Input(tick.Index))
			world.Step(tick.Delta)
			reader.Verify(tick.Index, world.Checksum())
		}
		draw(frame)
		if frame.Limited { // the recording has ended
			break
		}
	}
	return errors.Join(reader.Err(), loop.Err())
}

func TestWatchAReplay(t *testing.T) {
	t.Chdir(t.TempDir())
	world := World{X: 100}
	runFor(t, time.Second, func(ctx context.Context, t *testing.T) {
		simtest.Must(t, record(ctx, takt.Config{}, &world, func() []byte { return []byte{byte(world.X)} }))
	})
	runFor(t, time.Minute, func(ctx context.Context, t *testing.T) {
		file, err := os.ReadFile("game.takt")
		simtest.Must(t, err)
		reader, err := capture.NewReader(bytes.NewReader(file))
		simtest.Must(t, err)
		watched, frames := loadWorld(reader.Header()), 0
		simtest.Must(t, watchAReplay(ctx, reader, &watched, func(takt.Frame) { frames++ }))
		simtest.Equal(t, "the world", watched, world)
		simtest.Near(t, "frames", frames, 147, 3)
	})
}

func keepTheLastSeconds(loop *takt.Loop, cfg takt.Config, world *World) (*capture.Ring, error) {
	ring, err := capture.NewRing(30*time.Second, capture.Config{Loop: cfg, Save: world.Save})
	if err != nil {
		return nil, err
	}
	loop.AddObserver(ring)
	return ring, nil
}

func reportABug(ring *capture.Ring) error {
	return ring.Save("bug.takt")
}

func TestKeepTheLastSeconds(t *testing.T) {
	t.Chdir(t.TempDir())
	runFor(t, time.Minute, func(ctx context.Context, t *testing.T) {
		var world World
		loop := newLoop(t, takt.Config{})
		ring, err := keepTheLastSeconds(loop, takt.Config{}, &world)
		simtest.Must(t, err)
		for frame := range loop.Frames(ctx) {
			for tick := range frame.Ticks() {
				world.Step(tick.Delta)
			}
		}
		simtest.Must(t, reportABug(ring))
		simtest.Equal(t, "the replayed world", replayFile(t, "bug.takt"), world)
	})
}

type whilePlaying struct{ monitor *stats.Monitor }

func (w whilePlaying) Observe(frame takt.Frame, timing takt.Timing) {
	if !frame.Paused {
		w.monitor.Observe(frame, timing)
	}
}

func (w whilePlaying) Unwrap() []takt.Observer { return []takt.Observer{w.monitor} }

func TestAWrappedMonitorNamesTheFunctionAndNotThePause(t *testing.T) {
	simtest.SkipWithoutStacks(t)
	synctest.Test(t, func(t *testing.T) {
		monitor, err := stats.New(stats.Config{Stacks: true, IgnoreGC: true})
		simtest.Must(t, err)
		loop := simtest.NewLoop(t, takt.Config{Observers: []takt.Observer{whilePlaying{monitor}}})
		for range 100 {
			switch simtest.Next(t, loop).Index {
			case 10:
				loop.Pause()
			case 70:
				loop.Resume()
			case 80:
				time.Sleep(time.Second)
			}
		}
		late := monitor.Total().LastLate
		simtest.Equal(t, "late frames", fmt.Sprintf("%d %d %s", len(late), late[0].Index, late[0].State), "1 81 sleep")
	})
}
