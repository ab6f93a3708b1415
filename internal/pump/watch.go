package pump

import (
	"context"

	"github.com/takt/takt/clock"
)

// Watch wakes a clock when a context ends. It stays registered from one frame
// to the next, because registering allocates.
type Watch struct {
	done       <-chan struct{}
	unregister func() bool
}

// Follow watches ctx in place of any other.
func (w *Watch) Follow(ctx context.Context, c clock.Clock) {
	done := ctx.Done()
	if done == w.done {
		return
	}
	w.Stop()
	if sim, ok := c.(interface{ WakeOn(<-chan struct{}) }); ok {
		sim.WakeOn(done)
	}
	if done != nil {
		w.done, w.unregister = done, context.AfterFunc(ctx, c.Wake)
	}
}

// Stop ends the watch.
func (w *Watch) Stop() {
	if w.unregister != nil {
		w.unregister()
	}
	*w = Watch{}
}
