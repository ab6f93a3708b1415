// Command ebitengine shows a takt.Stepper inside an engine that owns the loop.
//
//	cd examples/ebitengine && go run .
//
// On Linux it needs a C compiler and the X11 and OpenGL headers.
package main

import (
	"flag"
	"fmt"
	"log"
	"time"

	"github.com/hajimehoshi/ebiten/v2"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/examples/internal/scene"
)

type game struct {
	stepper  *takt.Stepper
	clock    *clock.System // on Windows, time.Since can move in steps of 15.6 ms
	frame    takt.Frame    // from Update, for Draw
	world    *scene.Scene
	typed    []rune
	duration time.Duration
}

// Update is called once a frame, and runs however many ticks are due.
func (g *game) Update() error {
	g.typed = ebiten.AppendInputChars(g.typed[:0])
	for _, key := range g.typed {
		if err := g.world.Press(key, g.stepper); err != nil {
			return err
		}
	}

	g.frame = g.stepper.Advance(g.clock.Now())
	for tick := range g.frame.Ticks() {
		g.world.Update(tick)
	}

	if g.duration > 0 && g.frame.UITime >= g.duration {
		return ebiten.Termination
	}
	return nil
}

func (g *game) Draw(screen *ebiten.Image) { g.world.Draw(canvas{screen}, g.frame) }

func (*game) Layout(int, int) (width, height int) { return scene.Width, scene.Height }

func main() {
	duration := flag.Duration("duration", 0, "quit after this long; 0 for never")
	flag.Parse()
	log.SetFlags(0)

	stepper, err := takt.NewStepper(takt.Config{TickRate: takt.Hz(scene.TickHz)})
	if err != nil {
		log.Fatal(err)
	}
	g := &game{stepper: stepper, clock: clock.NewSystem(), world: scene.New(), duration: *duration}

	// Switch the engine's own fixed step off. Two accumulators would beat against each other.
	ebiten.SetTPS(ebiten.SyncWithFPS)
	ebiten.SetWindowSize(scene.Width, scene.Height)
	ebiten.SetWindowTitle("takt with Ebitengine")
	if err := ebiten.RunGame(g); err != nil {
		log.Fatal(err)
	}
	fmt.Println(g.world.Summary())
}
