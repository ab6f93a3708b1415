package capture_test

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/capture"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/internal/testkit/simtest"
	"github.com/takt/takt/interp"
)

// recordToWatch records 10 s at 144 Hz, from the frame after from on. A tick's input and checksum come from its Index.
func recordToWatch(t *testing.T, cfg takt.Config, from int64, control func(*takt.Loop, takt.Frame)) (file []byte, ticks []takt.Tick) {
	var out bytes.Buffer
	cfg.FrameRate = takt.Hz(144)
	recorder, err := capture.NewRecorder(&out, capture.Config{Loop: cfg, Lossless: true})
	simtest.Must(t, err)
	simtest.PlayEach(t, cfg, 10*time.Second, func(loop *takt.Loop, _ *clock.Sim, frame takt.Frame) {
		if frame.Index == from {
			loop.AddObserver(recorder)
		}
		for tick := range frame.Ticks() {
			if frame.Index > from {
				simtest.Must(t, recorder.Input(tick.Index, fmt.Append(nil, tick.Index)))
				recorder.Checksum(tick.Index, uint64(tick.Index))
				ticks = append(ticks, tick)
			}
		}
		if control != nil {
			control(loop, frame)
		}
	})
	simtest.Must(t, recorder.Close())
	return out.Bytes(), ticks
}

// watch plays a recording to its end on a display, and returns how long that took.
func watch(t *testing.T, file []byte, hz int, each func(*takt.Loop, takt.Frame, []takt.Tick)) (ticks []takt.Tick, took time.Duration) {
	reader, err := capture.NewReader(bytes.NewReader(file))
	simtest.Must(t, err)
	loop, err := reader.Watch(takt.Config{FrameRate: takt.Hz(hz), Clock: clock.NewSim(clock.SimConfig{})})
	simtest.Must(t, err)
	defer loop.Close()
	for frame := range loop.Frames(t.Context()) {
		if frame.Limited {
			break
		}
		for tick := range reader.Ticks(frame) {
			simtest.Equal(t, "input", string(reader.Input(tick.Index)), fmt.Sprint(tick.Index))
			reader.Verify(tick.Index, uint64(tick.Index))
			ticks, took = append(ticks, tick), frame.UITime
		}
		if each != nil {
			each(loop, frame, ticks)
		}
	}
	simtest.Must(t, reader.Err())
	simtest.Equal(t, "checksums", reader.Verified(), int64(len(ticks)))
	return ticks, took
}

func TestAWatchedReplayHasTheRecordedTicksAndSpeedOnAnyDisplay(t *testing.T) {
	newRate := func(loop *takt.Loop, f takt.Frame) {
		if f.Index == 500 {
			simtest.Must(t, loop.SetTickRate(takt.Hz(250)))
		}
	}
	for name, c := range map[string]struct {
		cfg     takt.Config
		from    int64
		control func(*takt.Loop, takt.Frame)
		length  time.Duration
	}{
		"plain":           {takt.Config{}, 1, nil, 10 * time.Second},
		"from the middle": {takt.Config{SavedTick: takt.Tick{Index: 1000}}, 720, nil, 5 * time.Second},
		"a new tick rate": {takt.Config{}, 1, newRate, 10 * time.Second},
		"variable steps":  {takt.Config{Policy: takt.Variable}, 1, nil, 10 * time.Second},
	} {
		file, want := recordToWatch(t, c.cfg, c.from, c.control)
		for _, hz := range []int{30, 60, 144, 240} {
			got, took := watch(t, file, hz, nil)
			simtest.Equal(t, fmt.Sprint(name, " at ", hz, ": the same ticks"), slices.Equal(got, want), true)
			simtest.Near(t, fmt.Sprint(name, " at ", hz, ": length"), took, c.length, 70*time.Millisecond)
		}
	}
}

func TestAWatchedReplayObeysTheControlsAndInterpolates(t *testing.T) {
	file, _ := recordToWatch(t, takt.Config{SavedTick: takt.Tick{Index: 1000}}, 1, nil)
	var shown interp.Float
	var last float64
	_, took := watch(t, file, 120, func(loop *takt.Loop, f takt.Frame, ticks []takt.Tick) {
		if f.TickCount > 0 {
			shown.Set(ticks[len(ticks)-1], float64(len(ticks)))
		}
		if f.Index > 4 && f.Index <= 120 {
			simtest.Near(t, "step", shown.At(f)-last, 0.5, 1e-6)
		}
		last = shown.At(f)
		switch f.Index {
		case 120:
			loop.Pause()
		case 180:
			simtest.Equal(t, "ticks after a pause", len(ticks), 60)
			simtest.Must(t, loop.Step(3))
		case 240:
			simtest.Equal(t, "ticks after 3 steps", len(ticks), 63)
			loop.Resume()
			simtest.Must(t, loop.SetScale(3))
		}
	})
	simtest.Near(t, "length", took, 2*time.Second+537*time.Second/180, 10*time.Millisecond)
}

func TestAWatchedReplayStopsAtTheFirstDifference(t *testing.T) {
	file, _ := recordToWatch(t, takt.Config{}, 1, nil)
	reader, err := capture.NewReader(bytes.NewReader(file))
	simtest.Must(t, err)
	loop, err := reader.Watch(takt.Config{FrameRate: takt.Hz(10), Clock: clock.NewSim(clock.SimConfig{})})
	simtest.Must(t, err)
	defer loop.Close()
	var last int64
	for frame := simtest.Next(t, loop); !frame.Limited; frame = simtest.Next(t, loop) {
		for tick := range reader.Ticks(frame) {
			last = tick.Index
			reader.Verify(tick.Index, uint64(min(tick.Index, 19)))
		}
	}
	mismatch, _ := errors.AsType[*capture.MismatchError](reader.Err())
	simtest.Equal(t, "the last tick, and the one named", [2]int64{last, mismatch.Tick}, [2]int64{20, 20})
}

func TestWatchingNeedsALoopAndAFrame(t *testing.T) {
	file, _ := recordToWatch(t, takt.Config{}, 1<<30, nil)
	for want, use := range map[string]func(*capture.Reader){
		"Watch first": func(r *capture.Reader) { _ = slices.Collect(r.Ticks(takt.Frame{TickCount: 1})) },
		"no frame":    func(r *capture.Reader) { _, _ = r.Watch(takt.Config{}) },
	} {
		reader, err := capture.NewReader(bytes.NewReader(file))
		simtest.Must(t, err)
		use(reader)
		simtest.Equal(t, want, strings.Contains(fmt.Sprint(reader.Err()), want), true)
	}
}
