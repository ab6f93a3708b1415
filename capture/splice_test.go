package capture_test

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/capture"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/fleet"
	"github.com/takt/takt/internal/testkit/simtest"
)

// movingGame is recorded by one recorder and one ring, in one loop after another. Its state depends on the order of all that it is told.
type movingGame struct {
	t        *testing.T
	state    uint64
	last     takt.Tick
	ticks    int64
	file     strings.Builder
	recorder *capture.Recorder
	ring     *capture.Ring
}

func newMovingGame(t *testing.T, ringLength time.Duration, saves bool) *movingGame {
	g := &movingGame{t: t, state: 7}
	cfg := capture.Config{Header: g.saved(), Lossless: true}
	if saves {
		cfg.Save = func() ([]byte, error) { return g.saved(), nil }
	}
	var err error
	g.recorder, err = capture.NewRecorder(&g.file, cfg)
	simtest.Must(t, err)
	t.Cleanup(func() { _ = g.recorder.Close() })
	g.ring, err = capture.NewRing(ringLength, cfg)
	simtest.Must(t, err)
	return g
}

func mixed(state uint64, tick takt.Tick, data []byte) uint64 {
	for _, b := range data {
		state = state*1_000_003 + uint64(b)
	}
	return state*1_000_003 + uint64(tick.Index) + uint64(tick.Time) + uint64(tick.Delta)
}

func (g *movingGame) saved() []byte { return binary.BigEndian.AppendUint64(nil, g.state) }

func (g *movingGame) observers() []takt.Observer { return []takt.Observer{g.recorder, g.ring} }

func (g *movingGame) tick(tick takt.Tick) {
	input := fmt.Append(nil, "key ", g.ticks)
	simtest.Must(g.t, errors.Join(g.recorder.Input(tick.Index, input), g.ring.Input(tick.Index, input)))
	g.state, g.last, g.ticks = mixed(g.state, tick, input), tick, g.ticks+1
	g.recorder.Checksum(tick.Index, g.state)
	g.ring.Checksum(tick.Index, g.state)
}

func (g *movingGame) send(message string) {
	simtest.Must(g.t, errors.Join(g.recorder.Message([]byte(message)), g.ring.Message([]byte(message))))
	g.state = mixed(g.state, takt.Tick{}, []byte(message))
}

// newLoop returns a loop of 50 Hz on a clock of its own.
func (g *movingGame) newLoop(origin time.Duration, from takt.Tick, observers ...takt.Observer) *takt.Loop {
	sim := clock.NewSim(clock.SimConfig{Start: origin})
	return simtest.NewLoop(g.t, takt.Config{Clock: sim, TickRate: takt.Hz(50), FrameRate: takt.Hz(50), SavedTick: from, Observers: observers})
}

// play runs so many frames and closes the loop. It calls each, which may be nil, after a frame's ticks.
func (g *movingGame) play(loop *takt.Loop, frames int64, each func(takt.Frame)) {
	for frame := range loop.Frames(g.t.Context()) {
		for tick := range frame.Ticks() {
			g.tick(tick)
		}
		if each != nil {
			each(frame)
		}
		if frame.Index == frames {
			break
		}
	}
	simtest.Must(g.t, loop.Close())
}

func (g *movingGame) playLoop(from takt.Tick, frames int64) {
	g.play(g.newLoop(0, from, g.observers()...), frames, nil)
}

// replayed is what a replay came to.
type replayed struct {
	state    uint64
	verified int64
	err      error
}

func replayOf(t *testing.T, recording string) replayed {
	reader, err := capture.NewReader(strings.NewReader(recording))
	simtest.Must(t, err)
	var state uint64
	if header := reader.Header(); len(header) > 0 {
		state = binary.BigEndian.Uint64(header)
	}
	for frame := range reader.Replay() {
		for _, message := range reader.Messages() {
			state = mixed(state, takt.Tick{}, message)
		}
		for tick := range frame.Ticks() {
			state = mixed(state, tick, reader.Input(tick.Index))
			reader.Verify(tick.Index, state)
		}
	}
	return replayed{state, reader.Verified(), reader.Err()}
}

func rowsOf(t *testing.T, recording string) []capture.Row {
	reader, err := capture.NewReader(strings.NewReader(recording))
	simtest.Must(t, err)
	rows := slices.Collect(reader.Rows())
	simtest.Must(t, reader.Err())
	return rows
}

func (g *movingGame) savedRing() (string, error) {
	var file strings.Builder
	_, err := g.ring.WriteTo(&file)
	return file.String(), err
}

