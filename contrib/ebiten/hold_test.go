//go:build linux && !android && !ebitenginesinglethread && !ebitensinglethread

package taktebiten

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/hajimehoshi/ebiten/v2"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
)

// passWithAndWithoutVsync plays a trial on a display whose swaps wait, and under takt also on one whose swaps do not.
func passWithAndWithoutVsync(t *testing.T, name string, otherRunners ...string) {
	t.Helper()
	trials := []trial{{name, "takt", swapChain{}}, {name, "takt", usualSwapChain}}
	for _, runner := range otherRunners {
		trials = append(trials, trial{name, runner, usualSwapChain})
	}
	passTrials(t, trials...)
}

// mainThreadIsHeld looks for a hold's sleep on the main thread's stack.
func mainThreadIsHeld() bool { return strings.Contains(allStacks(), "holdMainThread.func") }

func TestWindowCallsWaitAFrameAtMost(t *testing.T) {
	passWithAndWithoutVsync(t, "window calls")
}

func tryWindowCalls(g *trialGame) {
	calls := map[string]func(){
		"SetWindowTitle":  func() { ebiten.SetWindowTitle(fmt.Sprint(g.draws.Load())) },
		"WindowSize":      func() { ebiten.WindowSize() },
		"WindowPosition":  func() { ebiten.WindowPosition() },
		"SetWindowSize":   func() { ebiten.SetWindowSize(64+int(g.draws.Load()%32), 64) },
		"SetFullscreen":   func() { ebiten.SetFullscreen(int(g.draws.Load())%2 == 0) },
		"SetCursorMode":   func() { ebiten.SetCursorMode(ebiten.CursorModeHidden) },
		"IsFocused":       func() { ebiten.IsFocused() },
		"Monitor":         func() { ebiten.Monitor().Size() },
		"RunOnMainThread": func() { ebiten.RunOnMainThread(func() {}) },
	}
	g.playAndQuit(func() {
		for name, call := range calls {
			g.inUpdate(call)
			g.inDraw(call)
			// The system may stop this goroutine for many frames, so a run of calls may be tried again.
			awaitTrial(name+" waits a frame at most, three times in a row", func() bool {
				for range 3 {
					awaitTrial("the main thread is held", mainThreadIsHeld)
					before := g.draws.Load()
					call()
					if g.draws.Load() > before+1 {
						return false
					}
				}
				return true
			})
			ebiten.SetFullscreen(false)
		}
		// This caller is still at work when the game ends.
		go func() {
			for range 10000 {
				ebiten.IsFocused()
			}
		}()
		g.frames(5)
	})
}

func TestResizingFocusMinimisingAndClosingWorkAsInTheEngine(t *testing.T) {
	passWithAndWithoutVsync(t, "window manager", "engine", "FullQueue", "SingleThread")
}

func tryWindowManager(g *trialGame) {
	ebiten.SetWindowResizingMode(ebiten.WindowResizingModeEnabled)
	ebiten.SetWindowClosingHandled(true)
	// With SingleThread, only the game's own methods may ask.
	awaitInUpdate := func(what string, ask func() bool) {
		awaitTrial(what, func() (answer bool) {
			g.inUpdate(func() { answer = ask() })
			return answer
		})
	}
	mustInTrial(g.play(func() {
		awaitInUpdate("it has the focus", ebiten.IsFocused)
		desktop := newWindowManager()
		for _, width := range []int{100, 30, 80} {
			desktop.place(width, 64)
			awaitTrial("Layout has the new width", func() bool { return g.outsideWidth.Load() == int64(width) })
		}

		desktop.unfocus()
		awaitInUpdate("it loses the focus", func() bool { return !ebiten.IsFocused() })
		g.frames(10)
		ebiten.SetRunnableOnUnfocused(false)
		awaitTrial("it stops without the focus", func() bool {
			before := g.draws.Load()
			time.Sleep(300 * time.Millisecond)
			return g.draws.Load() == before
		})
		desktop.focus()
		g.frames(10)
		ebiten.SetRunnableOnUnfocused(true)

		desktop.minimise()
		awaitInUpdate("it is minimised", ebiten.IsWindowMinimized)
		g.frames(10)
		desktop.restore()
		awaitInUpdate("it is restored", func() bool { return !ebiten.IsWindowMinimized() && ebiten.IsFocused() })

		heard := make(chan struct{})
		g.inUpdate(func() {
			desktop.close()
			g.everyUpdate = func() {
				if ebiten.IsWindowBeingClosed() {
					g.everyUpdate = nil
					close(heard)
				}
			}
		})
		<-heard
		g.inUpdate(func() { ebiten.SetWindowClosingHandled(false) })
		desktop.close()
	}))
}

func TestTheLateStartFollowsTheEnginesSettings(t *testing.T) {
	passWithAndWithoutVsync(t, "settings", "FullQueue", "SingleThread")
}

