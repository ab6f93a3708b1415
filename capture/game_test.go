package capture

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/internal/measure"
	"github.com/takt/takt/internal/testkit/simtest"
	"github.com/takt/takt/stats"
)

const ms = time.Millisecond

// world is a game whose state depends on every input and every tick's time.
type world uint64

func (w *world) step(tick takt.Tick, input []byte) {
	for _, b := range append(input, byte(tick.Time)) {
		*w = 31**w + world(b)
	}
}

func (w world) save() []byte { return binary.BigEndian.AppendUint64(nil, uint64(w)) }

func inputFor(tick int64) []byte { return bytes.Repeat([]byte{byte(tick), ',', '\n'}, int(tick%3)) }

type sink interface {
	Input(tick int64, data []byte) error
	Checksum(tick int64, sum uint64)
}

func (w *world) play(t simtest.Failer, frame takt.Frame, to sink) {
	for tick := range frame.Ticks() {
		if to != nil {
			simtest.Must(t, to.Input(tick.Index, inputFor(tick.Index)))
		}
		w.step(tick, inputFor(tick.Index))
		if to != nil {
			to.Checksum(tick.Index, uint64(*w))
		}
	}
}

// replayWorld returns the world that a recording leads to, and its frames.
func replayWorld(recording string, fault func(takt.Tick, *world)) (w world, frames []takt.Frame, err error) {
	reader, err := NewReader(strings.NewReader(recording))
	if err != nil {
		return 0, nil, err
	}
	if header := reader.Header(); len(header) >= 8 {
		w = world(binary.BigEndian.Uint64(header))
	}
	for frame := range reader.Replay() {
		frames = append(frames, frame)
		for tick := range frame.Ticks() {
			w.step(tick, reader.Input(tick.Index))
			if fault != nil {
				fault(tick, &w)
			}
			reader.Verify(tick.Index, uint64(w))
		}
	}
	if reader.Err() == nil && reader.Verified() == 0 {
		return w, frames, errors.New("nothing was verified")
	}
	return w, frames, reader.Err()
}

func newLoop(t *testing.T, cfg takt.Config, observers ...takt.Observer) (*takt.Loop, *clock.Sim) {
	sim := clock.NewSim(clock.SimConfig{Jitter: ms, Seed: 1})
	sim.Stall(300*ms, 400*ms)
	cfg.Clock, cfg.Observers = sim, observers
	loop, err := takt.New(cfg)
	simtest.Must(t, err)
	return loop, sim
}

func recordWorld(t *testing.T, frames int64) (string, world) {
	var file strings.Builder
	w := world(1234)
	recorder, err := NewRecorder(&file, Config{Header: append(w.save(), make([]byte, 10_000)...), Lossless: true, Buffer: 4})
	simtest.Must(t, err)
	loop, _ := newLoop(t, takt.Config{}, recorder)
	for frame := range loop.Frames(t.Context()) {
		w.play(t, frame, recorder)
		if frame.Index == frames {
			break
		}
	}
	simtest.Must(t, recorder.Close())
	return file.String(), w
}

func TestAReplayPlaysTheSameGameOrNamesTheFirstTickThatDiffers(t *testing.T) {
	recording, want := recordWorld(t, 100)
	got, _, err := replayWorld(recording, nil)
	simtest.Must(t, err)
	simtest.Equal(t, "the world", got, want)

	_, frames, err := replayWorld(recording, func(tick takt.Tick, w *world) { *w += world(tick.Index / 25) })
	if mismatch, ok := errors.AsType[*MismatchError](err); !ok || mismatch.Tick != 25 || mismatch.replayed != mismatch.recorded+1 || len(frames) != 19 {
		t.Errorf("got %v after %d frames; want tick 25, in frame 19", err, len(frames))
	}
}

func TestARecordingCanStartInTheMiddleOfAGame(t *testing.T) {
	for _, cfg := range []takt.Config{{FrameRate: takt.Hz(144)}, {Pacing: takt.PaceHost}, {Policy: takt.Variable}, {Policy: takt.Queue, MaxCatchUp: 2}} {
		var file strings.Builder
		var live simtest.Witness
		var w world
		var recorder *Recorder
		var to sink
		loop, sim := newLoop(t, cfg)
		simtest.Must(t, loop.RampScale("", 0.3, time.Second))
		for frame := range loop.Frames(t.Context()) {
			sim.Advance(5 * ms)
			w.play(t, frame, to)
			if frame.Index == 10 {
				var err error
				recorder, err = NewRecorder(&file, Config{Loop: cfg, Header: w.save()})
				simtest.Must(t, err)
				to = recorder
				loop.AddObserver(recorder)
				loop.AddObserver(&live)
			} else if frame.Index == 200 {
				break
			}
		}
		simtest.Must(t, recorder.Close())
		got, frames, err := replayWorld(file.String(), nil)
		simtest.Must(t, err)
		simtest.Equal(t, "the world", got, w)
		simtest.Equal(t, "frames", len(frames), 190)
		for i, frame := range frames {
			simtest.Equal(t, "a frame", frame, live.Frames[i])
		}
	}
}