// expectRing checks that the ring replays to the game's state, and returns how many ticks that took.
func (g *movingGame) expectRing() int64 {
	g.t.Helper()
	recording, err := g.savedRing()
	simtest.Must(g.t, err)
	got := replayOf(g.t, recording)
	simtest.Must(g.t, got.err)
	simtest.Equal(g.t, "the ring's state", got.state, g.state)
	return got.verified
}

func (g *movingGame) expectNoRing() {
	g.t.Helper()
	recording, err := g.savedRing()
	if got := replayOf(g.t, recording); !errors.Is(err, capture.ErrIncomplete) || got.err == nil || got.verified > 0 {
		g.t.Errorf("saving the ring gave %v, and its replay %+v; want both to refuse", err, got)
	}
}

// expectWhole checks that the recorder has every tick, and that its times only go forward.
func (g *movingGame) expectWhole() []capture.Row {
	g.t.Helper()
	simtest.Must(g.t, g.recorder.Close())
	simtest.Equal(g.t, "the replay", replayOf(g.t, g.file.String()), replayed{g.state, g.ticks, nil})
	rows := rowsOf(g.t, g.file.String())
	for i, row := range rows[1:] {
		if before := rows[i]; row.Stamp < before.Stamp || row.Stamp > before.Stamp+time.Second || row.Timing.Start < before.Timing.End {
			g.t.Fatalf("%+v comes after %+v", row, before)
		}
	}
	return rows
}

// expectBroken checks that the recorder replays up to a break, reads past it, and names it.
func (g *movingGame) expectBroken(state uint64, ticks int64, cause string) {
	g.t.Helper()
	if err := g.recorder.Close(); !errors.Is(err, capture.ErrIncomplete) || !strings.Contains(err.Error(), cause) {
		g.t.Errorf("Close gave %v; want ErrIncomplete, and %q", err, cause)
	}
	if got := replayOf(g.t, g.file.String()); got.state != state || got.verified != ticks || got.err == nil {
		g.t.Errorf("the replay gave %+v; want state %d after %d ticks, and an error", got, state, ticks)
	}
	rows := rowsOf(g.t, g.file.String())
	simtest.Equal(g.t, "the last row's tick", rows[len(rows)-1].LastTick, g.last.Index)
}

func TestARecordingGoesOnInALoopThatGoesOnFromItsLastTick(t *testing.T) {
	for _, saves := range []bool{false, true} {
		g := newMovingGame(t, time.Minute, saves)
		for i, origin := range []time.Duration{time.Hour, 0, 1000 * time.Hour, time.Hour, time.Hour} {
			g.send("before the loop is made")
			loop := g.newLoop(origin, g.last, g.observers()...)
			g.send("before its first frame")
			g.play(loop, []int64{40, 1, 1, 2, 90}[i], nil)
		}
		simtest.Equal(t, "the ring's ticks", g.expectRing(), 134)
		for _, row := range g.expectWhole() {
			simtest.Equal(t, "the stamp", row.Stamp, time.Hour+time.Duration(row.Index)*20*time.Millisecond)
			simtest.Equal(t, "the cause", row.Cause, "")
			simtest.Equal(t, "it is marked", row.Reset, slices.Contains([]int64{41, 42, 43, 45}, row.Index))
		}
	}
}

func TestARingKeepsItsLengthAcrossLoops(t *testing.T) {
	g := newMovingGame(t, 3*time.Second, true)
	for range 20 {
		g.playLoop(g.last, 60)
	}
	if ticks := g.expectRing(); ticks < 150 || ticks > 175 {
		t.Errorf("the ring has %d ticks; want 3 s of them, and at most a sixth more", ticks)
	}
}

func TestACheckpointInALoopsLastFrameStartsTheNextLoop(t *testing.T) {
	g := newMovingGame(t, 100*time.Millisecond, false)
	g.play(g.newLoop(0, takt.Tick{}, g.observers()...), 30, func(takt.Frame) { simtest.Must(t, g.ring.Checkpoint(g.saved())) })
	g.playLoop(g.last, 20)
	simtest.Equal(t, "the ring's ticks", g.expectRing(), 20)
}

func TestALaterLoopStartsAfterALongLastFrameHasEnded(t *testing.T) {
	g, sim := newMovingGame(t, time.Minute, false), clock.NewSim(clock.SimConfig{})
	g.play(simtest.NewLoop(t, takt.Config{Clock: sim, Observers: g.observers()}), 1, func(takt.Frame) { sim.Advance(500 * time.Millisecond) })
	g.playLoop(g.last, 20)
	rows := g.expectWhole()
	simtest.Equal(t, "the second loop's start", rows[1].Timing.Start, rows[0].Timing.End)
}

