package takt

import (
	"context"

	"github.com/takt/takt/clock"
)

// contextWatch wakes a clock when a context ends. It stays registered from one frame
// to the next, because registering allocates.
type contextWatch struct {
	done       <-chan struct{}
	unregister func() bool
}

// follow watches ctx in place of any other.
func (w *contextWatch) follow(ctx context.Context, c clock.Clock) {
	if done := ctx.Done(); done != w.done {
		w.stop()
		if done != nil {
			w.done, w.unregister = done, context.AfterFunc(ctx, c.Wake)
		}
	}
}

func (w *contextWatch) stop() {
	if w.unregister != nil {
		w.unregister()
	}
	*w = contextWatch{}
}
