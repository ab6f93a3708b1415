//go:build linux && !android

package taktebiten_test

import (
	"cmp"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/takt/takt/clock"
	"github.com/takt/takt/contrib/ebiten/internal/drive"
	"github.com/takt/takt/contrib/ebiten/internal/tickinput"
	"github.com/takt/takt/internal/testkit/simtest"
)

func expectIn(t *testing.T, text, want string) {
	t.Helper()
	if !strings.Contains(text, want) {
		t.Errorf("got %q; want %q in it", text, want)
	}
}

// recordAndReplay expects the replay to end with the game in the very state that it was in.
func recordAndReplay(t *testing.T, live brief, updatesToLoadAgain int) testimony {
	t.Helper()
	live.Record = filepath.Join(t.TempDir(), "game.takt")
	played, _ := hear(t, live)
	again := live
	again.Record, again.Replay, again.UpdatesToLoad = "", live.Record, updatesToLoadAgain
	watched, logged := hear(t, again)
	simtest.Equal(t, "the replay", watched, played)
	expectIn(t, logged, "checksums matched")
	return watched
}

var everyMove = []string{
	intoWindow, "keydown Up mousedown 1", "mousemove_relative 7 3 click 4 click 3", "keyup Up mouseup 1", "type --delay 2 ReplayOfALLtheKeys",
	"key F6", "key Up click 1", "key F7", "key F6",
	"search --name witness windowsize 340 170", "mousemove_relative 11 5 key --delay 0 Up ctrl+Left", "mousemove 3 3",
}

func TestInputThatIsReadFromTheEngineReplays(t *testing.T) {
	for name, live := range map[string]brief{"20 TPS": {TPS: 20}, "a slow Draw": {TPS: 120, DrawTakes: 30 * time.Millisecond}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			live.Moves = everyMove
			seen := recordAndReplay(t, live, 0)
			simtest.Equal(t, "what it saw", fmt.Sprintln(seen.Text, seen.Presses, seen.Clicks, seen.Widest, seen.PausedUpdates > 0), "ReplayOfALLtheKeys 3 2 340 true\n")
		})
	}
}

func TestAReplayMatchesWhetherItLoadsSlowerOrFaster(t *testing.T) {
	t.Parallel()
	for _, loads := range [][2]int{{5, 40}, {150, 5}} {
		recordAndReplay(t, brief{TPS: 60, UpdatesToLoad: loads[0], Moves: everyMove[:4]}, loads[1])
	}
}

func TestTextForAnInputMethodReplays(t *testing.T) {
	t.Parallel()
	seen := recordAndReplay(t, brief{TPS: 60, TextField: true, Moves: []string{intoWindow, "type --delay 2 Hello", "key x"}}, 0)
	simtest.Equal(t, "the field", seen.Field, "Hellox")
}

func TestARecordingOfVersion1ReplaysInTheRealEngine(t *testing.T) {
	t.Parallel()
	seen, logged := hear(t, brief{TPS: 30, Version1: true, Replay: "testdata/version1.takt"})
	expectIn(t, logged, "all 89 checksums matched")
	simtest.Equal(t, "what it saw", fmt.Sprintln(seen.Text, seen.Presses, seen.Clicks, seen.Wheel), "Takt 2 1 3\n")
}

func TestAReplayPlaysTheGamesSound(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("pulseaudio"); err != nil {
		t.Skip("needs PulseAudio")
	}
	home := t.TempDir()
	socket := filepath.Join(home, "socket")
	daemon := exec.CommandContext(t.Context(), "pulseaudio", "-n", "--daemonize=no", "--exit-idle-time=-1",
		"-L", "module-null-sink", "-L", "module-native-protocol-unix auth-anonymous=1 socket="+socket)
	daemon.Env = []string{"HOME=" + home, "XDG_RUNTIME_DIR=" + home}
	simtest.Must(t, daemon.Start())
	t.Cleanup(func() { _ = daemon.Wait() })
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if _, err := os.Stat(socket); err == nil {
			break
		}
	}

	seen, logged, err := summon(t, brief{TPS: 30, Version1: true, Jingle: true, Replay: "testdata/version1.takt"}, "PULSE_SERVER=unix:"+socket, "HOME="+home)
	expectIn(t, fmt.Sprint(err, seen.Err, logged), "all 89 checksums matched")
	simtest.Equal(t, fmt.Sprint("the sound has moved on, to ", seen.Heard), seen.Heard > 0, true)
}