func TestARecordingGoesOnInASecondStepper(t *testing.T) {
	g := newMovingGame(t, time.Minute, false)
	for _, origin := range []time.Duration{time.Hour, 0} {
		stepper, err := takt.NewStepper(takt.Config{SavedTick: g.last})
		simtest.Must(t, err)
		for now := origin; now < origin+time.Second; now += 25 * time.Millisecond {
			frame := stepper.Advance(now)
			for tick := range frame.Ticks() {
				g.tick(tick)
			}
			g.recorder.Observe(frame, takt.Timing{})
			g.ring.Observe(frame, takt.Timing{})
		}
	}
	simtest.Equal(t, "the ring's ticks", g.expectRing(), g.ticks)
	for _, row := range g.expectWhole() {
		simtest.Equal(t, "a start that was not taken", row.Timing.Start, 0)
	}
}

// joinPaused adds the observers to a second loop after some frames of a pause.
func (g *movingGame) joinPaused(at int64, then func()) {
	loop := g.newLoop(time.Hour, g.last)
	loop.Pause()
	g.play(loop, at+30, func(frame takt.Frame) {
		if frame.Index == at {
			loop.AddObserver(g.recorder)
			loop.AddObserver(g.ring)
			then()
			loop.Resume()
		}
	})
}

func TestARecordingGoesOnFromAnyFrameOfTheNextLoop(t *testing.T) {
	for _, at := range []int64{1, 9, 11, 50} {
		g := newMovingGame(t, time.Minute, false)
		g.playLoop(takt.Tick{}, 10)
		g.joinPaused(at, func() {})
		simtest.Equal(t, "the ring's ticks", g.expectRing(), g.ticks)
		g.expectWhole()
	}
}

func TestAMessageThatNeitherLoopsFramesHoldIsNotLostInSilence(t *testing.T) {
	for _, checkpoints := range []bool{false, true} {
		g := newMovingGame(t, time.Minute, false)
		g.playLoop(takt.Tick{}, 10)
		state := g.state
		g.joinPaused(5, func() {
			g.send("in a frame that is not observed")
			if checkpoints {
				simtest.Must(t, g.ring.Checkpoint(g.saved()))
			}
		})
		g.expectBroken(state, 10, "some input after tick 10 is lost")
		if checkpoints {
			simtest.Equal(t, "the ring's ticks", g.expectRing(), g.ticks-10)
		} else {
			g.expectNoRing()
		}
	}
}

func TestAnotherGameOrAJumpInTicksIsNeverSilent(t *testing.T) {
	for _, from := range []int64{0, 39, 41, 1000} {
		for _, saves := range []bool{false, true} {
			g := newMovingGame(t, time.Minute, saves)
			g.play(g.newLoop(time.Hour, takt.Tick{}, g.observers()...), 40, func(takt.Frame) { simtest.Must(t, g.ring.Checkpoint(g.saved())) })
			state := g.state
			g.state = 99
			g.playLoop(takt.Tick{Index: from}, 60)
			g.expectBroken(state, 40, fmt.Sprintf("ended at tick 40, and the next went on from tick %d;", from))
			if saves {
				simtest.Equal(t, "the ring's ticks", g.expectRing(), 59)
			} else {
				g.expectNoRing()
			}
		}
	}
}

func TestAnotherGameIsNoticedThoughItsFramesHappenToFollow(t *testing.T) {
	for _, from := range []int64{0, 500} {
		g := newMovingGame(t, time.Minute, false)
		g.playLoop(takt.Tick{Index: 100}, 10)
		state, loop := g.state, g.newLoop(0, takt.Tick{Index: from})
		for range 10 {
			simtest.Next(t, loop)
		}
		loop.AddObserver(g.recorder)
		loop.AddObserver(g.ring)
		g.play(loop, 20, nil)
		g.expectBroken(state, 10, "one loop ended at tick 110")
		g.expectNoRing()
	}
}

func TestARecorderThatWasOutOfItsLoopSaysSo(t *testing.T) {
	g := newMovingGame(t, time.Minute, false)
	loop := g.newLoop(0, takt.Tick{})
	remove := loop.AddObserver(g.recorder)
	var state uint64
	g.play(loop, 30, func(frame takt.Frame) {
		switch frame.Index {
		case 10:
			state = g.state
			remove()
		case 15:
			loop.AddObserver(g.recorder)
		}
	})
	g.expectBroken(state, 10, "5 frames after tick 10 were not observed")
}

