package drive_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"flag"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/capture"
	"github.com/takt/takt/contrib/ebiten/internal/drive"
	"github.com/takt/takt/contrib/ebiten/internal/tickinput"
	"github.com/takt/takt/internal/testkit/simtest"
)

var fixture = flag.String("fixture", "", "record a fixture for a new version to this `file`")

// digest is a game whose state depends on its seed, and on all that the engine and takt tell each of its calls.
type digest struct{ sum uint64 }

func (g *digest) add(values ...int64) {
	for _, value := range values {
		g.sum = g.sum*1_000_003 + uint64(value)
	}
}

func (g *digest) update(s *drive.Session, d *devices) error {
	var seen tickinput.Sample
	d.Sample(&seen)
	for _, r := range seen {
		g.add(int64(r.Kind), r.Code, int64(4*r.Value))
	}
	g.add(d.tick, d.duration(jump), d.duration(shift), s.Tick().Index, int64(s.Tick().Time), s.Frame().Index)
	return nil
}

// draw changes the state too, as UI libraries do.
func (g *digest) draw(s *drive.Session) {
	if s.Frame().Index > 0 {
		g.add(int64(math.Float64bits(s.Frame().Alpha)))
	}
}

func (g *digest) config(cfg drive.Config) drive.Config {
	cfg.Seed, cfg.Checksum = func(seed uint64) { g.sum = seed }, func() uint64 { return g.sum }
	cfg.Save = func() []byte { return binary.AppendUvarint(nil, g.sum) }
	cfg.Load = func(state []byte) error { g.sum, _ = binary.Uvarint(state); return nil }
	return cfg
}

func tempRecording(t *testing.T) string { return filepath.Join(t.TempDir(), "game.takt") }

// record plays with hitches, and so with ticks that run early and late.
func record(t *testing.T, hz int, cfg drive.Config, length time.Duration) *engine {
	g := new(digest)
	e := newEngine(t, hz, 60, g.config(cfg), func(e *engine) error {
		if e.Tick().Index%97 == 0 {
			e.sim.Advance(70 * ms)
		}
		if e.Tick().Index%211 == 0 {
			simtest.Must(t, e.Loop.Freeze(20*ms))
		}
		return g.update(e.Session, &e.devices)
	})
	e.draw = func() { g.draw(e.Session) }
	player(e, 2)
	e.play(length)
	return e
}

func digestStage(t *testing.T, hz int, g *digest, cfg drive.Config) *stage {
	s, err := newStage(hz, g.config(cfg), func(s *stage) error { return g.update(s.Session, &s.devices) })
	simtest.Must(t, err)
	s.draw = func() { g.draw(s.Session) }
	return s
}

func replay(t *testing.T, hz int, path string) *stage {
	s := digestStage(t, hz, new(digest), drive.Config{Replay: path})
	simtest.Must(t, s.playToEnd())
	return s
}

// expectAllMatched allows for a last tick that ran early, whose checksum has no frame.
func expectAllMatched(t *testing.T, s *stage, ticks int64) {
	t.Helper()
	var replayed, matched int64
	_, err := fmt.Sscanf(s.log.String(), "takt: replayed %d ticks, and all %d checksums matched", &replayed, &matched)
	simtest.Must(t, err)
	simtest.Equal(t, "ticks", replayed, ticks)
	simtest.Near(t, "checksums", matched, ticks, 1)
}

func TestAGameReplaysAtItsOwnSpeedOnAnyDisplay(t *testing.T) {
	for _, rates := range [][2]int{{144, 60}, {60, 144}, {50, 30}, {60, 60}, {24, 60}} {
		path := tempRecording(t)
		played := record(t, rates[0], drive.Config{Record: path}, 30*time.Second)
		simtest.Must(t, played.Close())
		watched := replay(t, rates[1], path)
		expectAllMatched(t, watched, played.Tick().Index)
		simtest.Near(t, fmt.Sprint(rates, ": length"), watched.sim.Now(), 30*time.Second, 200*ms)
	}
}

