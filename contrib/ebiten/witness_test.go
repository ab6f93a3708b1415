//go:build linux && !android

package taktebiten_test

import (
	"encoding/json"
	"fmt"
	"hash/crc64"
	"image"
	"log"
	"math"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hajimehoshi/ebiten/v2"
	"github.com/hajimehoshi/ebiten/v2/audio"
	"github.com/hajimehoshi/ebiten/v2/exp/textinput"
	"github.com/hajimehoshi/ebiten/v2/inpututil"

	taktebiten "github.com/takt/takt/contrib/ebiten"
	"github.com/takt/takt/internal/testkit/simtest"
	"github.com/takt/takt/internal/testkit/xvfb"
)

// A process can run the engine only once. So a test starts this binary again, and that process
// runs a witness: a game that reads its input from the engine, as any library does, and tells what it saw.
const witnessVariable = "TAKT_WITNESS"

// brief says what a witness is to do.
type brief struct {
	// Moves are commands for xdotool. Each waits until the game has had time to see the last, so no test depends on speed.
	Moves          []string
	TPS            int
	DrawTakes      time.Duration
	UpdatesToLoad  int
	Record, Replay string
	MovesKeys      bool // P pauses, and no key steps
	TextField      bool // it reads text through exp/textinput
	Version1       bool // its checksum is that of the fixture of that version
	Jingle         bool // it has loaded once a sound has played to its end
	TimesLookUp    bool // see timeLookUp
	AstrayAt       int64
	PanicAt        int64
	QuitAt         int64
}

// testimony is what a witness saw.
type testimony struct {
	Text, Field               string
	Presses, Releases, Clicks int
	Wheel                     float64
	Heard                     time.Duration // of the jingle
	LookUp                    time.Duration
	Pad, Touch                string
	Widest                    int // of what Layout was given
	WrongTPS, PausedUpdates   int
	Ticks                     int64
	Sum                       uint64
	Err                       string
}

type witness struct {
	brief
	testimony
	composer textinput.Composer
	updates  atomic.Int64
	done     atomic.Bool
}

func TestMain(m *testing.M) {
	text := os.Getenv(witnessVariable)
	if text == "" {
		os.Exit(m.Run())
	}
	w := new(witness)
	if err := json.Unmarshal([]byte(text), &w.brief); err != nil {
		log.Fatal(err)
	}
	if err := w.run(); err != nil {
		w.Err = err.Error()
	}
	if err := json.NewEncoder(os.Stdout).Encode(w.testimony); err != nil {
		log.Fatal(err)
	}
}

// summon runs a witness on an X server of its own, and returns what it saw and logged. The error is the process's.
func summon(t testing.TB, b brief, environment ...string) (seen testimony, logged string, err error) {
	t.Helper()
	if _, err := exec.LookPath("xdotool"); err != nil {
		t.Skip("needs xdotool")
	}
	self, err := os.Executable()
	simtest.Must(t, err)
	text, err := json.Marshal(b)
	simtest.Must(t, err)
	server := xvfb.Start(t, 60, "+extension", "GLX", "-screen", "0", "400x300x24")
	defer server.Kill()

	var messages strings.Builder
	cmd := exec.CommandContext(t.Context(), self)
	cmd.Env = append(os.Environ(), witnessVariable+"="+string(text), "DISPLAY="+server.Display, "LP_NUM_THREADS=0")
	cmd.Env, cmd.Stderr = append(cmd.Env, environment...), &messages
	output, err := cmd.Output()
	if err == nil {
		err = json.Unmarshal(output, &seen)
	}
	return seen, messages.String(), err
}

func hear(t testing.TB, b brief) (seen testimony, logged string) {
	t.Helper()
	seen, logged, err := summon(t, b)
	if err != nil {
		t.Fatalf("%v\n%s", err, logged)
	}
	return seen, logged
}

func (w *witness) run() error {
	time.AfterFunc(3*time.Minute, func() { log.Fatal("the witness has hung") })
	ebiten.SetTPS(w.TPS)
	ebiten.SetWindowTitle("witness")
	ebiten.SetWindowSize(300, 200)
	ebiten.SetWindowResizingMode(ebiten.WindowResizingModeEnabled)
	options := &taktebiten.Options{
		Record: w.Record, Replay: w.Replay, Controls: true, Overlay: true,
		Loaded:       func() bool { return w.UpdatesToLoad == 0 },
		Seed:         func(seed uint64) { w.Sum = seed },
		UpdatePaused: func() error { w.PausedUpdates++; return w.look() },
		Checksum:     func() uint64 { return w.Sum },
	}
	if w.Jingle {
		const sampleRate, bytesPerSample = 48000, 8
		jingle := audio.NewContext(sampleRate).NewPlayerF32FromBytes(make([]byte, sampleRate*bytesPerSample/4))
		jingle.Play()
		w.UpdatesToLoad, options.Loaded = math.MaxInt, func() bool {
			if !jingle.IsPlaying() {
				w.UpdatesToLoad, w.Heard = 0, jingle.Position()
			}
			return w.UpdatesToLoad == 0
		}
	}
	if w.MovesKeys {
		options.Keys = map[ebiten.Key]ebiten.Key{ebiten.KeyF6: ebiten.KeyP, ebiten.KeyF7: -1}
	}
	w.composer.OnNewSession = func() *textinput.SessionOptions {
		return &textinput.SessionOptions{CaretBounds: image.Rect(0, 0, 1, 9)}
	}
	w.composer.OnCommit = func(commit *textinput.Commit) { w.Field += commit.Text() }
	if w.Replay == "" {
		go w.move()
	}
	return taktebiten.RunGameWithOptions(w, options)
}