func TestACheckpointBetweenLoopsIsNeverTakenForALaterState(t *testing.T) {
	g := newMovingGame(t, time.Minute, false)
	g.playLoop(takt.Tick{}, 10)
	simtest.Must(t, g.ring.Checkpoint(g.saved()))
	g.playLoop(g.last, 10)
	simtest.Equal(t, "the ring's ticks", g.expectRing(), 20)

	for _, from := range []takt.Tick{g.last, {}} {
		loop := g.newLoop(0, from, g.observers()...)
		g.send("the checkpoint shows this")
		simtest.Must(t, g.ring.Checkpoint(g.saved()))
		g.play(loop, 10, nil)
		simtest.Equal(t, "the ring's ticks from a checkpoint before the first frame", g.expectRing(), 10)
	}
}

func TestShowReportsKeepToTheirFramesInALaterLoop(t *testing.T) {
	g := newMovingGame(t, time.Minute, false)
	for range 2 {
		stepper := simtest.Started(t, takt.Config{SavedTick: g.last})
		for i := range int64(3) {
			frame := stepper.Advance(time.Duration(i+1) * 20 * time.Millisecond)
			for tick := range frame.Ticks() {
				g.tick(tick)
			}
			shown := []takt.Shown{{Frame: frame.Index, Latency: time.Millisecond}}
			g.recorder.Observe(frame, takt.Timing{Findings: &takt.Findings{Frame: frame.Index, Shown: shown}})
		}
	}
	for _, row := range g.expectWhole() {
		simtest.Equal(t, "the frame that was shown", row.Timing.Findings.Shown[0].Frame, row.Index)
	}
}

// runningFleet returns a fleet in the test's synctest bubble. Its clock starts at zero.
func runningFleet(t *testing.T) *fleet.Fleet {
	f, err := fleet.New(fleet.Config{})
	simtest.Must(t, err)
	go func() { _ = f.Run(t.Context()) }()
	return f
}

// playMatch runs a match with messages for a second, suspends it, and returns its time.
func (g *movingGame) playMatch(f *fleet.Fleet, resume []byte, endsPaused bool) []byte {
	match, err := f.Add(fleet.LoopConfig{TickRate: takt.Hz(50), Resume: resume, Observers: g.observers(), Tick: func(tick fleet.Tick) error {
		g.tick(tick.Tick)
		return nil
	}})
	simtest.Must(g.t, err)
	for i := range 10 {
		simtest.Must(g.t, match.Post(func() { g.send(fmt.Sprint("join ", i)) }))
		time.Sleep(101 * time.Millisecond)
		if i == 0 {
			match.Resume()
		} else if i == 8 && endsPaused {
			match.Pause()
		}
	}
	simtest.Must(g.t, match.Post(func() { g.send("leave") }))
	saved, err := match.Suspend(g.t.Context())
	simtest.Must(g.t, err)
	return saved
}

func TestARecordingGoesOnInAResumedMatch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, f := newMovingGame(t, time.Minute, true), runningFleet(t)
		var saved []byte
		for i, away := range []time.Duration{time.Hour, 0, 100 * time.Millisecond, 5 * time.Second, 0, time.Minute} {
			time.Sleep(away)
			if i >= 3 {
				f = runningFleet(t)
			}
			saved = g.playMatch(f, saved, i%2 == 1)
		}
		simtest.Equal(t, "it played in each loop", g.ticks > 270, true)
		simtest.Equal(t, "the ring's ticks", g.expectRing(), g.ticks)
		g.expectWhole()
	})
}

func TestAMatchThatComesBackFromElsewhereIsNeverSilent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, elsewhere, f := newMovingGame(t, time.Minute, true), newMovingGame(t, time.Minute, true), runningFleet(t)
		saved := g.playMatch(f, nil, false)
		state, ticks := g.state, g.ticks
		elsewhere.state = state
		saved = elsewhere.playMatch(runningFleet(t), saved, false)
		g.state = elsewhere.state
		g.playMatch(f, saved, false)
		g.expectBroken(state, ticks, fmt.Sprint("the next went on from tick ", elsewhere.last.Index))
		simtest.Near(t, "the ring's ticks", g.expectRing(), g.ticks-ticks, 1)
	})
}

func TestAMatchThatIsSuspendedInItsSleepIsWhole(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, f := newMovingGame(t, time.Minute, true), runningFleet(t)
		match, err := f.Add(fleet.LoopConfig{TickRate: takt.Hz(50), Observers: g.observers(), Tick: func(tick fleet.Tick) error {
			g.tick(tick.Tick)
			if tick.Index == 10 {
				tick.Loop.SleepUntil(110)
			}
			return nil
		}})
		simtest.Must(t, err)
		time.Sleep(time.Second)
		saved, err := match.Suspend(t.Context())
		simtest.Must(t, err)
		time.Sleep(time.Second)
		g.playMatch(f, saved, false)
		g.expectRing()
		g.expectWhole()
	})
}