func TestPausesStepsAndSlowMotionReplay(t *testing.T) {
	for _, hasMenu := range []bool{false, true} {
		config := func(cfg drive.Config, updatePaused func() error) drive.Config {
			if hasMenu {
				cfg.UpdatePaused = updatePaused
			}
			return cfg
		}
		path, g := tempRecording(t), new(digest)
		var e *engine
		e = newEngine(t, 144, 60, g.config(config(drive.Config{Record: path, Controls: true}, func() error { return g.update(e.Session, &e.devices) })),
			func(e *engine) error { return g.update(e.Session, &e.devices) })
		e.draw = func() { g.draw(e.Session) }
		player(e, 1)
		for _, key := range []int64{jump, pauseKey, stepKey, stepKey, pauseKey, speedKey} {
			e.tap(key)
			e.play(800 * ms)
		}
		simtest.Must(t, e.Loop.SetScale(0.05))
		e.play(3 * time.Second)
		simtest.Must(t, e.Loop.SetScale(1))
		e.play(time.Second)
		simtest.Must(t, e.Close())

		var s *stage
		s = digestStage(t, 60, g, config(drive.Config{Replay: path}, func() error {
			s.Loop.Pause() // which must not hold the replay up
			return g.update(s.Session, &s.devices)
		}))
		simtest.Must(t, s.playToEnd())
		expectAllMatched(t, s, e.Tick().Index)
		simtest.Near(t, "length, with a pause only if it has a menu", s.sim.Now(), map[bool]time.Duration{false: 7, true: 10}[hasMenu]*time.Second, 200*ms)
	}
}

func TestTheViewersKeysPauseStepAndHurryAReplay(t *testing.T) {
	path := tempRecording(t)
	simtest.Must(t, record(t, 60, drive.Config{Record: path}, 20*time.Second).Close())
	s := digestStage(t, 60, new(digest), drive.Config{Replay: path, Controls: true})
	presses := map[int]int64{60: pauseKey, 120: stepKey, 130: stepKey, 180: pauseKey, 181: speedKey, 182: speedKey, 183: speedKey}
	var ticks []int64 // by the viewer's frames
	s.viewer = func(input *tickinput.Sample) {
		input.SetIf(tickinput.Of(tickinput.KeyPress, 0, presses[len(ticks)]), true)
		input.SetIf(tickinput.Of(tickinput.Window, 0, tickinput.Closing), len(ticks) == 260)
		ticks = append(ticks, s.Tick().Index)
	}
	simtest.Must(t, s.playToEnd())
	simtest.Equal(t, "ticks in the pause", ticks[120]-ticks[60], 0)
	simtest.Equal(t, "ticks in two steps", ticks[180]-ticks[120], 2)
	simtest.Near(t, "ticks in a second at four times the speed", ticks[250]-ticks[190], 240, 8)
	simtest.Equal(t, "frames until the window was closed", len(ticks), 261)
	s.expectLog(t, "the window was closed there, so the rest is unchecked")
}

func TestAGameThatLoadsInTheBackgroundReplaysHoweverLongThatTakes(t *testing.T) {
	for _, hz := range []int{20, 60, 144} { // at 20, loading ends in the middle of a frame's Updates
		for _, loads := range [][2]int{{61, 7}, {7, 61}, {8, 8}, {9, 0}} {
			path, g, left := tempRecording(t), new(digest), loads[0]
			loaded := func() bool { return left <= 0 }
			e := newEngine(t, hz, 60, g.config(drive.Config{Record: path, Loaded: loaded}), func(e *engine) error {
				if left--; left < 0 {
					return g.update(e.Session, &e.devices)
				}
				return nil
			})
			e.stroke(jump, true) // it is held from before the recording starts
			e.play(3 * time.Second)
			simtest.Must(t, e.Close())
			simtest.Equal(t, "Updates after loading, and ticks", int64(-left), e.Tick().Index)

			left = loads[1]
			s, err := newStage(60, g.config(drive.Config{Replay: path, Loaded: loaded}), func(s *stage) error {
				if left--; left < 0 {
					return g.update(s.Session, &s.devices)
				}
				return nil
			})
			simtest.Must(t, err)
			simtest.Must(t, s.playToEnd())
			expectAllMatched(t, s, e.Tick().Index)
		}
	}
}

func TestALoadThatWaitsForTheEngineEndsAndIsNamed(t *testing.T) {
	path := tempRecording(t)
	var e *engine
	e = newEngine(t, 60, 60, drive.Config{Record: path, Loaded: func() bool { return e.tick >= 5 }}, idle)
	e.play(time.Second)
	simtest.Must(t, e.Close())
	var s *stage
	s, err := newStage(60, drive.Config{Replay: path, Loaded: func() bool { return s.tick >= 9 }}, func(*stage) error { return nil })
	simtest.Must(t, err)
	simtest.Must(t, s.playToEnd())
	s.expectLog(t, "could not reproduce the engine's own Tick")
}

