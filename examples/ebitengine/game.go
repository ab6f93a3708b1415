package main

import (
	"cmp"
	"context"
	"image"
	"time"

	"github.com/hajimehoshi/ebiten/v2"
	"github.com/hajimehoshi/ebiten/v2/inpututil"

	"github.com/takt/takt"
	"github.com/takt/takt/capture"
	"github.com/takt/takt/examples/internal/scene"
	"github.com/takt/takt/input"
	"github.com/takt/takt/stats"
)

type game struct {
	loop     *takt.Loop
	frame    takt.Frame        // from Update, for Draw
	recorder *capture.Recorder // nil if nothing is recorded
	world    *scene.Scene
	clicks   *input.Buffer[image.Point]
	overlay  overlay
	capRate  takt.Rate
	capped   bool
	duration time.Duration
}

func newGame(loop *takt.Loop, monitor *stats.Monitor, recorder *capture.Recorder, capRate takt.Rate, duration time.Duration) (*game, error) {
	clicks, err := input.NewBuffer[image.Point](input.Config{})
	if err != nil {
		return nil, err
	}
	return &game{
		loop: loop, recorder: recorder, world: scene.New(), clicks: clicks, overlay: overlay{monitor: monitor},
		capRate: cmp.Or(capRate, takt.Hz(30)), capped: capRate != takt.Rate{}, duration: duration,
	}, nil
}

// Update is called once a frame, and runs however many ticks are due.
func (g *game) Update() (err error) {
	// Quit before Next, so that the last frame in the recording is one that was drawn.
	if g.duration > 0 && g.frame.UITime >= g.duration {
		return ebiten.Termination
	}
	g.frame, err = g.loop.Next(context.Background())
	if err != nil {
		return err
	}

	// A click is "just pressed" for one frame, which may have no tick or several.
	// The buffer keeps it for exactly one.
	if inpututil.IsMouseButtonJustPressed(ebiten.MouseButtonLeft) {
		g.clicks.Push(image.Pt(ebiten.CursorPosition()))
	}
	for tick := range g.frame.Ticks() {
		if err := g.tick(tick); err != nil {
			return err
		}
	}

	// The keys control the loop and must work in a pause, so they do not wait for a tick.
	for _, key := range ebiten.AppendInputChars(nil) {
		if err := g.press(key); err != nil {
			return err
		}
	}
	return nil
}

func (g *game) tick(tick takt.Tick) error {
	defer g.loop.Zone("world").End()
	clicks, _ := g.clicks.Take() // a lost click leaves nothing held down
	var input []byte
	for _, at := range clicks {
		input = scene.AppendClick(input, at.X, at.Y)
	}
	if err := g.recorder.Input(tick.Index, input); err != nil {
		return err
	}
	g.world.Play(tick, input)
	g.recorder.Checksum(tick.Index, g.world.Checksum())
	return nil
}

func (g *game) press(key rune) error {
	if key != 'c' && key != 'C' {
		return g.world.Press(key, g.loop)
	}
	g.capped = !g.capped
	if g.capped {
		return g.loop.SetFrameRate(g.capRate)
	}
	g.loop.ClearFrameRate()
	return nil
}

func (g *game) Draw(screen *ebiten.Image) {
	c := canvas{screen}
	g.world.Draw(c, g.frame, g.frame.Alpha)
	g.world.DrawReadout(c)
	g.overlay.draw(c, g.frame, g.capRate, g.capped)
	g.loop.EndWork() // from here to the next Update is the engine's time
}

func (*game) Layout(int, int) (width, height int) { return scene.Width, scene.Height }