// handheld is an engine with what Xvfb has not: a pad, and a touch that moves and lifts.
type handheld struct{ updates int }

func (*handheld) TPS() int                   { return 60 }
func (*handheld) SetTPS(int)                 {}
func (*handheld) Throttled() bool            { return false }
func (*handheld) Describe(*tickinput.Sample) {}

func (h *handheld) Sample(s *tickinput.Sample) {
	h.updates++
	set := func(kind tickinput.Kind, device int, values ...float64) {
		for code, value := range values {
			s.Set(tickinput.Of(kind, device, code), value)
		}
	}
	set(tickinput.Screen, 0, 300, 200, 107, 61, 1)
	if h.updates < 10 {
		set(tickinput.Touch, 5, 64+float64(h.updates)/4, 40.5)
	}
	const pad = 2
	set(tickinput.Pad, pad, 1)
	set(tickinput.PadFact, pad, 2, 3, 1)
	set(tickinput.PadAxis, pad, 0, -0.3)
	set(tickinput.PadButton, pad, 0, 0, 1)
	set(tickinput.StandardAxisExists, pad, 1, 1)
	set(tickinput.StandardAxis, pad, 0, 0.7)
	set(tickinput.StandardButtonExists, pad, 1, 1, 1, 1)
	set(tickinput.StandardButton, pad, 0, 0, 0, 1)
	set(tickinput.StandardButtonValue, pad, 0, 0, 0, 0.9)
	s.SetText(tickinput.PadName, pad, "Pad")
	s.SetText(tickinput.PadSDLID, pad, "03ab")
	s.SetIf(tickinput.Of(tickinput.Status, 0, tickinput.Unfocused), h.updates > 15)
	s.SetIf(tickinput.Of(tickinput.Status, 0, tickinput.CapsLockOn), true) // the locks are never named
	s.SetIf(tickinput.Of(tickinput.Status, 0, tickinput.NumLockOff), true)
}

func recordHandheld(t *testing.T) string {
	path, sim := filepath.Join(t.TempDir(), "game.takt"), clock.NewSim(clock.SimConfig{})
	driver, err := drive.New(new(handheld), func() error { return nil }, drive.Config{Record: path, Clock: sim, Logger: log.Default()})
	simtest.Must(t, err)
	for range 20 {
		driver.BeginFrame()
		simtest.Must(t, driver.Update())
		driver.BeginDraw()
		driver.EndDraw()
		sim.Advance(time.Second / 60)
	}
	simtest.Must(t, driver.Close())
	return path
}

func TestPadsAndTouchesReplayAndWhatCannotIsNamed(t *testing.T) {
	t.Parallel()
	seen, logged := hear(t, brief{TPS: 60, Replay: recordHandheld(t)})
	simtest.Equal(t, "the pad", seen.Pad, "2 Pad 03ab -0.3 20 0.7 0.9 20\n")
	simtest.Equal(t, "the touch", seen.Touch, "5 66.25 40.5\n")
	expectIn(t, logged, "the replay could not reproduce the loss of focus (tick 15)\n")
}

func TestAReplayThatFailsSaysWhyAndLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	for want, c := range map[string]struct {
		brief
		environment []string
	}{
		"differs after tick 20":                 {brief: brief{AstrayAt: 20}},
		"the game ended at tick 20, but":        {brief: brief{QuitAt: 20}},
		"the witness has fainted":               {brief: brief{PanicAt: 20}},
		"the process with the window has ended": {environment: []string{"EBITENGINE_GRAPHICS_LIBRARY=metal"}},
	} {
		temporary, err := os.MkdirTemp("", "") //nolint:usetesting // a test's own folder has too long a path for a socket
		simtest.Must(t, err)
		c.TPS, c.Version1, c.Replay = 30, true, "testdata/version1.takt"
		seen, logged, _ := summon(t, c.brief, append(c.environment, "TMPDIR="+temporary)...)
		expectIn(t, cmp.Or(seen.Err, logged), want) // only a panic leaves no error
		simtest.Must(t, os.Remove(temporary))       // it fails unless the folder is empty
	}
}