func TestARingThatIsSavedOnAKeyReplaysFromACheckpoint(t *testing.T) {
	for _, hz := range []int{50, 60, 144} {
		path := tempRecording(t)
		played := record(t, hz, drive.Config{Ring: path}, 90*time.Second)
		played.tap(ringKey)
		simtest.Must(t, played.Close())
		simtest.Equal(t, "log", played.log.String(), "takt: saved the last minute to "+path+"\n")
		watched := replay(t, 60, path)
		simtest.Near(t, "length", watched.sim.Now(), 63*time.Second, 3500*ms)
		simtest.Near(t, "last tick", watched.Tick().Index, played.Tick().Index, 15)
		watched.expectLog(t, "checksums matched")
	}
}

func TestARingWithNoSaveSaysAtOnceWhetherItCanBeReplayed(t *testing.T) {
	for length, replays := range map[time.Duration]bool{30 * time.Second: true, 75 * time.Second: false} {
		path := tempRecording(t)
		e := newEngine(t, 60, 60, drive.Config{Ring: path}, idle)
		e.play(length)
		e.tap(ringKey)
		simtest.Must(t, e.Close())
		simtest.Equal(t, e.log.String(), strings.Contains(e.log.String(), "for a report only"), !replays)
		s, err := newStage(60, drive.Config{Replay: path}, func(*stage) error { return nil })
		if err == nil {
			err = s.playToEnd()
		}
		simtest.Equal(t, fmt.Sprint("it replays: ", err), err == nil, replays)
	}
}

func TestAReplayLeavesTheRingOff(t *testing.T) {
	path := tempRecording(t)
	played := record(t, 60, drive.Config{Record: path}, 2*time.Second)
	simtest.Must(t, played.Close())
	before, err := os.ReadFile(path)
	simtest.Must(t, err)
	s := digestStage(t, 60, new(digest), drive.Config{Replay: path, Ring: path})
	s.viewer = func(input *tickinput.Sample) { input.SetIf(tickinput.Of(tickinput.KeyPress, 0, ringKey), true) }
	simtest.Must(t, s.playToEnd())
	expectAllMatched(t, s, played.Tick().Index)
	after, err := os.ReadFile(path)
	simtest.Must(t, err)
	simtest.Equal(t, "the file is as it was", bytes.Equal(before, after), true)
}

// replayVersion1 plays the game of that fixture, which read each tick's controls, and for how many ticks each had been on.
func replayVersion1(t *testing.T, goesAstrayAt int64) (*stage, error) {
	g := new(digest)
	var before tickinput.Sample
	s, err := newStage(60, g.config(drive.Config{Replay: "testdata/version1.takt"}), func(s *stage) error {
		var now tickinput.Sample
		s.Sample(&now)
		now.CountTicks(before)
		before = now
		g.add(s.Tick().Index + s.Tick().Index/goesAstrayAt)
		for _, r := range now {
			if r.Kind < tickinput.KeyPress {
				g.add(int64(r.Kind) + r.Code<<8 + int64(r.Ticks)<<16 + int64(r.Value*4)<<32)
			}
		}
		return nil
	})
	simtest.Must(t, err)
	return s, s.playToEnd()
}

func TestARecordingOfVersion1Replays(t *testing.T) {
	watched, err := replayVersion1(t, math.MaxInt64)
	simtest.Must(t, err)
	expectAllMatched(t, watched, 119)
}

func TestARecordingOfVersion2Replays(t *testing.T) {
	if *fixture != "" {
		simtest.Must(t, record(t, 75, drive.Config{Record: *fixture}, 2*time.Second).Close())
	}
	expectAllMatched(t, replay(t, 60, "testdata/version2.takt"), 119)
}

func TestAGameThatGoesAnotherWayIsNamedAtItsTick(t *testing.T) {
	s, err := replayVersion1(t, 50)
	mismatch, _ := errors.AsType[*capture.MismatchError](err)
	simtest.Equal(t, "the tick named, and the last that ran", [2]int64{mismatch.Tick, s.Tick().Index}, [2]int64{50, 50})

	for astray := range int64(119) { // whether it ran early, on time or late
		g := new(digest)
		s, err := newStage(60, g.config(drive.Config{Replay: "testdata/version2.takt"}), func(s *stage) error {
			g.sum += uint64(s.Tick().Index / (astray + 1))
			return g.update(s.Session, &s.devices)
		})
		simtest.Must(t, err)
		s.draw = func() { g.draw(s.Session) }
		mismatch, _ := errors.AsType[*capture.MismatchError](s.playToEnd())
		simtest.Equal(t, "the tick named", mismatch.Tick, astray+1)
	}
}

