package taktebiten

import (
	"errors"

	"github.com/hajimehoshi/ebiten/v2"

	"github.com/takt/takt/contrib/ebiten/internal/drive"
)

// adapter is the game that the engine runs.
type adapter struct {
	game    ebiten.Game
	engine  engine
	driver  *drive.Driver
	overlay *overlay // nil for none
	hold    *hold    // nil if frames do not start late
}

func (a *adapter) Layout(width, height int) (int, int) { return a.game.Layout(width, height) }

// LayoutF is the engine's first call in a frame.
func (a *adapter) LayoutF(width, height float64) (float64, float64) {
	if a.hold != nil {
		a.hold.end()
	}
	a.driver.BeginFrame()
	return a.engine.layOut(a.game, width, height)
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

// DrawFinalScreen is the engine's last call before it swaps.
func (a *adapter) DrawFinalScreen(screen ebiten.FinalScreen, offscreen *ebiten.Image, geoM ebiten.GeoM) {
	if game, ok := a.game.(ebiten.FinalScreenDrawer); ok {
		a.driver.WithGamesRate(func() { game.DrawFinalScreen(screen, offscreen, geoM) })
	} else {
		ebiten.DefaultDrawFinalScreen(screen, offscreen, geoM)
	}
	if a.overlay != nil && !a.driver.Readout.Hidden {
		a.overlay.draw(screen, &a.driver.Readout)
	}
	if a.hold != nil && ebiten.IsVsyncEnabled() {
		if interval, drew := a.driver.BeginSwap(); drew {
			a.hold.begin(interval)
		}
	}
}

// close ends the game's loop, and all that runs beside it.
func (a *adapter) close() error {
	if a.hold != nil {
		a.hold.close()
	}
	return a.driver.Close()
}
