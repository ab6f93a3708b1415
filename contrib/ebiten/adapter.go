package taktebiten

import (
	"errors"
	"math"

	"github.com/hajimehoshi/ebiten/v2"

	"github.com/takt/takt/contrib/ebiten/internal/drive"
)

// adapter is the game that the engine runs.
type adapter struct {
	game   ebiten.Game
	driver *drive.Driver
}

// finalAdapter also draws the final screen. The engine's own way to do that cannot be called, so it is a type apart.
type finalAdapter struct {
	adapter
	overlay *overlay // nil for none
}

func newAdapter(game ebiten.Game, driver *drive.Driver, withOverlay bool) ebiten.Game {
	a := adapter{game, driver}
	if withOverlay {
		return &finalAdapter{a, new(overlay)}
	}
	if _, drawsFinal := game.(ebiten.FinalScreenDrawer); drawsFinal {
		return &finalAdapter{adapter: a}
	}
	return &a
}

func (a *adapter) Layout(width, height int) (int, int) { return a.game.Layout(width, height) }

// LayoutF is the engine's first call in a frame.
func (a *adapter) LayoutF(width, height float64) (float64, float64) {
	a.driver.BeginFrame()
	if game, ok := a.game.(ebiten.LayoutFer); ok {
		return game.LayoutF(width, height)
	}
	w, h := a.game.Layout(max(int(width), 1), max(int(height), 1))
	return float64(w), float64(h)
}

var errNoFrames = errors.New("takt: the FPS mode is FPSModeVsyncOffMinimum, which stops frames between events; want any other, or ebiten.RunGame")

func (a *adapter) Update() error {
	if ebiten.FPSMode() == ebiten.FPSModeVsyncOffMinimum { //nolint:staticcheck // nothing else tells of that mode
		return errNoFrames
	}
	returned := false
	defer a.closeUnless(&returned)
	err := a.driver.Update()
	returned = true
	if errors.Is(err, drive.ErrReplayEnded) {
		return ebiten.Termination
	}
	return err
}

func (a *adapter) Draw(screen *ebiten.Image) {
	returned := false
	defer a.closeUnless(&returned)
	if a.driver.BeginDraw() {
		a.game.Draw(screen)
	}
	a.driver.EndDraw()
	returned = true
}

// closeUnless keeps the recording of a frame that panics. That happens on the engine's goroutine, so RunGame never returns.
func (a *adapter) closeUnless(returned *bool) {
	if !*returned {
		a.driver.Close() //nolint:errcheck // the panic matters more
	}
}

func (a *finalAdapter) DrawFinalScreen(screen ebiten.FinalScreen, offscreen *ebiten.Image, geoM ebiten.GeoM) {
	if game, ok := a.game.(ebiten.FinalScreenDrawer); ok {
		a.driver.WithGamesRate(func() { game.DrawFinalScreen(screen, offscreen, geoM) })
	} else {
		options := ebiten.DrawImageOptions{GeoM: geoM}
		if scale := geoM.Element(0, 0); scale < 2 && scale != math.Floor(scale) {
			options.Filter = ebiten.FilterLinear
		}
		screen.DrawImage(offscreen, &options)
	}
	if a.overlay != nil && !a.driver.Readout.Hidden {
		a.overlay.draw(screen, &a.driver.Readout)
	}
}
