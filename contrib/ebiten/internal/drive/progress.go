package drive

import (
	"math"

	"github.com/takt/takt"
)

// progress is how far the game has come through its frames, live or recorded.
type progress struct {
	frame takt.Frame // the latest
	tick  takt.Tick  // the latest that has run
}

// Tick returns the tick that is running, or that ran last.
func (p *progress) Tick() takt.Tick { return p.tick }

// Frame returns the frame to draw, as it is for the ticks that have run.
func (p *progress) Frame() takt.Frame {
	f := p.frame
	if owed := p.owed(); owed != 0 {
		f.LastTick, f.GameTime, f.Alpha = p.tick.Index, p.tick.Time, min(max(float64(owed), 0), math.Nextafter(1, 0))
	}
	return f
}

// owed is how many of the frame's ticks have yet to run. It is negative if one has run early.
func (p *progress) owed() int64 { return p.frame.LastTick - p.tick.Index }

func (p *progress) follow(next *takt.Frame) {
	if p.frame.Index == 0 {
		p.tick = takt.Tick{Index: next.LastTick - int64(next.TickCount), Time: next.GameTime - next.GameDelta}
	}
	p.frame = *next
}

// runTick calls update for the next tick. The loop that made timer counts the time as that tick's.
func (p *progress) runTick(timer *takt.Frame, update func() error) (err error) {
	p.tick = p.nextTick()
	only := *timer
	only.LastTick, only.TickCount = p.tick.Index, 1
	for range only.Ticks() {
		err = update()
	}
	return err
}

func (p *progress) nextTick() takt.Tick {
	rest := p.frame
	rest.TickCount = int(p.owed())
	for tick := range rest.Ticks() {
		return tick
	}
	rate, index := p.frame.TickRate, p.tick.Index
	return takt.Tick{Index: index + 1, Time: p.tick.Time + rate.Duration(index+1) - rate.Duration(index), Delta: rate.Interval()}
}
