package compare

import (
	"math/rand/v2"
	"time"

	"github.com/takt/takt/clock"
)

// Fault is a way for a clock to be wrong. Any other value leaves it right.
type Fault string

const (
	// Noisy puts each frame's stamp up to 4 ms out, as when a host calls the game unevenly.
	Noisy Fault = "noisy"
	// Coarse moves the clock in steps of 15.6 ms, as Windows's default timer does.
	Coarse Fault = "coarse"
)

// Clock is a clock with a fault, so that there is something to filter on a steady display.
// It is for a loop that never waits, on one goroutine.
type Clock struct {
	clock.Clock
	offset, step time.Duration
}

// NewClock returns a clock that has no fault yet.
func NewClock() *Clock { return &Clock{Clock: clock.NewStandard()} }

// Disturb sets the fault of the coming frame. Call it before each.
func (c *Clock) Disturb(fault Fault) {
	c.offset, c.step = 0, 0
	switch fault {
	case Noisy:
		c.offset = rand.N(8*time.Millisecond) - 4*time.Millisecond
	case Coarse:
		c.step = time.Second / 64
	}
}

// Now returns the faulty reading.
func (c *Clock) Now() time.Duration { return (c.Clock.Now() + c.offset).Truncate(c.step) }
