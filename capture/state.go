package capture

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/wide"
)

// A row's state is the numbers of its frame that have no column. Each is written as its
// difference from a guess, and left out if the guess is right. The guesses are part of the
// format, and have nothing to do with the engine's rules: any frame can be written.

// The numbers of the state, in order. A guess uses only those before it, and the row before, which counts as zero
// in a row with the flag b. A tick rate is n ticks in d nanoseconds, in lowest terms.
const (
	uiTime        = iota // U
	smoothDelta          // S
	gameDelta            // D
	gameTime             // G
	owedTicks            // O
	skipped              // K: the part of the delta that passed in a freeze, or before a control resumed or sped up the game
	part                 // P: of the next tick, in dths
	alpha                // A: times alphaUnit
	roundedUp            // R: how far the game time was rounded up, in nths of a ns; once it has stopped, the first tick's time
	demand               // M: ticks are counted by 0 the clock, 1 frames times the scale, 2 frames
	accumulated          // C: Destiny's count
	startsAfter          // L: how long after the stamp a late start polls input
	onScreenAfter        // V: how long after the stamp the frame is expected on screen, or 0 if that is not known
	framesPerTick        // F: while LowLatency holds the phase, the fewest frames that take a whole number of ticks; or 0
	frameCap             // H: under PaceHost, the shortest frame that the game allows; or 0. It is new in version 4

	stateKeys = "USDGOKPARMCLVFH"
	stateBase = 36
	alphaUnit = 1 << 52
)

type state [len(stateKeys)]int64

func stateOf(f *takt.Frame) state {
	return state{
		uiTime: int64(f.UITime), smoothDelta: int64(f.SmoothDelta), gameDelta: int64(f.GameDelta), gameTime: int64(f.GameTime),
		owedTicks: f.OwedTicks, skipped: int64(f.Skipped), part: f.Remainders.NextTick, alpha: int64(f.Alpha * alphaUnit),
		roundedUp: f.Remainders.GameTime, demand: int64(f.TickSource), accumulated: int64(f.Destiny.Accumulated),
		startsAfter: int64(f.StartDelay), onScreenAfter: int64(f.ScreenDelay), framesPerTick: int64(f.FramesPerTick), frameCap: int64(f.Cap),
	}
}

func (s *state) putIn(f *takt.Frame) {
	f.UITime, f.SmoothDelta = time.Duration(s[uiTime]), time.Duration(s[smoothDelta])
	f.GameDelta, f.GameTime = time.Duration(s[gameDelta]), time.Duration(s[gameTime])
	f.OwedTicks, f.Alpha = s[owedTicks], float64(s[alpha])/alphaUnit
	f.Skipped, f.Remainders.NextTick, f.Remainders.GameTime = time.Duration(s[skipped]), s[part], s[roundedUp]
	f.TickSource, f.Destiny.Accumulated = takt.TickSource(s[demand]), uint8(s[accumulated])
	f.StartDelay, f.ScreenDelay, f.FramesPerTick = time.Duration(s[startsAfter]), time.Duration(s[onScreenAfter]), uint8(s[framesPerTick])
	f.Cap = time.Duration(s[frameCap])
}

// cycleOf returns how many units of [takt.Remainders] there are in a nanosecond and in a tick.
func cycleOf(rate takt.Rate) (inNanosecond, inTick int64) {
	ticks, length := rate.Cycle()
	return ticks, int64(length)
}

// hasDueTimes is the flag t. It tells the guess that the frame's time went into the accumulator.
func hasDueTimes(f *takt.Frame) bool {
	waiting := f.Paused || f.Forced || f.Frozen || f.Limited && f.TickCount == 0
	return f.TickSource == takt.ByClock && f.Scale > 0 && !waiting
}

// narrow is the largest value of each number that putIn could cut short. It is zero for the rest.
var narrow = state{startsAfter: math.MaxInt32, onScreenAfter: math.MaxInt32, framesPerTick: math.MaxUint8}

// guess uses the frame's columns, and the frame before. Its sums may wrap, as the differences then do.
func (s *state) guess(number int, r *record, before *takt.Frame) int64 {
	f := &r.frame
	switch number {
	case uiTime:
		return int64(before.UITime + f.Stamp - before.Stamp)
	case smoothDelta:
		return int64(f.Delta)
	case gameDelta:
		return int64(f.TickCount) * int64(f.TickRate.Interval())
	case gameTime:
		return int64(before.GameTime) + s[gameDelta]
	case part:
		inNanosecond, inTick := cycleOf(f.TickRate)
		if partBefore := before.Remainders.NextTick; r.timed && f.Scale == 1 && partBefore >= 0 {
			_, rest := wide.MulAddDiv(int64(f.Delta), inNanosecond, partBefore, inTick)
			return rest
		}
	case alpha:
		if _, inTick := cycleOf(f.TickRate); !f.Early {
			return wide.Floor(s[part], alphaUnit, inTick)
		}
	case demand:
		return int64(before.TickSource)
	case startsAfter:
		return int64(before.StartDelay)
	case onScreenAfter:
		return int64(before.ScreenDelay)
	case framesPerTick:
		return int64(before.FramesPerTick)
	case frameCap:
		return int64(before.Cap)
	}
	return 0
}

func appendState(cell []byte, r *record, before *takt.Frame) []byte {
	s := stateOf(&r.frame)
	for number, value := range s {
		if difference := value - s.guess(number, r, before); difference != 0 {
			cell = strconv.AppendInt(append(cell, stateKeys[number]), difference, stateBase)
		}
	}
	return cell
}

// state completes a frame whose columns have been read.
func (c *cells) state(r *record, before *takt.Frame) {
	var s state
	cell := c.next()
	for number := range s {
		s[number] = s.guess(number, r, before)
		if len(cell) == 0 || cell[0] != stateKeys[number] {
			continue
		}
		rest := bytes.TrimLeft(cell[1:], "-0123456789abcdefghijklmnopqrstuvwxyz")
		difference, err := strconv.ParseInt(string(cell[1:len(cell)-len(rest)]), stateBase, 64)
		if err != nil {
			break
		}
		s[number], cell = s[number]+difference, rest
		if most := narrow[number]; most > 0 && (s[number] < 0 || s[number] > most) {
			c.reject(fmt.Sprintf("%c to come to a number from 0 to %d", stateKeys[number], most))
		}
	}
	if len(cell) > 0 {
		c.reject("letters of " + stateKeys + " in that order, each with a number in base 36")
	}
	s.putIn(&r.frame)
}

// checkState refuses a frame that no engine could have made, or not after the one before, which may be zero.
func checkState(f, before *takt.Frame, slept bool) error {
	s := stateOf(f)
	_, inTick := cycleOf(f.TickRate)
	inRange := slices.Min(s[:]) >= 0 && s[alpha] < alphaUnit && s[part] < inTick && s[demand] <= int64(takt.EveryFrame)
	if !inRange || f.LastTick < int64(f.TickCount) {
		return fmt.Errorf("the state of frame %d does not fit its row", f.Index)
	}
	skipped := f.LastTick - int64(f.TickCount) - before.LastTick
	follows := (skipped == 0 || skipped > 0 && slept) && f.UITime == wide.Add(before.UITime, f.Delta)
	if before.Index > 0 && !follows {
		return fmt.Errorf("the ticks or the delta of frame %d do not follow from the frame before", f.Index)
	}
	return nil
}
