package engine

import (
	"time"

	"github.com/takt/takt/internal/wide"
)

// phaseLock applies Config.LowLatency.
//
// With 60 ticks and 60 frames a second, each tick falls due at the same point in a frame. That point is the phase,
// and chance sets it at launch. If a tick is due just before its frame, alpha stays near 0 and the picture shows
// almost the state before the tick. That adds a frame of input lag for the whole run.
//
// So while ticks and frames are in a simple ratio, each frame plays exactly its share of a tick. The phase is
// moved slowly until frames end just before a tick is due, where alpha is highest. The cost is that the game may
// run up to 0.2% off real time.
type phaseLock struct {
	grid stampGrid
	// debt is real time that the lock has not played, and has not yet written off as Ledger.Adjusted. The ledger
	// counts the debt as owed.
	debt   time.Duration
	scaled time.Duration // for how much longer the lock stays off because of a time scale
	locked bool          // in the latest frame
}

const (
	// The game may run off real time by 1/driftLimit. Moving the phase uses only 1/slewLimit, to leave room for
	// errors in the measured period.
	driftLimit, slewLimit = 500, 525
	// shortOfTick keeps rounding from making the next tick due.
	shortOfTick = 2 * time.Microsecond
	// offAfterScale is how long the lock stays off after a time scale other than 1. A scale that follows a sound
	// card or a server is now and then exactly 1, and the lock must not fight it.
	offAfterScale = 2 * time.Second
	// Once the lock is lost, repaying the debt changes a frame by at most 1/debtRepayment.
	debtRepayment = 128
)

// holdPhase returns the time to play in place of played. While the lock holds, that is a whole number of frames'
// shares of a tick, plus a small move of the phase.
func (s *Stepper) holdPhase(c *Conditions, f *Frame, played time.Duration) time.Duration {
	p := s.controls.rare.phase
	p.grid.follow(max(f.Delta+c.Ahead, 0), s.step, s.usualFrame(c))
	p.scaled = max(p.scaled-f.Delta, 0)
	if s.scale != unit {
		p.scaled = offAfterScale
	}
	p.locked = false
	if f.Paused || f.Forced || f.Frozen || s.waitsAtLimit() {
		return played
	}
	leaving := p.grid.hasOutliers() && (played-p.grid.share).Abs() > p.grid.share/8
	p.locked = s.controls.evenlyPaced() && p.scaled == 0 && p.grid.isSteady() && !leaving && played <= time.Hour
	if !p.locked {
		repaid := min(max(p.debt, -played/debtRepayment), played/debtRepayment)
		p.debt -= repaid
		return wide.AddSigned(played, repaid)
	}
	f.FramesPerTick = uint8(p.grid.cycle.frames)
	game := p.wholeFrames(played)
	game += s.slew(&p.grid, game)
	p.debt += played - game
	writtenOff := min(max(p.debt, -played/driftLimit), played/driftLimit)
	p.debt -= writtenOff
	s.totals.adjust(writtenOff)
	return game
}

// usualFrame returns the length of an ordinary frame, to within a few percent.
func (s *Stepper) usualFrame(c *Conditions) time.Duration {
	switch {
	case s.host != nil:
		return s.interval
	case c.Interval > 0:
		return c.Interval
	}
	return time.Duration(s.smoother.period)
}

// wholeFrames rounds played and the debt to a whole number of frames' shares. It favours exactly one share, so
// that noise cannot give 0, 2, 0, 2 ticks.
//
// A host's filter repays a missed refresh over many frames that look ordinary. Those frames get one share each,
// and the debt is written off. Otherwise the picture would jump a second time, long after the miss.
func (p *phaseLock) wholeFrames(played time.Duration) time.Duration {
	owed, share := played+p.debt, p.grid.share
	ordinary := (played-share).Abs() <= share/8 && p.debt.Abs() <= share*5/2
	if ordinary || (owed-share).Abs() <= share*5/8 {
		return share
	}
	return max(owed+share/2, 0) / share * share
}

// slew returns what to add to a frame's game time to move the phase towards its goal. The phase is cyclic, so slew
// goes forward or back, whichever gets there sooner.
func (s *Stepper) slew(g *stampGrid, game time.Duration) time.Duration {
	if game == 0 {
		return 0
	}
	after := s.due
	after.add(game+shortOfTick, s.tickRate)
	frames := int64(g.cycle.frames)
	_, beyond := wide.MulAddDiv(after.part, frames, 0, s.tickRate.nanos)
	ahead := time.Duration(beyond / frames / s.tickRate.ticks)
	behind := max(g.tick/g.cycle.frames-ahead, 0)

	// Playing one share a frame already runs the game a little fast or slow, by gain. That leaves less of the
	// allowance in one direction, and more in the other.
	const rounding = 4 * time.Nanosecond
	allowance, gain := g.share/slewLimit, g.share-g.period()
	slower, faster := max(allowance+gain, rounding), max(allowance-gain, rounding)
	if ahead/slower <= behind/faster {
		return -min(ahead, slower*(game/g.share))
	}
	return min(behind, faster*(game/g.share))
}

// untilFrameAfter rounds the wait for a tick up to whole frames, if a shorter frame would play no time.
func (s *Stepper) untilFrameAfter(wait time.Duration) time.Duration {
	rare := s.controls.rare
	if wait <= 0 || rare == nil || rare.phase == nil || !rare.phase.locked || !s.controls.evenlyPaced() || s.spacesTicks() {
		return wait
	}
	g := &rare.phase.grid
	return max((wait+g.share-1)/g.share*g.share-g.off, 1)
}

func (c *controls) evenlyPaced() bool { return c.pacing != PaceServer && c.pacing != PaceUncapped }

func (c *controls) phaseDebt() time.Duration {
	if c.rare == nil || c.rare.phase == nil {
		return 0
	}
	return c.rare.phase.debt
}
