package x11

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"
)

// The Present extension, version 1.0.
const (
	opQueryVersion = 0
	opNotifyMSC    = 2
	opSelectInput  = 3

	completeNotifyMask = 2
	completeNotify     = 1
	completeNotifySize = 40
	kindNotifyMSC      = 1
)

// refresh is the server's word that its counter (MSC) reached count at a time (UST).
type refresh struct {
	count uint64
	at    time.Duration
}

// watcher asks a server about one window's refreshes.
type watcher struct {
	wire
	setup
	opcode byte
	window uint32

	// Every client that watches a window hears the answers to all the others. Serials are
	// drawn from this client's own identifiers so that they cannot be confused.
	serial uint32
	buffer [40]byte
}

// connect returns a watcher that has had one answer, so the window is known to exist.
func connect(ctx context.Context, config Config) (*watcher, error) {
	server, err := parseDisplay(config.Display)
	if err != nil {
		return nil, err
	}
	socket, err := server.dial(ctx)
	if err != nil {
		return nil, err
	}
	w := &watcher{wire: newWire(socket)}
	keepOpen := context.AfterFunc(ctx, func() { _ = socket.Close() })
	err = w.subscribe(server, config)
	if !keepOpen() {
		err = context.Cause(ctx)
	}
	if err != nil {
		_ = socket.Close() // err says more
		return nil, err
	}
	return w, nil
}

func (w *watcher) subscribe(server address, config Config) (err error) {
	// Many servers need no cookie, so the lack of one matters only after a refusal.
	cookie, noCookie := readCookie(config.Authority, hostOf(w.socket.RemoteAddr()), server.number)
	w.setup, err = w.greet(cookie, server.screen)
	if errors.Is(err, errRefused) && noCookie != nil {
		return fmt.Errorf("%w; no cookie was sent: %w", err, noCookie)
	}
	if err != nil {
		return err
	}
	w.opcode, err = w.extension("Present")
	if err != nil {
		return err
	}
	_, err = w.call(request(nil, w.opcode, opQueryVersion, 1, 0))
	if err != nil {
		return err
	}
	w.window = cmp.Or(config.Window, w.root)
	if w.window == w.root {
		err = w.checkRoot()
		if err != nil {
			return err
		}
	}
	eventID := w.idBase | w.idStep()
	_, err = w.socket.Write(request(nil, w.opcode, opSelectInput, eventID, w.window, completeNotifyMask))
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

// idStep is the lowest bit of idMask.
func (s setup) idStep() uint32 { return s.idMask & -s.idMask }

// await blocks until the next refresh. It names no count, so it cannot be left waiting for
// one that a restarted counter will never reach.
func (w *watcher) await() (refresh, error) {
	if err := w.ask(1); err != nil {
		return refresh{}, err
	}
	return w.answer()
}

// ask requests an event at the next count that divisor divides, or at once if it is 0.
func (w *watcher) ask(divisor uint32) error {
	w.serial = w.idBase | (w.serial+w.idStep())&w.idMask
	_, err := w.socket.Write(request(w.buffer[:0], w.opcode, opNotifyMSC,
		w.window, w.serial, 0,
		0, 0, // target count; this and the next two have 64 bits
		divisor, 0,
		0, 0, // remainder
	))
	return err
}

func (w *watcher) answer() (refresh, error) {
	for {
		p, err := w.next()
		if err != nil {
			return refresh{}, err
		}
		if len(p) >= completeNotifySize && p[0] == packetGeneric && p[1] == w.opcode &&
			order.Uint16(p[8:]) == completeNotify && p[10] == kindNotifyMSC && order.Uint32(p[20:]) == w.serial {
			return refresh{order.Uint64(p[32:]), time.Duration(order.Uint64(p[24:])) * time.Microsecond}, nil
		}
	}
}
