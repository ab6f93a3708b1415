// Xna is a game in the style of XNA: Update and Draw, a level load that is
// forgiven, and a heavy scene that sheds effects while it runs slowly.
//
// Run it with -tags takt_profile to see the same program run flat out.
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/xna"
)

func main() {
	if err := play(xna.V2(), time.Sleep, os.Stdout); err != nil {
		log.Fatal(err)
	}
}

// play leaves LowLatency off: it does not move this preset's ticks.
func play(cfg takt.Config, work func(time.Duration), out io.Writer) error {
	loop, err := takt.New(cfg)
	if err != nil {
		return err
	}
	defer loop.Close()
	fmt.Fprintln(out, "vsync:", loop.WantsVsync())
	return loop.Run(context.Background(), &game{loop: loop, work: work, out: out, effects: true})
}

type game struct {
	loop *takt.Loop
	work func(time.Duration) // stands in for real work
	out  io.Writer

	loaded, effects bool
	draws           int
}

func (g *game) Update(tick takt.Tick) error {
	g.work(2 * time.Millisecond)
	if !g.loaded && tick.Time >= time.Second {
		g.work(700 * time.Millisecond)
		g.loaded = true
		g.loop.Reset()        // ResetElapsedTime: do not catch up on the load
		g.loop.SuppressDraw() // the level has had no update yet
		fmt.Fprintf(g.out, "%.1f s: level loaded\n", tick.Time.Seconds())
	}
	if tick.Time >= 3*time.Second {
		fmt.Fprintf(g.out, "%d updates, %d draws, headroom %.0f%%\n", tick.Index, g.draws, 100*g.loop.Headroom())
		return takt.ErrStop
	}
	return nil
}

func (g *game) Draw(frame takt.Frame) error {
	g.draws++
	g.work(3 * time.Millisecond)
	if frame.RunningSlowly && g.effects {
		g.effects = false
		fmt.Fprintf(g.out, "%.1f s: running slowly, so effects are off\n", frame.GameTime.Seconds())
	}
	if g.loaded && g.effects {
		g.work(25 * time.Millisecond)
	}
	return nil
}
