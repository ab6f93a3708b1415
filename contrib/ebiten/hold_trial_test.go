//go:build linux && !android && !ebitenginesinglethread && !ebitensinglethread

package taktebiten

import (
	"context"
	"errors"
	"fmt"
	"image/color"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hajimehoshi/ebiten/v2"

	"github.com/takt/takt/internal/testkit/simtest"
	"github.com/takt/takt/internal/testkit/xvfb"
)

// A process can run the engine only once, and only on its main goroutine. So a test of the real engine
// starts this binary again on a private X server, and that process plays one trial in place of the tests.

const (
	trialVariable  = "TAKT_TRIAL" // the trial's name and the runner's
	trialRecording = "run.takt"
	// trialPatience ends a trial that has hung. No trial depends on finishing sooner.
	trialPatience = 120 * time.Second
)

// trialRunners are the ways to run a trial's game. The engine's own shows that a trial expects only what the engine does.
var trialRunners = map[string]func(ebiten.Game) error{
	"engine":    ebiten.RunGame,
	"takt":      RunGame,
	"FullQueue": func(game ebiten.Game) error { return RunGameWithOptions(game, &Options{FullQueue: true}) },
	"Overlay": func(game ebiten.Game) error {
		return RunGameWithOptions(game, &Options{Overlay: true, Record: trialRecording})
	},
	"SingleThread": func(game ebiten.Game) error {
		return RunGameWithOptions(game, &Options{Engine: &ebiten.RunGameOptions{SingleThread: true}})
	},
}

// trialScripts call their game's play, and exit with a message if anything is wrong.
var trialScripts = map[string]func(*trialGame){
	"window calls": tryWindowCalls, "window manager": tryWindowManager, "settings": trySettings, "allocations": tryAllocations,
	"error": tryError, "panic": tryPanic, "poll waits": tryPollWaits, "hold ends": tryHoldEnds,
	"pictures": tryPictures, "slow rendering": trySlowRendering,
}

func init() {
	name, runner, isTrial := strings.Cut(os.Getenv(trialVariable), "/")
	if isTrial {
		time.AfterFunc(trialPatience, func() { failTrial("it has hung:\n%s", allStacks()) })
		trialScripts[name](&trialGame{runner: runner, run: trialRunners[runner], inUpdates: make(chan func() error), inDraws: make(chan func())})
		os.Exit(0)
	}
}

func failTrial(format string, args ...any) {
	fmt.Fprintf(os.Stderr, format+"\n", args...)
	os.Exit(1)
}

func allStacks() string {
	text := make([]byte, 1<<20)
	return string(text[:runtime.Stack(text, true)])
}

// trial is one run of a game, in a process and on an X server of its own.
type trial struct {
	name, runner string
	swapChain    swapChain
}

// swapChain is the lag rig's model, without which a swap under Xvfb never waits. The zero value is for none.
type swapChain struct {
	depth   int
	gpuTime time.Duration
}

var usualSwapChain = swapChain{depth: 3, gpuTime: time.Millisecond}

// environment builds the model, and returns the variables that load it.
func (c swapChain) environment(t *testing.T, period time.Duration) []string {
	if c == (swapChain{}) {
		return nil
	}
	if _, err := exec.LookPath("cc"); err != nil {
		t.Skip("the model of a swap chain needs a C compiler")
	}
	library := filepath.Join(t.TempDir(), "swapchain.so")
	if out, err := exec.Command("cc", "-shared", "-fPIC", "-o", library, "../../internal/testkit/lagrig/testdata/swapchain.c", "-ldl").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return []string{"LD_PRELOAD=" + library, fmt.Sprintf("LAG_RIG=%d %d %d 0 0", period, c.depth, c.gpuTime)}
}

// try plays the trial, and returns what it printed. It works in the folder, which also gets the X server's screen.
func (r trial) try(t *testing.T, folder string) (string, error) {
	self, err := os.Executable()
	simtest.Must(t, err)
	discard, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	simtest.Must(t, err)
	defer discard.Close() //nolint:errcheck // it keeps nothing
	server := xvfb.Start(t, 60, "+extension", "GLX", "-screen", "0", "400x300x24", "-fbdir", folder)
	defer server.Kill()
	ctx, cancel := context.WithTimeout(t.Context(), 2*trialPatience)
	defer cancel()

	cmd := exec.CommandContext(ctx, self)
	cmd.Dir = folder
	cmd.Env = append(os.Environ(), trialVariable+"="+r.name+"/"+r.runner, "DISPLAY="+server.Display, "LP_NUM_THREADS=0", "GORACE=exitcode=0 atexit_sleep_ms=0")
	cmd.Env = append(cmd.Env, r.swapChain.environment(t, server.Period)...)
	cmd.ExtraFiles = []*os.File{discard} // for the swap chain's log
	output, err := cmd.CombinedOutput()
	if err == nil && hasRace(string(output)) {
		err = errors.New("the race detector found a race")
	}
	return string(output), err
}

