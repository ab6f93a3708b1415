package timekind

import (
	"sync"
	"time"
)

// Cancellation lets a simulated clock, which embeds it, end a sleep at the very event that ends its loop's
// context. Waking it from another goroutine would end it at a different time in each run.
type Cancellation struct {
	mu   sync.Mutex
	done <-chan struct{}
}

func (c *Cancellation) follow(done <-chan struct{}) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.done = done
}

// Follow has a clock that embeds a Cancellation watch done, in place of any other channel.
func Follow(clock interface{ Now() time.Duration }, done <-chan struct{}) {
	if simulated, ok := clock.(interface{ follow(<-chan struct{}) }); ok {
		simulated.follow(done)
	}
}

// Cancelled reports, once, that the channel has been closed. As a method it would be in the clock's API.
func Cancelled(c *Cancellation) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	select {
	case <-c.done:
		c.done = nil
		return true
	default:
		return false
	}
}
