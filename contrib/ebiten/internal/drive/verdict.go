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
	gameEnded bool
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

// compare notes where the engine reports other input than it did. It cannot be given everything, and a later one may take input differently.
func (v *verdict) compare(recorded, seen tickinput.Sample, tick int64) {
	for control := range recorded.Differences(seen) {
		v.lacks(nameOf(control), tick)
	}
}

func nameOf(c tickinput.Control) string {
	switch c {
	case closing:
		return "the window's closing"
	case tickinput.Of(tickinput.Window, 0, tickinput.DroppedFiles):
		return "dropped files"
	case tickinput.Of(tickinput.Status, 0, tickinput.CapsLockOn):
		return "Caps Lock being on"
	case tickinput.Of(tickinput.Status, 0, tickinput.NumLockOff):
		return "Num Lock being off"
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
	v, path, log := &p.verdict, p.cfg.Replay, p.cfg.Logger
	err := p.script.err()
	if _, differs := errors.AsType[*capture.MismatchError](err); differs {
		const causes = "the game may depend on a clock, a map's order, its window, random numbers that Seed does not fix, or another goroutine's work"
		return fmt.Errorf("takt: %s: %w (%s%s)", path, err, causes, v.lacking())
	}
	if err != nil {
		return fmt.Errorf("takt: %s: %w", path, err)
	}
	if verified := p.script.reader.Verified(); verified == 0 {
		log.Printf("takt: replayed %d ticks, unchecked: that needs Checksum, when recording and when replaying%s", v.ticks, v.lacking())
	} else {
		log.Printf("takt: replayed %d ticks, and all %d checksums matched", v.ticks, verified)
	}
	if p.script.reader.Truncated() {
		log.Print("takt: the recording was cut off there, as by a crash")
	}
	if v.gameEnded {
		if _, goesOn := p.script.skipTo(gameTicks); goesOn {
			log.Printf("takt: the game ended in tick %d, but the recording goes on%s", p.tick.Index, v.lacking())
		}
	}
	if errors.Is(p.err, errClosed) {
		return nil
	}
	return p.err
}
