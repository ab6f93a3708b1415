package capture

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/input"
	"github.com/takt/takt/internal/measure"
	"github.com/takt/takt/internal/simdisplay"
	"github.com/takt/takt/internal/testkit/simtest"
	"github.com/takt/takt/stats"
)

var lowLatency = takt.Config{TickRate: takt.Hz(50), Pacing: takt.PaceVblank, LowLatency: true}

// playOnScreen runs 640 frames, of which the observers see the last 40. The GPU holds up one
// of those, and show times come in threes.
func playOnScreen(t *testing.T, observers ...takt.Observer) {
	sim, cfg := clock.NewSim(clock.SimConfig{}), lowLatency
	display := simdisplay.New(sim, takt.Hz(50), 7*ms)
	cfg.Clock, cfg.Vblank.Display = sim, display
	loop, err := takt.New(cfg)
	simtest.Must(t, err)
	for frame := range loop.Frames(t.Context()) {
		sim.Advance(3 * ms)
		loop.EndWork()
		gpu := ms
		if frame.Index == 620 {
			gpu = 15 * ms
		}
		display.Swap(gpu, func(at time.Duration) {
			sim.At(at+ms+time.Duration(2-frame.Index%3)*20*ms, func() { loop.Presented(frame.Index, at) })
		})
		switch frame.Index {
		case 600:
			for _, observer := range observers {
				loop.AddObserver(observer)
			}
		case 640:
			simtest.Must(t, loop.Close())
		}
	}
}

// placements returns where presses at every 7 ms fall among the ticks.
func placements(t *testing.T, frames []takt.Frame) (placed []string) {
	presses, err := input.NewStamped[time.Duration](input.Config{})
	simtest.Must(t, err)
	for at := frames[0].Stamp; at < frames[len(frames)-1].Stamp; at += 7 * ms {
		presses.Push(at, at)
	}
	for _, frame := range frames {
		simtest.Must(t, presses.Mark(frame))
		for tick := range frame.Ticks() {
			events, _ := presses.Take(tick)
			placed = append(placed, fmt.Sprint(tick.Index, events))
		}
	}
	return placed
}

func TestVersion3HoldsAGameWithLowLatency(t *testing.T) {
	var file, saved bytes.Buffer
	var live simtest.Witness
	cfg := Config{Loop: lowLatency}
	recorder, recorderErr := NewRecorder(&file, cfg)
	ring, ringErr := NewRing(time.Minute, cfg)
	monitor, err := stats.New(stats.Config{})
	simtest.Must(t, errors.Join(recorderErr, ringErr, err))
	playOnScreen(t, recorder, ring, monitor, &live)
	_, err = ring.WriteTo(&saved)
	simtest.Must(t, errors.Join(err, recorder.Close()))
	simtest.Equal(t, "the ring's file", saved.String(), file.String())

	first, want := live.Frames[0], monitor.Total()
	if first.StartDelay == 0 || first.ScreenDelay == 0 || first.FramesPerTick == 0 || want.MissedRefreshes == 0 {
		t.Fatalf("the game has too little to record: %+v, and %d missed refreshes", first, want.MissedRefreshes)
	}
	reader, err := NewReader(&saved)
	simtest.Must(t, err)
	simtest.Equal(t, "LowLatency", reader.Config().LowLatency, true)
	replayed, err := stats.New(stats.Config{IgnoreGC: true})
	simtest.Must(t, err)
	var frames []takt.Frame
	for frame, timing := range reader.Replay() {
		frames = append(frames, frame)
		replayed.Observe(frame, timing)
	}
	simtest.Must(t, reader.Err())
	simtest.Equal(t, "the same frames", slices.Equal(frames, live.Frames), true)
	simtest.Equal(t, "the same input", slices.Equal(placements(t, frames), placements(t, live.Frames)), true)
	if got := replayed.Total(); !reflect.DeepEqual(got, want) {
		t.Errorf("the replay gives %+v; the game gave %+v", got, want)
	}
}

