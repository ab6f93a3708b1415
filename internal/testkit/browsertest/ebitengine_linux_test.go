package browsertest

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/takt/takt/internal/testkit/simtest"
	"github.com/takt/takt/internal/testkit/xvfb"
)

// ebitengineHz is the display's rate, the target, and the tick rate in testdata/slowhost.go. It is low so that
// software rendering on a busy machine can hold it: a frame is late only after 50 ms of noise.
const ebitengineHz = 10

// ebitengineGame is examples/ebitengine, running on an X server of its own.
type ebitengineGame struct {
	t       *testing.T
	display string // the variable that names the X server
	address string // the live page's
	orders  io.Writer
}

func mustRun(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %v\n%s", cmd, err, output)
	}
	return strings.TrimSpace(string(output))
}

// buildEbitengineGame builds the example with testdata/slowhost.go, and the model of a swap chain, without which Xvfb has no vsync.
func buildEbitengineGame(t *testing.T, folder string) (program, swapChain string) {
	top, err := filepath.Abs(root)
	simtest.Must(t, err)
	example, overlay := top+"/examples/ebitengine", folder+"/overlay.json"
	added, err := json.Marshal(map[string]map[string]string{"Replace": {example + "/slowhost.go": top + "/internal/testkit/browsertest/testdata/slowhost.go"}})
	simtest.Must(t, err)
	simtest.Must(t, os.WriteFile(overlay, added, 0o600))
	program, swapChain = folder+"/game", folder+"/swapchain.so"
	mustRun(t, exec.Command("go", "-C", example, "build", "-overlay", overlay, "-o", program))
	mustRun(t, exec.Command("cc", "-shared", "-fPIC", "-o", swapChain, top+"/internal/testkit/lagrig/testdata/swapchain.c", "-ldl"))
	return program, swapChain
}

func startEbitengineGame(t *testing.T) *ebitengineGame {
	for _, tool := range []string{"cc", "xdotool"} {
		if _, err := exec.LookPath(tool); err != nil {
			t.Skip("needs", tool)
		}
	}
	folder, screen := t.TempDir(), xvfb.Start(t, ebitengineHz, "+extension", "GLX", "-screen", "0", "640x400x24")
	program, swapChain := buildEbitengineGame(t, folder)
	freePort, err := net.Listen("tcp", "127.0.0.1:0")
	simtest.Must(t, err)
	simtest.Must(t, freePort.Close())
	swapLog, err := os.Create(folder + "/swaps.log")
	simtest.Must(t, err)
	defer swapLog.Close() //nolint:errcheck // nothing reads it

	g := &ebitengineGame{t: t, display: "DISPLAY=" + screen.Display, address: freePort.Addr().String()}
	var log bytes.Buffer
	cmd := exec.CommandContext(t.Context(), program, "-serve", g.address, "-target", fmt.Sprint(ebitengineHz))
	cmd.Dir, cmd.Stderr, cmd.ExtraFiles = folder, &log, []*os.File{swapLog}
	cmd.Env = append(os.Environ(), g.display, "LP_NUM_THREADS=0", "LD_PRELOAD="+swapChain, fmt.Sprintf("LAG_RIG=%d 3 %d 0 0", screen.Period, time.Millisecond))
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} // a test that crashes runs no cleanup
	g.orders, err = cmd.StdinPipe()
	simtest.Must(t, err)
	simtest.Must(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Wait() // reports the kill
		t.Log("the game's log:\n", &log)
	})
	return g
}

func (g *ebitengineGame) slowTheHost(slow bool) {
	_, err := fmt.Fprintln(g.orders, slow)
	simtest.Must(g.t, err)
}

func (g *ebitengineGame) xdotool(args ...string) string {
	ctx, cancel := context.WithTimeout(g.t.Context(), time.Minute) // a search waits for ever for a game that has crashed
	defer cancel()
	cmd := exec.CommandContext(ctx, "xdotool", args...)
	cmd.Env = append(os.Environ(), g.display)
	return mustRun(g.t, cmd)
}

// loopNotices is the colour of the loop's verdict, its words, and after a bar the words on what came before.
const loopNotices = `[...document.querySelectorAll('#loop .notices li')].map(e => e.className + ' ' + e.innerText.replaceAll('\n', ' ')).join('|')`

// loopSays waits for the notices to match a pattern.
func loopSays(tab context.Context, t *testing.T, patience time.Duration, pattern string) (matched bool) {
	t.Helper()
	var notices string
	wanted := regexp.MustCompile(pattern)
	for began := time.Now(); !matched && time.Since(began) < patience; time.Sleep(200 * time.Millisecond) {
		notices = evaluate[string](tab, t, loopNotices)
		matched = wanted.MatchString(notices)
	}
	t.Log(notices)
	return matched
}

// A busy machine makes real frames late, and the page is then right to be red. So each step waits for its words, and noise only delays it.
func TestTheLivePageFollowsARealEbitengineGame(t *testing.T) {
	tab, game := openTab(t), startEbitengineGame(t)
	want := func(pattern string) {
		t.Helper()
		if !loopSays(tab, t, time.Minute, pattern) {
			t.Fatal("the page never matched ", pattern)
		}
	}
	picture := func(name string) {
		if *screenshots != "" {
			simtest.Must(t, chromedp.Do(tab, chromedp.Click("#hold")))
			wantNothingCutOff(tab, t, name)
			simtest.Must(t, chromedp.Do(tab, chromedp.Click("#hold")))
		}
	}
	// By the time that its window shows, the game is serving the page.
	window := game.xdotool("search", "--sync", "--onlyvisible", "--name", "takt with Ebitengine")
	desktop := game.xdotool("search", "--maxdepth", "0", "--name", "")
	// A small window and a graph that does not slide leave more of the machine to the game.
	game.xdotool("windowsize", window, "160", "100")
	still := emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-reduced-motion", Value: "reduce"}}}
	_, err := chromedp.Call(tab, emulation.SetEmulatedMedia, still)
	simtest.Must(t, err)
	simtest.Must(t, chromedp.Do(tab, chromedp.Navigate("http://"+game.address+"/debug/takt/")))

	const (
		green = `^verdict pass The last 2 s It holds its target of 10 frames a second: no frame was late\.`
		red   = `^verdict FAIL The last 2 s It misses its target of 10 frames a second: \d+ of \d+ frames were late \(mostly host\), and it averages [1-6]\.`
		// The fall pulled the average of 2 s under 7, so five frames or more were late.
		history = `\|.*ntil [\d.]+ s ago, ([5-9]|\d\d+) of \d+ frames were late.* It was without the focus for`
	)
	want(green)
	// The fall leaves the page after 10 s. If noise has kept the page red for all that time, the game falls again.
	for range 5 {
		game.slowTheHost(true)
		want(red)
		picture("loop-fall")
		game.xdotool("windowfocus", desktop)
		want(red + `[^|]* The game is without the focus\.`)
		game.slowTheHost(false)
		game.xdotool("windowfocus", window)
		if loopSays(tab, t, 10*time.Second, green+history) {
			picture("loop-recovered")

			game.xdotool("windowfocus", desktop) // and a game that is well loses the focus
			want(green + ` The game is without the focus\.`)
			return
		}
	}
	t.Fatal("the page never matched ", green+history)
}
