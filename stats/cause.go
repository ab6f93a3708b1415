package stats

import (
	"fmt"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/quirk"
)

// Cause is why a frame was late.
type Cause uint8

// The causes.
const (
	// Update means that the ticks of the frame before ran long.
	Update Cause = iota
	// Draw means that the rest of its work did.
	Draw
	// Vsync means that its work fitted, and then its present blocked.
	Vsync
	// Oversleep means that the loop waited, and woke late by less than 20 ms.
	Oversleep
	// GC means that a garbage collection ran then, and cost enough to explain it.
	GC
	// Stall means that time went missing outside the frame: the loop woke 20 ms
	// late or more, or was held up between frames, as by a slow observer.
	Stall
	// Host means that under takt.PaceHost the game's work fitted, and then the engine,
	// the browser or the swap took too long.
	Host

	causeCount
)

// Causes returns every cause, in order.
func Causes() []Cause { return []Cause{Update, Draw, Vsync, Oversleep, GC, Stall, Host} }

// String returns the cause's name in lower case.
func (c Cause) String() string {
	if c >= causeCount {
		return fmt.Sprintf("Cause(%d)", c)
	}
	return [...]string{"update", "draw", "vsync", "oversleep", "gc", "stall", "host"}[c]
}

// MarshalText returns what String does.
func (c Cause) MarshalText() ([]byte, error) { return []byte(c.String()), nil }

// UnmarshalText reads what MarshalText wrote.
func (c *Cause) UnmarshalText(text []byte) error {
	for cause := range causeCount {
		if cause.String() == string(text) {
			*c = cause
			return nil
		}
	}
	return fmt.Errorf("stats: cause is %q; want one of %v", text, Causes())
}

// longestOversleep is above the coarsest common timer, Windows's 15.6 ms.
const longestOversleep = 20 * time.Millisecond

// judge decides whether a frame was late, and why.
type judge struct {
	tolerance time.Duration // zero for the default
	gc        collector     // nil if it is never to be blamed
	usual     parts         // a running mean over frames that made no other late
}

// parts is where the time went from a frame's start until the loop was ready for the next.
type parts struct{ update, draw, present, between time.Duration }

func (j *judge) toleranceAt(interval time.Duration) time.Duration {
	if j.tolerance > 0 {
		return j.tolerance
	}
	return max(interval/10, time.Millisecond)
}

// verdict returns the zero LateFrame for a frame that was on time.
//
// Missing a deadline is not enough to be late: a loop that vsync holds to 59.94 Hz
// slides past every deadline of a 60 Hz grid, and is perfectly smooth. Nor is a long
// frame: the loop makes one on purpose when it falls in with a display. It takes both.
func (j *judge) verdict(f *takt.Frame, t, previous *takt.Timing) LateFrame {
	interval := max(t.Interval, previous.Interval)
	spent := parts{previous.Update, previous.Draw, previous.Present, t.Ready - previous.End}
	over := t.Start - previous.Start - interval
	overran := t.Ready - previous.Start - interval
	wokeLate := t.Start - max(t.Ready, t.Deadline)
	// Pacing by vblank meets a delay by moving the deadline to a later refresh.
	if overran <= 0 && f.Delta > interval+interval/2 {
		wokeLate = max(wokeLate, over)
	}

	tolerance, hosted := j.toleranceAt(interval), takt.Pacing(quirk.OfFrame(&f.Quirks).Pacing) == takt.PaceHost
	if hosted && j.tolerance == 0 { // a host calls the game unevenly, even when it misses no refresh
		tolerance = max(tolerance, interval/2)
	}
	if min(over, max(t.Start-t.Deadline, overran, wokeLate)) <= tolerance {
		j.usual.learn(spent)
		if j.gc != nil {
			j.gc.settle()
		}
		return LateFrame{}
	}
	cause, delay := Oversleep, min(wokeLate, over)
	switch {
	case overran > wokeLate:
		cause, delay = j.usual.blame(spent, interval), overran
		// A Stepper's owner may leave Present out, and the host's time then lies between frames.
		if hosted && (cause == Vsync || cause == Stall && spent.present == 0) {
			cause = Host
		}
	case wokeLate >= longestOversleep:
		cause = Stall
	}
	// A collection shows as time in whatever it interrupts, so it overrules the rest.
	if j.gc != nil && j.gc.cost(t.End-previous.Start) >= delay/2 {
		cause = GC
	}
	return LateFrame{f.Index, t.Start, over, cause}
}

func (usual *parts) learn(spent parts) {
	const weight = 8
	usual.update += (spent.update - usual.update) / weight
	usual.draw += (spent.draw - usual.draw) / weight
	usual.present += (spent.present - usual.present) / weight
	usual.between += (spent.between - usual.between) / weight
}

// blame names the part that grew most, which need not be the largest.
func (usual *parts) blame(spent parts, interval time.Duration) Cause {
	cause, most := Update, spent.update-usual.update
	if grew := spent.draw - usual.draw; grew > most {
		cause, most = Draw, grew
	}
	if grew := spent.between - usual.between; grew > most {
		cause, most = Stall, grew
	}
	// Work that misses a refresh goes on to wait for the next. That wait is its fault.
	fitted := spent.update+spent.draw+spent.between <= interval
	if fitted && spent.present-usual.present > most {
		return Vsync
	}
	return cause
}
