package stats

import (
	"fmt"

	"github.com/takt/takt/internal/measure"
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
	// late or more, or was held up between frames, as by a slow observer. With
	// [Config.Stacks], so does a frame in which the whole process was stopped.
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
	return measure.Cause(c).String()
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