func (w *witness) move() {
	await := func(updates int64) {
		for until := w.updates.Load() + updates; w.updates.Load() < until; {
			time.Sleep(time.Millisecond)
		}
	}
	const moreThanAFrames = 20 // a frame catches up on a quarter of a second at most
	await(moreThanAFrames)
	for _, move := range w.Moves {
		if output, err := exec.Command("xdotool", strings.Fields(move)...).CombinedOutput(); err != nil {
			log.Fatalf("xdotool %s: %v\n%s", move, err, output)
		}
		await(int64(w.TPS)/4 + 2)
	}
	w.done.Store(true)
}

func (w *witness) Update() error {
	if w.UpdatesToLoad > 0 {
		w.UpdatesToLoad--
		return nil
	}
	w.Ticks++
	if ebiten.TPS() != w.TPS || taktebiten.Tick().Index != w.Ticks {
		w.WrongTPS++
	}
	if w.TimesLookUp && w.Ticks == 10 {
		w.LookUp = timeLookUp()
	}
	switch w.Ticks {
	case w.AstrayAt:
		w.Sum++
	case w.QuitAt:
		return ebiten.Termination
	case w.PanicAt:
		panic("the witness has fainted")
	}
	return w.look()
}

func (w *witness) look() error {
	w.updates.Add(1)
	if w.TextField {
		if _, err := w.composer.Update(); err != nil {
			return err
		}
	}
	count := func(counter *int, happened bool) {
		if happened {
			*counter++
		}
	}
	count(&w.Presses, inpututil.IsKeyJustPressed(ebiten.KeyArrowUp))
	count(&w.Releases, inpututil.IsKeyJustReleased(ebiten.KeyArrowUp))
	count(&w.Clicks, inpututil.IsMouseButtonJustPressed(ebiten.MouseButtonLeft))
	_, wheel := ebiten.Wheel()
	w.Text, w.Wheel = w.Text+string(ebiten.AppendInputChars(nil)), w.Wheel+wheel
	if w.Version1 {
		x, y := ebiten.CursorPosition()
		w.digest(fmt.Sprintln(w.Presses, w.Releases, w.Clicks, w.Text, w.Wheel, x, y, inpututil.KeyPressDuration(ebiten.KeyArrowUp), ebiten.IsKeyPressed(ebiten.KeyShift)))
	} else {
		w.digestKeysAndMouse()
		w.digestPadsAndTouches()
	}
	if w.done.Load() {
		return ebiten.Termination
	}
	return nil
}

func (w *witness) digest(text string) {
	w.Sum = crc64.Update(w.Sum, crc64.MakeTable(crc64.ISO), []byte(text))
}

func (w *witness) digestKeysAndMouse() {
	w.digest(fmt.Sprintln(ebiten.Tick(), w.Text, w.Field, w.Wheel, inpututil.AppendJustPressedKeys(nil), inpututil.AppendJustReleasedKeys(nil)))
	for _, key := range inpututil.AppendPressedKeys(nil) {
		w.digest(fmt.Sprintln(key, inpututil.KeyPressDuration(key)))
	}
	for b := range ebiten.MouseButtonMax + 1 {
		w.digest(fmt.Sprintln(ebiten.IsMouseButtonPressed(b), inpututil.IsMouseButtonJustPressed(b), inpututil.IsMouseButtonJustReleased(b), inpututil.MouseButtonPressDuration(b)))
	}
	w.digest(fmt.Sprintln(ebiten.CursorPositionF()))
	w.digest(fmt.Sprintln(ebiten.ScreenSize()))
}

func (w *witness) digestPadsAndTouches() {
	for _, id := range ebiten.AppendGamepadIDs(nil) {
		w.Pad = fmt.Sprintln(id, ebiten.GamepadName(id), ebiten.GamepadSDLID(id), ebiten.GamepadAxisValue(id, 1), inpututil.GamepadButtonPressDuration(id, 2),
			ebiten.StandardGamepadAxisValue(id, 1), ebiten.StandardGamepadButtonValue(id, 3), inpututil.StandardGamepadButtonPressDuration(id, 3))
	}
	for _, id := range inpututil.AppendJustReleasedTouchIDs(nil) {
		x, y := inpututil.TouchPositionFInPreviousTick(id)
		w.Touch = fmt.Sprintln(id, x, y)
	}
	w.digest(w.Pad + w.Touch)
}

// Draw changes the state too, as UI libraries do.
func (w *witness) Draw(screen *ebiten.Image) {
	screen.Clear()
	time.Sleep(w.DrawTakes)
	if ebiten.TPS() != w.TPS {
		w.WrongTPS++
	}
	if w.Ticks > 0 && !w.Version1 {
		w.digest(fmt.Sprintln(taktebiten.Frame().Alpha, screen.Bounds()))
	}
}

// Layout gives a size at which the cursor falls between pixels.
func (w *witness) Layout(width, _ int) (int, int) {
	w.Widest = max(w.Widest, width)
	return width/3 + 7, 61
}
