//go:build !js && !android && !ios && !nintendosdk && !playstation5

package taktebiten

import (
	"image"
	"net"
	"slices"
	"sync/atomic"

	"github.com/hajimehoshi/ebiten/v2"

	"github.com/takt/takt/contrib/ebiten/internal/drive"
	"github.com/takt/takt/contrib/ebiten/internal/tickinput"
)

// guest is the game that the engine runs in a replay.
//
// The engine calls it on the main goroutine, and the player on another. Each of the engine's calls is
// handed to the player's goroutine, and waits for it. So the game's code is on one goroutine, inside the engine's call.
type guest struct {
	game    ebiten.Game
	engine  engine
	host    link
	overlay bool

	calls       chan func() (last bool)
	returned    chan struct{}
	engineEnded chan struct{}
	skips       atomic.Int64 // how many Updates are not to be handed over

	// The rest belongs to the player's goroutine.
	outsideWidth, outsideHeight float64
	laidOut                     bool // since the last Draw
	onUpdate                    func(seen tickinput.Sample)
	onDraw                      func(draw func())
}

func newGuest(game ebiten.Game, host net.Conn, overlay bool) *guest {
	width, height := ebiten.WindowSize()
	link := newLink(host)
	link.Encode(image.Pt(width, height)) //nolint:errcheck // the first order finds a host that has gone
	return &guest{
		game: game, host: link, overlay: overlay, outsideWidth: float64(width), outsideHeight: float64(height),
		calls: make(chan func() bool), returned: make(chan struct{}), engineEnded: make(chan struct{}),
	}
}

// stage is the guest as a drive.Stage, whose methods have the same names as a game's.
type stage struct{ *guest }

func (s stage) Update(input tickinput.Sample, run func(tickinput.Sample)) error {
	if input.Has(tickinput.Of(tickinput.Screen, 0, tickinput.OutsideWidth)) {
		s.outsideWidth, s.outsideHeight = input.OutsideSize()
	} else { // version 1 has no sizes, so the game's present ones serve
		present := s.engine.layout
		present.outsideWidth, present.outsideHeight, present.scale = s.outsideWidth, s.outsideHeight, max(present.scale, 1)
		input = slices.Clone(input)
		present.describe(&input)
	}
	s.onUpdate = run
	return s.obey(order{Kind: updateOrder, Input: input})
}

func (s stage) Idle(updates int) error {
	s.onUpdate = func(tickinput.Sample) {}
	s.skips.Store(int64(updates - 1))
	return s.obey(order{Kind: idleOrder, Updates: updates})
}

func (s stage) Draw(run func(draw func())) error {
	s.onDraw = run
	return s.obey(order{Kind: drawOrder})
}

func (s stage) Show(readout *drive.Readout) (viewer tickinput.Sample, err error) {
	show := order{Kind: showOrder}
	if s.overlay && !readout.Hidden {
		show.Readout = readout
	}
	if s.host.Encode(show) != nil || s.host.Decode(&viewer) != nil {
		return nil, errHostGone
	}
	return viewer, nil
}

// obey sends an order, and runs the calls that the engine then makes.
func (g *guest) obey(o order) error {
	if g.host.Encode(o) != nil {
		return errHostGone
	}
	for last := false; !last; {
		select {
		case call := <-g.calls:
			last = call()
			g.returned <- struct{}{}
		case <-g.engineEnded:
			return errHostGone
		}
	}
	return nil
}

func (g *guest) handOver(last bool, call func()) {
	g.calls <- func() bool {
		call()
		return last
	}
	<-g.returned
}

func (g *guest) Layout(width, height int) (int, int) { return width, height }

// LayoutF comes before each of a guest's Updates and Draws. The game's own comes once a frame, as it did, with the recorded size.
func (g *guest) LayoutF(float64, float64) (width, height float64) {
	if g.skips.Load() > 0 {
		return g.engine.layout.width, g.engine.layout.height
	}
	g.handOver(false, func() {
		l := &g.engine.layout
		if !g.laidOut || l.outsideWidth != g.outsideWidth || l.outsideHeight != g.outsideHeight {
			g.engine.layOut(g.game, g.outsideWidth, g.outsideHeight)
		}
		g.laidOut, width, height = true, l.width, l.height
	})
	return width, height
}

func (g *guest) Update() error {
	if g.skips.Load() > 0 {
		g.skips.Add(-1)
		return nil
	}
	g.handOver(true, func() {
		var seen tickinput.Sample
		g.engine.Sample(&seen)
		g.engine.Describe(&seen)
		g.onUpdate(seen)
	})
	return nil
}

func (g *guest) Draw(screen *ebiten.Image) {
	g.handOver(false, func() { g.onDraw(func() { g.game.Draw(screen) }) })
}

func (g *guest) DrawFinalScreen(screen ebiten.FinalScreen, offscreen *ebiten.Image, geoM ebiten.GeoM) {
	g.handOver(true, func() {
		g.laidOut = false
		if game, ok := g.game.(ebiten.FinalScreenDrawer); ok {
			game.DrawFinalScreen(screen, offscreen, geoM)
		} else {
			ebiten.DefaultDrawFinalScreen(screen, offscreen, geoM)
		}
	})
}