func TestTheFrameThatPanicsIsOnDiskBeforeThePanicGoesOn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var file strings.Builder
		recorder, err := NewRecorder(&file, Config{})
		simtest.Must(t, err)
		defer func() { simtest.Must(t, recorder.Close()) }()
		loop, _ := newLoop(t, takt.Config{}, recorder)
		defer func() {
			simtest.Equal(t, "the panic", fmt.Sprint(recover()), "tick 20")
			reader, err := NewReader(strings.NewReader(file.String()))
			simtest.Must(t, err)
			var last string
			for frame, timing := range reader.Replay() {
				last = fmt.Sprintf("%s %t", reader.Input(20), measure.FindingsOf(frame.Index, timing.Findings).Panicked)
			}
			simtest.Equal(t, "the last frame's input, and its mark", last, "fatal true")
		}()
		for frame := range loop.Frames(t.Context()) {
			for tick := range frame.Ticks() {
				if tick.Index == 20 {
					simtest.Must(t, errors.Join(recorder.Input(20, []byte("fa")), recorder.Input(20, []byte("tal"))))
					panic("tick 20")
				}
			}
		}
	})
}

func TestLostInputIsNeverSilent(t *testing.T) {
	for want, lose := range map[string]func(*Recorder, *feeder){
		"some input of frame 4 was lost": func(r *Recorder, f *feeder) {
			simtest.Equal(t, "Input fails", r.Input(0, []byte{1}) != nil, true)
			f.feed(r, 2)
		},
		"frame 4 has an input or a checksum for tick 9": func(r *Recorder, f *feeder) { simtest.Must(t, r.Input(9, []byte{1})); f.feed(r, 9) },
		"the last 1 frames were lost":                   func(r *Recorder, _ *feeder) { simtest.Must(t, r.Input(4, []byte{1})) },
	} {
		var file strings.Builder
		r, err := NewRecorder(&file, Config{})
		simtest.Must(t, err)
		frames := newFeeder(t)
		frames.feed(r, 3)
		lose(r, frames)
		wantIncomplete(t, r.Close(), "some input")
		simtest.Equal(t, "it was closed early", errors.Is(r.Close(), errClosedEarly), strings.Contains(want, "last"))
		if _, played, err := replayWorld(file.String(), nil); len(played) != 3 || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v after %d frames; want %s after 3", err, len(played), want)
		}
	}
}

func TestLongInputsPassThroughTheQueueWhole(t *testing.T) {
	var file bytes.Buffer
	r, err := NewRecorder(&file, Config{Buffer: 8, Lossless: true})
	simtest.Must(t, err)
	frames, input := newFeeder(t), func(tick int64) []byte { return bytes.Repeat([]byte{byte(tick), 7}, 5003*int(tick)) }
	for tick := int64(1); tick <= 30; tick++ {
		simtest.Must(t, r.Input(tick, input(tick)))
		frames.feed(r, 1)
	}
	simtest.Must(t, r.Close())
	reader, err := NewReader(&file)
	simtest.Must(t, err)
	var whole int
	for frame := range reader.Replay() {
		if bytes.Equal(reader.Input(frame.LastTick), input(frame.LastTick)) {
			whole++
		}
	}
	simtest.Equal(t, "inputs that came back whole", whole, 30)
}

func TestAPacedReplayTakesAsLongAsTheGameDid(t *testing.T) {
	recording, _ := recordWorld(t, 100)
	synctest.Test(t, func(t *testing.T) {
		reader, err := NewReader(strings.NewReader(recording))
		simtest.Must(t, err)
		ctx, cancel := context.WithTimeout(t.Context(), 1505*ms)
		defer cancel()
		began := time.Now()
		for frame := range reader.ReplayPaced(ctx) {
			simtest.Equal(t, "the time", time.Since(began), frame.UITime)
		}
		simtest.Equal(t, "when it ended", time.Since(began), 1505*ms)
		simtest.Equal(t, "why", errors.Is(reader.Err(), context.DeadlineExceeded), true)
	})
}

func findPath() { time.Sleep(60 * ms) }

