// Command after is ../before with fixed ticks, smooth motion, a monitor and a
// recording, which it writes to game.takt. docs/recipes/engines.md shows the change.
package main

import (
	"context"
	"errors"
	"image/color"
	"log"

	"github.com/hajimehoshi/ebiten/v2"
	"github.com/hajimehoshi/ebiten/v2/vector"

	"github.com/takt/takt"
	"github.com/takt/takt/capture"
	"github.com/takt/takt/stats"
)

const width, height = 320, 240

func step(x float64) float64 { return x + 2 }

func drawBall(screen *ebiten.Image, x float64) {
	vector.DrawFilledCircle(screen, float32(x), height/2, 8, color.White, true)
}

func (*game) Layout(int, int) (int, int) { return width, height }

type game struct {
	x, lastX float64
	loop     *takt.Loop
}

func (g *game) Update() error {
	if g.x >= width {
		return ebiten.Termination
	}
	frame, err := g.loop.Next(context.Background())
	for range frame.Ticks() {
		g.lastX, g.x = g.x, step(g.x)
	}
	return err
}

func (g *game) Draw(screen *ebiten.Image) {
	drawBall(screen, g.lastX+(g.x-g.lastX)*g.loop.Latest().Alpha)
	g.loop.EndWork()
}

func main() {
	config := takt.Config{Pacing: takt.PaceHost, TickRate: takt.Hz(60), LowLatency: true}
	recorder, errRecorder := capture.Create("game.takt", capture.Config{Loop: config})
	monitor, errMonitor := stats.New(stats.Config{})
	config.Observers = []takt.Observer{monitor, recorder}
	loop, errLoop := takt.New(config)
	if err := errors.Join(errRecorder, errMonitor, errLoop); err != nil {
		log.Fatal(err)
	}
	ebiten.SetTPS(ebiten.SyncWithFPS)
	if err := errors.Join(ebiten.RunGame(&game{loop: loop}), loop.Close(), recorder.Close()); err != nil {
		log.Fatal(err)
	}
	log.Printf("%d ticks, %d late frames", monitor.Total().Ticks, monitor.Total().Late)
}
