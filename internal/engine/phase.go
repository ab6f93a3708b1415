package engine

import (
	"time"

	"github.com/takt/takt/internal/wide"
)

// phaseLock applies Config.LowLatency.
//
// When ticks and frames are in a simple ratio, their phase is set by chance at launch, and a bad phase adds up to a frame
// of input lag for the whole run. So each frame plays exactly its share of a tick, and the phase is moved until frames end just
// short of each tick's due time. A tick then runs as late as it can, with the freshest input. The cost is up to 0.2% of game speed.
type phaseLock struct {
	rhythm rhythm
	// debt is real time that has been neither played nor written off. The ledger counts it as owed.
	debt   time.Duration
	scaled time.Duration // for how much longer the lock stays off because of a time scale
	locked bool          // in the latest frame
}

const (
	// mostOff is how far the game may run off real time, as a divisor. A change of phase
	// leaves a little of that for errors in the measured period.
	mostOff, mostSlew = 500, 525
	// shortOfTick keeps rounding from making the next tick due.
	shortOfTick = 2 * time.Microsecond
	// yieldFor is long enough that a scale which steers, and now and then rests at 1, is left alone.
	yieldFor = 2 * time.Second
	// debtRepayment is the most that a debt adds to a frame once the lock is lost, as a divisor.
	debtRepayment = 128
)

// holdPhase returns the time to play in place of played.
func (s *Stepper) holdPhase(c *Conditions, f *Frame, played time.Duration) time.Duration {
	p := s.controls.rare.phase
	p.rhythm.follow(max(f.Delta+c.Ahead, 0), s.step, s.usualFrame(c))
	p.scaled = max(p.scaled-f.Delta, 0)
	if s.scale != unit {
		p.scaled = yieldFor
	}
	p.locked = false
	if f.Paused || f.Forced || f.Frozen || s.waitsAtLimit() {
		return played
	}
	leaving := p.rhythm.wavers() && (played-p.rhythm.share).Abs() > p.rhythm.share/8
	p.locked = s.controls.evenlyPaced() && p.scaled == 0 && p.rhythm.holds() && !leaving && played <= time.Hour
	if !p.locked {
		repaid := min(max(p.debt, -played/debtRepayment), played/debtRepayment)
		p.debt -= repaid
		return wide.AddSigned(played, repaid)
	}
	f.FramesPerTick = uint8(p.rhythm.cycle.frames)
	game := p.wholeFrames(played)
	game += s.slew(&p.rhythm, game)
	p.debt += played - game
	writtenOff := min(max(p.debt, -played/mostOff), played/mostOff)
	p.debt -= writtenOff
	s.books.adjust(writtenOff)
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

// wholeFrames rounds the time that is owed. It leans towards one frame, so that noise cannot give 0, 2, 0, 2.
// A host's filter repays a missed refresh slowly. That debt is written off, or the picture would jump a second time long after.
func (p *phaseLock) wholeFrames(played time.Duration) time.Duration {
	owed, share := played+p.debt, p.rhythm.share
	ordinary := (played-share).Abs() <= share/8 && p.debt.Abs() <= share*5/2
	if ordinary || (owed-share).Abs() <= share*5/8 {
		return share
	}
	return max(owed+share/2, 0) / share * share
}

// slew returns what to add to a frame's game time to bring it into phase, by the quicker way round.
func (s *Stepper) slew(r *rhythm, game time.Duration) time.Duration {
	if game == 0 {
		return 0
	}
	after := s.due
	after.add(game+shortOfTick, s.tickRate)
	frames := int64(r.cycle.frames)
	_, beyond := wide.MulAddDiv(after.part, frames, 0, s.tickRate.nanos)
	ahead := time.Duration(beyond / frames / s.tickRate.ticks)
	behind := max(r.tick/r.cycle.frames-ahead, 0)

	// Running at the display's rate takes some of the allowance in one direction, and adds to it in the other.
	const rounding = 4 * time.Nanosecond
	allowance, gain := r.share/mostSlew, r.share-r.period()
	slower, faster := max(allowance+gain, rounding), max(allowance-gain, rounding)
	if ahead/slower <= behind/faster {
		return -min(ahead, slower*(game/r.share))
	}
	return min(behind, faster*(game/r.share))
}

// untilFrameAfter rounds the wait for a tick up to whole frames, if a shorter frame would play no time.
func (s *Stepper) untilFrameAfter(wait time.Duration) time.Duration {
	rare := s.controls.rare
	if wait <= 0 || rare == nil || rare.phase == nil || !rare.phase.locked || !s.controls.evenlyPaced() || s.spacesTicks() {
		return wait
	}
	r := &rare.phase.rhythm
	return max((wait+r.share-1)/r.share*r.share-r.off, 1)
}

func (c *controls) evenlyPaced() bool { return c.pacing != PaceServer && c.pacing != PaceUncapped }

func (c *controls) phaseDebt() time.Duration {
	if c.rare == nil || c.rare.phase == nil {
		return 0
	}
	return c.rare.phase.debt
}
