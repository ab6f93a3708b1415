package drive

import (
	"slices"

	"github.com/takt/takt/contrib/ebiten/internal/tickinput"
)

// pauseKeys finds the game's own pause key. A game that pauses its loop in Update gets no more ticks, so it would never
// see the press that ends the pause. So pauseKeys remembers the presses that came just before a pause. When one of them
// comes again, the driver runs a tick.
type pauseKeys struct {
	recent  []tickinput.Control // the edges that ticks have seen since the loop's last frame
	keys    []tickinput.Control // the same, from just before the pause
	scratch []tickinput.Control
}

func (p *pauseKeys) noteTick(input tickinput.Sample) { p.recent = input.AppendEdges(p.recent) }

func (p *pauseKeys) forget() { p.recent = p.recent[:0] }

func (p *pauseKeys) noteFrame(pauseBegins bool) {
	if pauseBegins {
		p.keys = append(p.keys[:0], p.recent...)
	}
	p.forget()
}

func (p *pauseKeys) pressedIn(input tickinput.Sample) bool {
	p.scratch = input.AppendEdges(p.scratch[:0])
	return slices.ContainsFunc(p.scratch, func(edge tickinput.Control) bool { return slices.Contains(p.keys, edge) })
}