func TestInputThatCannotBeReplayedIsNamed(t *testing.T) {
	const want = "the replay could not reproduce dropped files (tick 60)"
	path, dropped := tempRecording(t), tickinput.Of(tickinput.Window, 0, tickinput.DroppedFiles)
	var files uint64
	e := newEngine(t, 60, 60, drive.Config{Record: path, Checksum: func() uint64 { return files }}, func(e *engine) error {
		files += uint64(e.window.Get(dropped).Value)
		e.window = nil
		e.window.SetIf(dropped, e.Tick().Index == 59)
		return nil
	})
	e.play(2 * time.Second)
	simtest.Must(t, e.Close())

	s, err := newStage(60, drive.Config{Replay: path}, func(*stage) error { return nil })
	simtest.Must(t, err)
	simtest.Must(t, s.playToEnd())
	s.expectLog(t, "unchecked: that needs Checksum, when recording and when replaying; "+want)

	s, err = newStage(60, drive.Config{Replay: path, Checksum: func() uint64 { return 0 }}, func(*stage) error { return nil })
	simtest.Must(t, err)
	err = s.playToEnd()
	simtest.Equal(t, fmt.Sprint(err), strings.Contains(fmt.Sprint(err), want), true)
}

func TestInABrowserTheGameRunsWithoutFiles(t *testing.T) {
	e := record(t, 60, drive.Config{Record: "/no/such/folder", Ring: "/nor/this", NoFiles: true}, time.Second)
	e.tap(ringKey)
	simtest.Must(t, e.Close())
	simtest.Equal(t, "log", e.log.String(), "takt: a browser has no files, so the game runs without Record and Ring\n")
}

func TestAFullDiskDoesNotStopTheGame(t *testing.T) {
	if _, err := os.Stat("/dev/full"); err != nil {
		t.Skip("needs /dev/full")
	}
	e := record(t, 60, drive.Config{Record: "/dev/full"}, 10*time.Second)
	simtest.Equal(t, "the error comes at the end", strings.Contains(fmt.Sprint(e.Close()), "no space"), true)
}

// forge makes a recording with a header, and with a frame for each message.
func forge(t *testing.T, header string, messages ...string) string {
	path := tempRecording(t)
	recorder, err := capture.Create(path, capture.Config{Header: []byte(header)})
	simtest.Must(t, err)
	loop, err := takt.New(takt.Config{Pacing: takt.PaceUncapped, Observers: []takt.Observer{recorder}})
	simtest.Must(t, err)
	for _, message := range messages {
		_, err := loop.Next(t.Context())
		simtest.Must(t, errors.Join(err, recorder.Message([]byte(message))))
	}
	simtest.Must(t, errors.Join(loop.Close(), recorder.Close()))
	return path
}

func TestBadOptionsAndFilesAreRefusedByName(t *testing.T) {
	const version2 = `{"taktebiten":2}`
	for want, cfg := range map[string]drive.Config{
		"Replay is set together with Record": {Replay: "a", Record: "a"},
		"only one of Save and Load":          {Save: func() []byte { return nil }},
		"missing.takt":                       {Replay: "missing.takt"},
		"takt: Record: open /no/such/folder": {Record: "/no/such/folder/game.takt", LogLateFrames: true},
		"not a takt recording":               {Replay: "driver.go"},
		"needs Save and Load":                {Replay: forge(t, "")},
		"not recorded by taktebiten":         {Replay: forge(t, "level 3")},
		"use a newer takt":                   {Replay: forge(t, `{"taktebiten":3,"seed":[]}`)},
		"want Load":                          {Replay: forge(t, `{"taktebiten":2,"state":""}`, "\x01\x00")},
		"no frame":                           {Replay: forge(t, version2)},
		"frame 1 is damaged: it is cut":      {Replay: forge(t, version2, "\x01\x05ab")},
		"frame 2 is damaged: it has a step":  {Replay: forge(t, version2, "\x01\x00", "\x09")},
		"damaged: invalid character":         {Replay: forge(t, version2, "\x00\x01x")},
		"out of order":                       {Replay: forge(t, version2, "\x02")},
	} {
		var err error
		if cfg.Replay == "" {
			_, err = tryEngine(t, 60, 60, cfg, idle)
		} else if s, openErr := newStage(60, cfg, func(*stage) error { return nil }); openErr != nil {
			err = openErr
		} else {
			err = s.playToEnd()
		}
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
