//go:build linux

package taktebiten_test

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/hajimehoshi/ebiten/v2"
	engines "github.com/hajimehoshi/ebiten/v2/inpututil"

	taktebiten "github.com/takt/takt/contrib/ebiten"
	"github.com/takt/takt/contrib/ebiten/inpututil"
	"github.com/takt/takt/internal/testkit/simtest"
)

// seen is what a game has read through one set of functions.
type seen struct {
	text, pressed, released string
	wheel                   float64
	clicks                  int
}

// witness is played by xdotool until it sees Escape.
type witness struct {
	player         *exec.Cmd
	engines, takts seen
	ticks, frames  int64
	wrongTPS       int
}

const tps = 20 // so that most frames have no tick

func (w *witness) Update() error {
	w.ticks++
	if w.ticks == tps {
		if err := w.player.Start(); err != nil {
			return err
		}
	}
	if ebiten.TPS() != tps || taktebiten.Tick().Index != w.ticks {
		w.wrongTPS++
	}
	_, wheel := ebiten.Wheel()
	w.engines.add(ebiten.AppendInputChars(nil), engines.AppendJustPressedKeys(nil), engines.AppendJustReleasedKeys(nil), wheel, engines.IsMouseButtonJustPressed(0))
	_, wheel = inpututil.Wheel()
	w.takts.add(inpututil.AppendInputChars(nil), inpututil.AppendJustPressedKeys(nil), inpututil.AppendJustReleasedKeys(nil), wheel, inpututil.IsMouseButtonJustPressed(0))
	if ebiten.IsKeyPressed(ebiten.KeyEscape) || w.ticks > 120*tps {
		return ebiten.Termination
	}
	return nil
}

func (s *seen) add(text []rune, pressed, released []ebiten.Key, wheel float64, clicked bool) {
	s.text, s.wheel = s.text+string(text), s.wheel+wheel
	if slices.Contains(pressed, ebiten.KeyArrowUp) {
		s.pressed += "^"
	}
	if slices.Contains(released, ebiten.KeyArrowUp) {
		s.released += "^"
	}
	if clicked {
		s.clicks++
	}
}

func (w *witness) Draw(screen *ebiten.Image) {
	screen.Clear()
	w.frames++
	if ebiten.TPS() != tps {
		w.wrongTPS++
	}
}

func (*witness) Layout(int, int) (int, int) { return 64, 64 }

var game witness

// TestMain plays the game, since the engine needs the main goroutine. Like the engine, it needs a display.
func TestMain(m *testing.M) {
	if xdotool, err := exec.LookPath("xdotool"); err == nil {
		presses := strings.Repeat("keydown Up mousedown 1 sleep 0.3 keyup Up mouseup 1 sleep 0.3 ", 3)
		script := "mousemove 400 300 sleep 0.3 click --repeat 40 --delay 7 4 key --delay 9 t i c k s p e r s e c o n d " + presses + "keydown Escape sleep 0.5 keyup Escape"
		game.player = exec.Command(xdotool, strings.Fields(script)...)
		ebiten.SetTPS(tps)
		if err := taktebiten.RunGame(&game); err != nil {
			log.Fatal(err)
		}
		if err := game.player.Wait(); err != nil {
			log.Fatal(err)
		}
	}
	os.Exit(m.Run())
}

func TestInTheRealEngineEachEventReachesOneTick(t *testing.T) {
	if game.player == nil {
		t.Skip("needs xdotool")
	}
	want := seen{text: "tickspersecond", pressed: "^^^", released: "^^^", wheel: 40, clicks: 3}
	simtest.Equal(t, "through the engine's functions", game.engines, want)
	simtest.Equal(t, "through takt's", game.takts, want)
	simtest.Equal(t, "times that TPS or the tick was wrong", game.wrongTPS, 0)
	simtest.Equal(t, fmt.Sprint(game.frames, " frames are more than ", game.ticks, " ticks"), game.frames > game.ticks, true)
}