func trySettings(g *trialGame) {
	resumes := func(after string) {
		g.frames(10)
		if g.runner == "takt" {
			awaitTrial("the main thread is held after "+after, mainThreadIsHeld)
			// Whether the loop finds the refreshes depends on the machine's load, but whether it looks for them does not.
			awaitTrial("the loop attends to the queue after "+after, func() bool {
				queue := Loop().SwapQueue()
				return queue.Certainty != takt.Unknown || strings.Contains(queue.Why, "the refreshes") ||
					strings.Contains(queue.Why, "for the screen") || strings.Contains(queue.Why, "longer than a refresh")
			})
		}
	}
	staysFree := func(when string) {
		for end := g.draws.Load() + 10; g.draws.Load() < end; time.Sleep(time.Millisecond) {
			if mainThreadIsHeld() {
				failTrial("the main thread is held %s", when)
			}
		}
	}
	g.playAndQuit(func() {
		resumes("the start")
		g.inUpdate(func() { ebiten.SetVsyncEnabled(false) })
		g.frames(10)
		staysFree("without vsync")
		if queue := Loop().SwapQueue(); queue.Certainty != takt.Unknown {
			failTrial("without vsync the queue is %v", queue)
		}
		g.inUpdate(func() { ebiten.SetVsyncEnabled(true) })
		resumes("vsync is back")

		ebiten.SetScreenClearedEveryFrame(false)
		g.blank.Store(true)
		g.frames(10)
		swaps := g.swaps.Load()
		staysFree("while nothing is drawn")
		if more := g.swaps.Load() - swaps; more > 0 {
			failTrial("the engine swapped %d frames in which nothing was drawn", more)
		}
		g.blank.Store(false)
		resumes("the game draws again")
		if g.swaps.Load() == swaps {
			failTrial("the engine did not swap again")
		}

		if g.runner != "takt" {
			staysFree("under " + g.runner)
		}
	})
}

func TestAnErrorInUpdateEndsAHeldGame(t *testing.T) {
	passTrials(t, trial{"error", "takt", usualSwapChain})
}

func TestAPanicInUpdateEndsAHeldGame(t *testing.T) {
	t.Parallel()
	output, err := trial{"panic", "takt", usualSwapChain}.try(t, t.TempDir())
	if err == nil || !strings.Contains(output, "panic: "+errTrial.Error()) {
		t.Errorf("a panic gave %v:\n%s", err, output)
	}
}

var errTrial = errors.New("the game's own failure")

func tryError(g *trialGame) {
	if err := g.play(func() { g.inUpdates <- func() error { return errTrial } }); !errors.Is(err, errTrial) {
		failTrial("RunGame returned %v", err)
	}
}

func tryPanic(g *trialGame) {
	g.playAndQuit(func() { g.inUpdate(func() { panic(errTrial) }) })
}

func TestInTheRealEngineTaktAllocatesNothingPerFrame(t *testing.T) {
	passWithAndWithoutVsync(t, "allocations")
}

func tryAllocations(g *trialGame) {
	const frames = 90
	runtime.MemProfileRate = 1
	g.playAndQuit(func() {
		g.frames(15) // start-up is over
		before := taktsAllocations()
		g.frames(frames)
		// Some things are made once, on first use.
		if made := taktsAllocations() - before; made > frames/3 {
			failTrial("takt made %d allocations in %d frames", made, frames)
		}
	})
}

// taktsAllocations counts those for which takt's code, and not the engine's or a test's, is the nearest caller.
func taktsAllocations() (count int64) {
	runtime.GC()
	runtime.GC() // the profile is two collections old
	records := make([]runtime.MemProfileRecord, 1<<15)
	length, complete := runtime.MemProfile(records, true)
	if !complete {
		failTrial("the profile has %d records", length)
	}
	for _, record := range records[:length] {
		callers := runtime.CallersFrames(record.Stack())
		caller, more := callers.Next()
		for more && !strings.HasPrefix(caller.Function, "github.com/") {
			caller, more = callers.Next()
		}
		if strings.Contains(caller.Function, "takt/takt") && !strings.HasSuffix(caller.File, "_test.go") {
			count += record.AllocObjects
		}
	}
	return count
}

// heldGame uses a hold as the adapter does, with a function of its own in place of the loop's.
type heldGame struct {
	*trialGame
	hold    *hold
	longest time.Duration
	began   func() // is called as each frame begins
}

func (g *heldGame) Layout(width, height int) (int, int) {
	g.hold.end()
	g.began()
	return g.trialGame.Layout(width, height)
}

func (g *heldGame) DrawFinalScreen(ebiten.FinalScreen, *ebiten.Image, ebiten.GeoM) {
	g.hold.begin(g.longest)
}

func (g *heldGame) playHeld(nextPoll func() time.Duration) {
	g.hold = newHold(nextPoll)
	g.run = func(ebiten.Game) error {
		defer g.hold.close()
		return ebiten.RunGame(g)
	}
	g.playAndQuit(func() { g.frames(15) })
}

const slowSwap = 30 * time.Millisecond

// The hold rests on two things that the engine does not promise. This fails if a new version changes either.
func TestAHoldSeesTheSwapReturnAndDelaysThePoll(t *testing.T) {
	passTrials(t, trial{"poll waits", "engine", swapChain{depth: 1, gpuTime: slowSwap}})
}

func tryPollWaits(g *trialGame) {
	system := clock.NewSystem()
	var began, due time.Duration
	var asked, afterSwap int
	held := &heldGame{trialGame: g, longest: time.Hour, began: func() {
		if began = system.Now(); began < due {
			failTrial("a frame began %v before its time", due-began)
		}
	}}
	held.playHeld(func() time.Duration {
		if asked++; system.Now()-began >= slowSwap {
			afterSwap++
		}
		due = system.Now() + 20*time.Millisecond
		return due
	})
	if afterSwap <= asked/2 {
		failTrial("only %d of %d times were asked for after the swap", afterSwap, asked)
	}
}

func TestAHoldNeverOutlastsItsLimit(t *testing.T) {
	passTrials(t, trial{"hold ends", "engine", swapChain{}})
}

func tryHoldEnds(g *trialGame) {
	system := clock.NewSystem()
	held := &heldGame{trialGame: g, longest: 5 * time.Millisecond, began: func() {}}
	held.playHeld(func() time.Duration { return system.Now() + time.Hour })
}
