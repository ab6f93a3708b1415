package drive

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/takt/takt/capture"
	"github.com/takt/takt/contrib/ebiten/internal/tickinput"
)

// verdict gathers what there is to say of a replay.
type verdict struct {
	ticks     int64
	sums      []checksum // not yet verified
	gameEnded bool       // the game's own code returned the error that ended the replay
	lacked    []lack
}

// lack is something that the recorded game had, and that the replay could not give it.
type lack struct {
	what string
	tick int64
}

func (v *verdict) lacks(what string, tick int64) {
	if !slices.ContainsFunc(v.lacked, func(l lack) bool { return l.what == what }) {
		v.lacked = append(v.lacked, lack{what, tick})
	}
}

// compare notes where the input that the engine reports differs from the recording. Some input cannot be fed to the
// engine, and a later version of the engine may treat input differently.
func (v *verdict) compare(recorded, seen tickinput.Sample, tick int64) {
	for control := range recorded.Differences(seen) {
		if !isLock(control) {
			v.lacks(nameOf(control), tick)
		}
	}
}

// isLock reports Caps Lock and Num Lock. They differ in most replays, yet keys and typed text replay
// the same and few games ask for a lock's state, so naming one would point away from the real cause.
func isLock(c tickinput.Control) bool {
	return c.Kind == tickinput.Status && (c.Code == tickinput.CapsLockOn || c.Code == tickinput.NumLockOff)
}

func nameOf(c tickinput.Control) string {
	switch c {
	case closing:
		return "the window's closing"
	case tickinput.Of(tickinput.Window, 0, tickinput.DroppedFiles):
		return "dropped files"
	case tickinput.Of(tickinput.Status, 0, tickinput.Unfocused):
		return "the loss of focus"
	case tickinput.Of(tickinput.Screen, 0, tickinput.Scale):
		return "the monitor's scale"
	}
	switch c.Kind {
	case tickinput.Screen:
		return "the size that Layout returned"
	case tickinput.Cursor, tickinput.Touch:
		return "a pointer's exact place"
	default:
		return "the exact keys, buttons, text or pads"
	}
}

// lacking returns a clause for the end of a message, or nothing.
func (v *verdict) lacking() string {
	if len(v.lacked) == 0 {
		return ""
	}
	var list []string
	for _, l := range v.lacked {
		list = append(list, fmt.Sprintf("%s (tick %d)", l.what, l.tick))
	}
	return "; the replay could not reproduce " + strings.Join(list, ", ")
}

// conclude returns what went wrong, or logs how much was checked.
func (p *Player) conclude() error {
	endedEarly := p.verdict.gameEnded && p.script.goesOn()
	err := p.script.err()
	_, differs := errors.AsType[*capture.MismatchError](err)
	switch {
	case differs:
		return p.wentAstray(err)
	case endedEarly:
		return p.wentAstray(p.earlyEnd())
	case err != nil:
		return fmt.Errorf("takt: %s: %w", p.cfg.Replay, err)
	}
	p.logChecks()
	if errors.Is(p.err, errClosed) || errors.Is(p.err, p.cfg.Termination) {
		return nil
	}
	return p.err
}

// earlyEnd wraps the game's error, unless that is Termination, which a caller would take for success.
func (p *Player) earlyEnd() error {
	early := fmt.Sprintf("the game ended at tick %d, but the recording goes on to tick %d", p.tick.Index, p.script.frame.LastTick)
	if errors.Is(p.err, p.cfg.Termination) {
		return errors.New(early)
	}
	return fmt.Errorf("%s: %w", early, p.err)
}

// wentAstray adds the likely causes to the sign that the game has left its recording.
func (p *Player) wentAstray(sign error) error {
	const causes = "the game may depend on a clock, a map's order, its window, random numbers that Seed does not fix, or another goroutine's work"
	if p.cfg.Seed == nil {
		sign = fmt.Errorf("Options.Seed is not set, so any random numbers may differ: %w", sign)
	}
	return fmt.Errorf("takt: %s: %w (%s%s)", p.cfg.Replay, sign, causes, p.verdict.lacking())
}

func (p *Player) logChecks() {
	v, log := &p.verdict, p.cfg.Logger
	if verified := p.script.reader.Verified(); verified == 0 {
		log.Printf("takt: replayed %d ticks, unchecked: that needs Checksum, when recording and when replaying%s", v.ticks, v.lacking())
	} else {
		log.Printf("takt: replayed %d ticks, and all %d checksums matched", v.ticks, verified)
	}
	switch {
	case errors.Is(p.err, errClosed):
		log.Print("takt: the window was closed there, so the rest is unchecked")
	case p.script.reader.Truncated():
		log.Print("takt: the recording was cut off there, as by a crash")
	}
}
