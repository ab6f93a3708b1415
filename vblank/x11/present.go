package x11

import (
	"cmp"
	"context"

	"github.com/takt/takt/internal/sys/xwire"
)

// watcher asks a server about one window's refreshes.
type watcher struct {
	*xwire.Conn
	opcode byte
	window uint32

	// Every client that watches a window hears the answers to all the others. Serials are
	// drawn from this client's own identifiers so that they cannot be confused.
	serial uint32
	buffer [40]byte
}

// connect returns a watcher that has had one answer, so the window is known to exist.
func connect(ctx context.Context, config Config) (*watcher, error) {
	w := new(watcher)
	err := xwire.Connect(ctx, config.Display, config.Authority, func(conn *xwire.Conn) error {
		w.Conn = conn
		return w.subscribe(config)
	})
	if err != nil {
		return nil, err
	}
	return w, nil
}

func (w *watcher) subscribe(config Config) (err error) {
	w.opcode, err = w.Present()
	if err != nil {
		return err
	}
	w.window = cmp.Or(config.Window, w.Root)
	if w.window == w.Root {
		err = w.checkRoot()
		if err != nil {
			return err
		}
	}
	err = w.Send(w.opcode, xwire.OpPresentSelectInput, w.ID(1), w.window, xwire.CompleteNotifyMask)
	if err != nil {
		return err
	}
	// This is answered at once, with a time that need not be a refresh's.
	err = w.ask(0)
	if err != nil {
		return err
	}
	_, err = w.answer()
	return err
}

// await blocks until the next refresh. It names no count, so it cannot be left waiting for
// one that a restarted counter will never reach.
func (w *watcher) await() (xwire.Completion, error) {
	if err := w.ask(1); err != nil {
		return xwire.Completion{}, err
	}
	return w.answer()
}

// ask requests an event at the next count that divisor divides, or at once if it is 0.
func (w *watcher) ask(divisor uint32) error {
	w.serial = w.IDBase | (w.serial+w.IDStep())&w.IDMask
	_, err := w.Socket.Write(xwire.Request(w.buffer[:0], w.opcode, xwire.OpNotifyMSC,
		w.window, w.serial, 0,
		0, 0, // target count; this and the next two have 64 bits
		divisor, 0,
		0, 0, // remainder
	))
	return err
}

func (w *watcher) answer() (xwire.Completion, error) {
	return w.AwaitCompletion(w.opcode, xwire.KindNotifyMSC, w.serial)
}
