package drive_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/takt/takt/capture"
	"github.com/takt/takt/contrib/ebiten/internal/drive"
	"github.com/takt/takt/contrib/ebiten/internal/tickinput"
	"github.com/takt/takt/internal/testkit/simtest"
)

// digest is a game whose state depends on its seed, and on all that every tick has seen.
type digest struct{ sum uint64 }

func (g *digest) update(e *engine) error {
	g.sum = g.sum*1_000_003 + uint64(e.Tick().Index)
	for _, r := range tickinput.Current().Now {
		g.sum = g.sum*1_000_003 + uint64(r.Kind) + uint64(r.Code)<<8 + uint64(r.Ticks)<<16 + uint64(r.Value*4)<<32
	}
	return nil
}

func (g *digest) config(cfg drive.Config) drive.Config {
	cfg.Seed, cfg.Checksum = func(seed uint64) { g.sum = seed }, func() uint64 { return g.sum }
	cfg.Save = func() []byte { return binary.AppendUvarint(nil, g.sum) }
	cfg.Load = func(state []byte) error { g.sum, _ = binary.Uvarint(state); return nil }
	return cfg
}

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
		return g.update(e)
	})
	player(e, 2)
	e.play(length)
	return e
}

func replay(t *testing.T, hz int, path string) (*engine, error) {
	g := new(digest)
	e, err := tryEngine(t, hz, 60, g.config(drive.Config{Replay: path}), g.update)
	if err != nil {
		return nil, err
	}
	player(e, 3) // whom the game must not hear
	return e, e.playToEnd()
}

func expectAllMatched(t *testing.T, e *engine, ticks int64) {
	t.Helper()
	var replayed, matched int64
	_, err := fmt.Sscanf(e.log.String(), "takt: replayed %d ticks, and all %d checksums matched", &replayed, &matched)
	simtest.Must(t, err)
	simtest.Near(t, "checksums", matched, ticks, 1)
	simtest.Near(t, "ticks", replayed, matched, 5)
}

func TestAGameReplaysAtItsOwnSpeedOnAnyDisplay(t *testing.T) {
	for _, rates := range [][2]int{{144, 60}, {60, 144}, {50, 30}} {
		path := filepath.Join(t.TempDir(), "game.takt")
		played := record(t, rates[0], drive.Config{Record: path}, 10*time.Second)
		simtest.Must(t, played.Close())
		watched, err := replay(t, rates[1], path)
		simtest.Must(t, err)
		expectAllMatched(t, watched, played.Tick().Index)
		simtest.Near(t, "length", watched.sim.Now(), 10*time.Second, 100*ms)
	}
}

func TestAGameThatLoadsInTheBackgroundReplays(t *testing.T) {
	path := filepath.Join(t.TempDir(), "game.takt")
	start := func(cfg drive.Config, updatesToLoad int) *engine {
		g := new(digest)
		cfg.Loaded = func() bool { return updatesToLoad <= 0 }
		return newEngine(t, 144, 60, g.config(cfg), func(e *engine) error {
			updatesToLoad--
			return g.update(e)
		})
	}
	played := start(drive.Config{Record: path}, 60)
	player(played, 1)
	played.play(3 * time.Second)
	simtest.Must(t, played.Close())
	watched := start(drive.Config{Replay: path}, 7)
	simtest.Must(t, watched.playToEnd())
	simtest.Near(t, "ticks after loading", played.Tick().Index, 120, 3)
	expectAllMatched(t, watched, played.Tick().Index)
}

func TestARingThatIsSavedOnAKeyReplaysFromACheckpoint(t *testing.T) {
	path := filepath.Join(t.TempDir(), "bug.takt")
	played := record(t, 144, drive.Config{Ring: path}, 90*time.Second)
	played.tap(ringKey)
	simtest.Must(t, played.Close())
	simtest.Equal(t, "log", played.log.String(), "takt: saved the last minute to "+path+"\n")
	watched, err := replay(t, 60, path)
	simtest.Must(t, err)
	simtest.Near(t, "length", watched.sim.Now(), 63*time.Second, 3500*ms)
	simtest.Near(t, "last tick", watched.Tick().Index, played.Tick().Index, 15)
	simtest.Equal(t, "it was checked", strings.Contains(watched.log.String(), "checksums matched"), true)
}

func TestARecordingOfVersion1Replays(t *testing.T) {
	const path = "testdata/version1.takt"
	watched, err := replay(t, 60, path)
	simtest.Must(t, err)
	expectAllMatched(t, watched, 119)
}

func TestAGameThatGoesAnotherWayIsNamedAtItsTick(t *testing.T) {
	g := new(digest)
	e := newEngine(t, 60, 60, g.config(drive.Config{Replay: "testdata/version1.takt"}), func(e *engine) error {
		g.sum += uint64(e.Tick().Index / 50)
		return g.update(e)
	})
	mismatch, _ := errors.AsType[*capture.MismatchError](e.playToEnd())
	simtest.Equal(t, "the tick named, and the last that ran", [2]int64{mismatch.Tick, e.Tick().Index}, [2]int64{50, 50})
}

func TestAGameThatCannotBeReplayedIsToldSo(t *testing.T) {
	path := filepath.Join(t.TempDir(), "game.takt")
	e := newEngine(t, 60, 60, drive.Config{Record: path}, idle)
	e.play(time.Second)
	simtest.Must(t, e.Close())
	simtest.Equal(t, "recording", strings.Contains(e.log.String(), "never read its input through takt's inpututil"), true)
	e = newEngine(t, 60, 60, drive.Config{Replay: path}, idle)
	simtest.Must(t, e.playToEnd())
	simtest.Equal(t, "replaying", strings.Contains(e.log.String(), "unchecked: that needs Checksum"), true)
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

func TestBadOptionsAndFilesAreRefusedByName(t *testing.T) {
	withHeader := func(header string) string {
		var file bytes.Buffer
		recorder, err := capture.NewRecorder(&file, capture.Config{Header: []byte(header)})
		simtest.Must(t, err)
		simtest.Must(t, recorder.Close())
		path := filepath.Join(t.TempDir(), "game.takt")
		simtest.Must(t, os.WriteFile(path, file.Bytes(), 0o600))
		return path
	}
	for want, cfg := range map[string]drive.Config{
		"Replay is set together with Record": {Replay: "a", Record: "a"},
		"only one of Save and Load":          {Save: func() []byte { return nil }},
		"missing.takt":                       {Replay: "missing.takt"},
		"folder":                             {Record: "/no/such/folder/game.takt", LogLateFrames: true},
		"not a takt recording":               {Replay: "driver.go"},
		"needs Save and Load":                {Replay: withHeader("")},
		"not recorded by taktebiten":         {Replay: withHeader("level 3")},
		"use a newer takt":                   {Replay: withHeader(`{"taktebiten":2,"seed":[]}`)},
		"want Load":                          {Replay: withHeader(`{"taktebiten":1,"state":""}`)},
		"no frame":                           {Replay: withHeader(`{"taktebiten":1}`)},
	} {
		if _, err := tryEngine(t, 60, 60, cfg, idle); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