// recordHitch starts in the middle of a game, and has all that a recording can hold.
func recordHitch(t *testing.T) (recording string, live []stats.LateFrame) {
	var file strings.Builder
	monitor, err := stats.New(stats.Config{IgnoreGC: true})
	simtest.Must(t, err)
	loop, err := takt.New(takt.Config{Observers: []takt.Observer{monitor}})
	simtest.Must(t, err)
	w := world(5)
	recorder, err := NewRecorder(&file, Config{Stacks: true, Header: w.save()})
	simtest.Must(t, err)
	for frame := range loop.Frames(t.Context()) {
		if frame.Index <= 2 {
			if frame.Index == 2 {
				loop.AddObserver(recorder)
			}
			continue
		}
		for tick := range frame.Ticks() {
			outer, inner := loop.Zone("ai"), loop.Zone("=path, \"find\"\n€")
			if tick.Index == 8 {
				findPath()
			}
			inner.End()
			time.Sleep(ms)
			outer.End()
		}
		w.play(t, frame, recorder)
		if frame.Index == 12 {
			break
		}
	}
	simtest.Must(t, errors.Join(loop.Close(), recorder.Close()))
	return file.String(), monitor.Total().LastLate
}

func lateFramesOf(t *testing.T, recording string) (causes []string, late []stats.LateFrame) {
	reader, err := NewReader(strings.NewReader(recording))
	simtest.Must(t, err)
	monitor, err := stats.New(stats.Config{IgnoreGC: true})
	simtest.Must(t, err)
	for frame, timing := range reader.Replay() {
		monitor.Observe(frame, timing)
	}
	simtest.Must(t, reader.Err())
	reader, err = NewReader(strings.NewReader(recording))
	simtest.Must(t, err)
	for row := range reader.Rows() {
		causes = append(causes, row.Cause)
	}
	return slices.DeleteFunc(causes, func(cause string) bool { return cause == "" }), monitor.Total().LastLate
}

func TestARecordingKeepsZonesStacksAndCauses(t *testing.T) {
	simtest.SkipWithoutStacks(t)
	synctest.Test(t, func(t *testing.T) {
		recording, live := recordHitch(t)
		causes, late := lateFramesOf(t, recording)
		if !reflect.DeepEqual(late, live) || len(late) != 1 || fmt.Sprint(causes) != "[update]" {
			t.Errorf("the recording has %v and %+v; the monitor had %+v", causes, late, live)
		}
	})
}

func gameFixture(t testing.TB) string { return fixture(t, "game.takt") }

func TestVersions2And3StillHoldAWholeGame(t *testing.T) {
	for _, name := range []string{"game.takt", "game3.takt"} {
		w, frames, err := replayWorld(fixture(t, name), nil)
		simtest.Must(t, err)
		_, late := lateFramesOf(t, fixture(t, name))
		simtest.Equal(t, "the game", fmt.Sprint(len(frames), frames[0].Index, frames[9].LastTick, w != 5), "10 3 14 true")
		simtest.Equal(t, "its hitch", fmt.Sprintf("%d %v %q %s %s", late[0].Index, late[0].Cause, late[0].Zone, late[0].State, late[0].Function),
			`9 update "=path, \"find\"\n€" sleep github.com/takt/takt/capture.findPath`)
	}
}

func TestADamagedGameIsNamed(t *testing.T) {
	for _, c := range []struct{ from, to, want string }{
		{`"game_bytes":8`, `"game_bytes":9`, "line 4: the line starts with"},
		{`"game_bytes":8`, `"game_bytes":7`, "line 3: the game's header is damaged"},
		{`"game_bytes":8`, `"game_bytes":99999999999`, "line 2: bad config"},
		{"# game AAAA", "# game !AAA", "line 3: the game's header is damaged"},
		{",4:BCwK,", ",4:BCw!,", "line 6: inputs is"},
		{",4:BCwK,", ",4:BCwL,", "line 6: the game differs after tick 4"},
		{",4:BCwK,4:", ",4:BCwK,4:x", "line 6: checksums is"},
		{":ai,", ":ai%,", "line 5: zones is"},
		{",update:sleep", ",never:sleep", "line 10: stack is"},
		{",,update,", ",,fate,", "line 11: cause is"},
		{",,5 0 ", ",,6 0 ", "line 7: the ticks or the delta of frame 5 do not follow"},
		{",,5 0 ", ",,5 ", "line 7: state is"},
		{"\n3,", "\n# lost 1\n3,", "frame 1 is missing"},
	} {
		if _, _, err := replayWorld(strings.Replace(gameFixture(t), c.from, c.to, 1), nil); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("with %s: got %v; want %s", c.to, err, c.want)
		}
	}
}