func TestAGameThatKnowsNothingOfTheScreenRecordsNothingOfIt(t *testing.T) {
	recording, _ := recordWorld(t, 30)
	simtest.Equal(t, "the config has it", strings.Contains(recording, "low_latency"), false)
	for _, row := range regexp.MustCompile(`(?m)^\d.*`).FindAllString(recording, -1) {
		if cells := strings.Split(row, ","); strings.ContainsAny(cells[22], "LVF") || cells[27] != "" {
			t.Fatalf("a row is %s", row)
		}
	}
}

func TestOlderVersionsIgnoreLowLatency(t *testing.T) {
	reader, err := NewReader(strings.NewReader(strings.Replace(gameFixture(t), "# config {", `# config {"low_latency":true,`, 1)))
	simtest.Must(t, err)
	simtest.Equal(t, "LowLatency", reader.Config().LowLatency, false)
}

// frame4With replays as far as frame 4, whose state and shown cells it fills in.
func frame4With(t *testing.T, state, shown string) (fourth takt.Frame, reports []takt.Shown, err error) {
	recording := strings.NewReplacer(",4,,,", ",4,,,"+state, ",\n5,", ","+shown+"\n5,").Replace(fixture(t, "game3.takt"))
	reader, err := NewReader(strings.NewReader(recording))
	simtest.Must(t, err)
	for frame, timing := range reader.Replay() {
		if frame.Index == 4 {
			return frame, measure.FindingsOf(4, timing.Findings).Shown, nil
		}
	}
	return fourth, nil, reader.Err()
}

func TestTheScreenCellsMeanWhatTheManualSays(t *testing.T) {
	frame, reports, err := frame4With(t, "LzV10F2", "1:5000 2:6000:1 3:7000:3:2")
	simtest.Must(t, err)
	simtest.Equal(t, "the state", fmt.Sprint(frame.StartDelay, frame.ScreenDelay, frame.FramesPerTick), "35ns 36ns 2")
	simtest.Equal(t, "the reports", fmt.Sprint(reports), "[{1 5µs 0 0} {2 6µs 1 0} {3 7µs 3 2}]")
}

func TestDamagedScreenCellsAreNamed(t *testing.T) {
	for state, want := range map[string]string{
		"L-1": "L to come to a number from 0 to 2147483647", "Vzzzzzz": "V to come to a number from 0 to 2147483647",
		"F74": "F to come to a number from 0 to 255", "F1L1": "letters of USDGOKPARMCLVFH in that order",
	} {
		if _, _, err := frame4With(t, state, ""); !strings.Contains(fmt.Sprint(err), fmt.Sprintf("line 6: state is %q; want %s", state, want)) {
			t.Errorf("with %s: got %v; want %s", state, err, want)
		}
	}
	for _, shown := range []string{"3", "3:", "3:x", "3:0", "3:-5", "0:5", "5:5", "3:5:", "3:5:-1", "3:5:1:2", "3:5:2:1:0", strings.Repeat("3:5 ", 65)} {
		if _, _, err := frame4With(t, "", shown); !strings.Contains(fmt.Sprint(err), "line 6: shown is") {
			t.Errorf("with %s: got %v", shown, err)
		}
	}
}

func TestShowReportsAllocateNothing(t *testing.T) {
	recorder, _, recorderErr := newRecorder(Config{})
	ring, err := NewRing(time.Second, Config{})
	simtest.Must(t, errors.Join(recorderErr, err))
	frames, found := newFeeder(t), takt.Findings{Shown: []takt.Shown{{Frame: 1, Latency: 4 * ms, Refreshes: 2, Missed: 1}}}
	simtest.Equal(t, "allocations", testing.AllocsPerRun(3, func() {
		for range 1000 {
			frame, timing := frames.next()
			found.Frame = frame.Index
			timing.Findings = &found
			recorder.Observe(frame, timing)
			ring.Observe(frame, timing)
		}
	}), 0)
}