// hasRace ignores one race that the engine has without takt: in frames that it does not swap,
// as in a minimised window, its OpenGL driver reads uniforms whose memory is being used again.
func hasRace(output string) bool {
	reports := strings.Split(output, "WARNING: DATA RACE")[1:]
	return slices.ContainsFunc(reports, func(report string) bool { return !strings.Contains(report, "opengl.areSameUint32Array") })
}

// passTrials plays trials side by side, since they mostly sleep, and returns the folder of each.
func passTrials(t *testing.T, trials ...trial) (folders []string) {
	t.Helper()
	t.Parallel()
	var playing sync.WaitGroup
	var skipped atomic.Bool
	for _, trial := range trials {
		folder := t.TempDir()
		folders = append(folders, folder)
		playing.Go(func() {
			t.Run(fmt.Sprintf("%s,depth=%d,gpu=%v", trial.runner, trial.swapChain.depth, trial.swapChain.gpuTime), func(t *testing.T) {
				defer func() { skipped.CompareAndSwap(false, t.Skipped()) }()
				if output, err := trial.try(t, folder); err != nil {
					t.Errorf("%v\n%s", err, output)
				}
			})
		})
	}
	playing.Wait()
	if t.Failed() {
		t.FailNow()
	}
	if skipped.Load() {
		t.Skip("a trial was skipped")
	}
	return folders
}

// trialGame runs the functions that a script sends it.
type trialGame struct {
	runner string
	run    func(ebiten.Game) error

	inUpdates   chan func() error
	inDraws     chan func()
	everyUpdate func()              // nil for none
	paint       func(*ebiten.Image) // nil for a plain colour
	size        [2]int              // of its picture; zero for the window's

	updates, draws, swaps, outsideWidth atomic.Int64
	blank                               atomic.Bool // Draw leaves the screen alone
}

func (g *trialGame) Update() error {
	g.updates.Add(1)
	if g.everyUpdate != nil {
		g.everyUpdate()
	}
	select {
	case update := <-g.inUpdates:
		return update()
	default:
		return nil
	}
}

func (g *trialGame) Draw(screen *ebiten.Image) {
	g.draws.Add(1)
	select {
	case draw := <-g.inDraws:
		draw()
	default:
	}
	switch {
	case g.blank.Load():
	case g.paint != nil:
		g.paint(screen)
	default:
		screen.Fill(color.White)
	}
}

func (g *trialGame) DrawFinalScreen(screen ebiten.FinalScreen, offscreen *ebiten.Image, geoM ebiten.GeoM) {
	g.swaps.Add(1)
	ebiten.DefaultDrawFinalScreen(screen, offscreen, geoM)
}

func (g *trialGame) Layout(width, height int) (int, int) {
	g.outsideWidth.Store(int64(width))
	if g.size != [2]int{} {
		return g.size[0], g.size[1]
	}
	return width, height
}

// play runs the game beside a script, which must end it. It then waits until takt has no goroutine left.
func (g *trialGame) play(script func()) error {
	ebiten.SetWindowSize(64, 64)
	scripted := make(chan struct{})
	go func() {
		defer close(scripted)
		g.frames(3) // the window is shown
		script()
	}()
	err := g.run(g)
	<-scripted
	awaitTrial("takt's goroutines end", func() bool {
		_, others, _ := strings.Cut(allStacks(), "\n\n")
		return !strings.Contains(others, "takt/takt")
	})
	return err
}

// playAndQuit ends the game with ebiten.Termination after the script.
func (g *trialGame) playAndQuit(script func()) {
	mustInTrial(g.play(func() {
		script()
		g.inUpdates <- func() error { return ebiten.Termination }
	}))
}

func (g *trialGame) inUpdate(call func()) {
	done := make(chan struct{})
	g.inUpdates <- func() error { call(); close(done); return nil }
	<-done
}

func (g *trialGame) inDraw(call func()) {
	done := make(chan struct{})
	g.inDraws <- func() { call(); close(done) }
	<-done
}

// frames waits until the game has had so many more draws, and an update.
func (g *trialGame) frames(count int64) {
	draws, updates := g.draws.Load(), g.updates.Load()
	awaitTrial("the game runs", func() bool { return g.draws.Load() >= draws+count && g.updates.Load() > updates })
}

func awaitTrial(what string, happened func() bool) {
	for began := time.Now(); !happened(); time.Sleep(2 * time.Millisecond) {
		if time.Since(began) > trialPatience/2 {
			failTrial("waited in vain until %s:\n%s", what, allStacks())
		}
	}
}

func mustInTrial(err error) {
	if err != nil {
		failTrial("%v", err)
	}
}