func TestMistakesWithARingOrAReaderAreNamed(t *testing.T) {
	ring, err := NewRing(time.Second, Config{})
	simtest.Must(t, err)
	simtest.Equal(t, "saving an unused ring", ring.Save(filepath.Join(t.TempDir(), "ring.takt")), errEmptyRing)
	simtest.Must(t, ring.Checkpoint([]byte{1}))
	simtest.Equal(t, "a checkpoint before a tick", strings.Contains(fmt.Sprint(ring.Input(1, nil)), "after a checkpoint"), true)
	simtest.Must(t, errors.Join((*Ring)(nil).Input(1, []byte{1}), (*Ring)(nil).Checkpoint(nil), (*Recorder)(nil).Input(1, []byte{1}), (*Recorder)(nil).Close()))

	_, reader := indexes(t, []byte(gameFixture(t)))
	for range reader.Replay() {
		t.Error("it replayed a frame")
	}
	simtest.Equal(t, "Replay after Rows", strings.Contains(fmt.Sprint(reader.Err()), "want a new Reader"), true)
}

func TestFreezesAndALeastFrameRateReplay(t *testing.T) {
	var file strings.Builder
	var live simtest.Witness
	var w world
	cfg := takt.Config{MinFrameRate: takt.Hz(30)}
	recorder, err := NewRecorder(&file, Config{Loop: cfg})
	simtest.Must(t, err)
	loop, sim := newLoop(t, cfg, recorder, &live)
	for frame := range loop.Frames(t.Context()) {
		for range frame.Ticks() {
			sim.Advance(4 * ms)
		}
		w.play(t, frame, recorder)
		if frame.Index%25 == 0 {
			simtest.Must(t, errors.Join(loop.Freeze(70*ms), loop.SetScale(8)))
			loop.SetTickLimit(frame.LastTick + 100)
		}
		if frame.Index == 60 {
			break
		}
	}
	simtest.Must(t, recorder.Close())
	got, frames, err := replayWorld(file.String(), nil)
	simtest.Must(t, err)
	simtest.Equal(t, "the world", got, w)
	simtest.Equal(t, "the frames", slices.Equal(frames, live.Frames), true)

	_, _, err = replayWorld(fixture(t, "feel.takt"), nil) // the same game, in version 2
	simtest.Must(t, err)
}

func TestADamagedStateIsNamed(t *testing.T) {
	for _, c := range []struct{ from, to, want string }{
		{",dtb,", ",dt,", "line 5: cannot replay further: frame 1 is missing"},
		{"\n3,", "\n# lost 1\n3,", "frame 1 is missing"},
		{"\n5,83333334,16666667,1,", "\n5,83333334,16666667,2,", "line 7: the ticks or the delta of frame 5 do not follow"},
		{"\n5,83333334,16666667,", "\n5,83333334,16666668,", "line 7: the ticks or the delta of frame 5 do not follow"},
		{",4,,,", ",0,,,", `line 6: last_tick is "0"`},
		{",4,,,", ",4,fast,,", `line 6: pacing is "fast"`},
		{",4,,,", ",4,,,Z", "line 6: state is"},
		{",4,,,", ",4,,,U", "line 6: state is"},
		{",4,,,", ",4,,,O-1", "line 6: the state of frame 4 does not fit its row"},
	} {
		if _, _, err := replayWorld(strings.Replace(fixture(t, "game3.takt"), c.from, c.to, 1), nil); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("with %s: got %v; want %s", c.to, err, c.want)
		}
	}
}

func TestVersion3NeedsNoneOfTheConfigsRules(t *testing.T) {
	recording, want := recordWorld(t, 100)
	got, _, err := replayWorld(strings.Replace(recording, `"policy":"catch-up"`, `"policy":"queue","tick_rate":"7Hz","max_catch_up":2`, 1), nil)
	simtest.Must(t, err)
	simtest.Equal(t, "the world", got, want)
}

func TestANewRecorderHasOnlyItsOwnZones(t *testing.T) {
	var files [2]strings.Builder
	var recorder *Recorder
	var remove func()
	var outlasting takt.Zone
	loop, _ := newLoop(t, takt.Config{})
	for frame := range loop.Frames(t.Context()) {
		loop.Zone(fmt.Sprint("frame", frame.Index)).End()
		switch frame.Index {
		case 10, 4000:
			var err error
			recorder, err = NewRecorder(&files[frame.Index/4000], Config{})
			simtest.Must(t, err)
			remove = loop.AddObserver(recorder)
		case 12, 4002:
			remove()
			outlasting = loop.Zone("frame0")
			simtest.Must(t, recorder.Close())
		case 20:
			outlasting.End()
		case 4003:
			simtest.Must(t, loop.Close())
		}
	}
	simtest.Equal(t, "zones", fmt.Sprint(regexp.MustCompile(`frame\d+`).FindAllString(files[1].String(), -1)), "[frame4001]")
}
