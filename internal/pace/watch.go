package pace

import (
	"context"

	"github.com/takt/takt/clock"
	"github.com/takt/takt/internal/sys/timekind"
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
	timekind.WakeOn(c, done)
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
