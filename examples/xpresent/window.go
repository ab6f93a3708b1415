package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/takt/takt/internal/sys/xwire"
)

// Requests of the core protocol.
const (
	opCreateWindow  = 1
	opMapWindow     = 8
	opCreatePixmap  = 53
	opCreateGC      = 55
	opFillRectangle = 70
)

const (
	width, height, barWidth = 480, 120, 16

	patience = 5 * time.Second // servers answer once a second for a screen that is off
)

// pixmap names a picture that the server holds.
type pixmap uint32

// window is what a window library would provide. One goroutine may draw while another presents.
type window struct {
	conn    *xwire.Conn
	opcode  byte // of the Present extension
	id      uint32
	pixmaps [depth]pixmap
	// Graphics contexts, each of one colour.
	paper, ink uint32
	serial     uint32
}

func openWindow(ctx context.Context, display string) (*window, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	w := new(window)
	if err := xwire.Connect(ctx, display, "", w.create); err != nil {
		return nil, fmt.Errorf("display %q: %w", display, err)
	}
	return w, nil
}

func (w *window) create(c *xwire.Conn) (err error) {
	const inputOutput, foreground = 1, 1 << 2
	w.conn, w.id, w.paper, w.ink = c, c.ID(1), c.ID(2), c.ID(3)
	w.opcode, err = c.Present()
	if err != nil {
		return err
	}
	err = errors.Join(
		c.Send(opCreateWindow, c.Depth, w.id, c.Root, pair(0, 0), pair(width, height), pair(0, inputOutput), 0, 0),
		c.Send(opCreateGC, 0, w.paper, w.id, foreground, 0x102030),
		c.Send(opCreateGC, 0, w.ink, w.id, foreground, 0xffc040),
		c.Send(w.opcode, xwire.OpPresentSelectInput, c.ID(4), w.id, xwire.CompleteNotifyMask),
		c.Send(opMapWindow, 0, w.id),
	)
	for i := range uint32(depth) {
		w.pixmaps[i] = pixmap(c.ID(5 + i))
		err = errors.Join(err, c.Send(opCreatePixmap, c.Depth, uint32(w.pixmaps[i]), w.id, pair(width, height)))
	}
	return err
}

// draw paints a bar that has gone x pixels, round and round.
func (w *window) draw(p pixmap, x float64) error {
	return errors.Join(
		w.conn.Send(opFillRectangle, 0, uint32(p), w.paper, pair(0, 0), pair(width, height)),
		w.conn.Send(opFillRectangle, 0, uint32(p), w.ink, pair(uint16(int64(x)%width), 0), pair(barWidth, height)),
	)
}

// present returns once p has been shown, no sooner than the refresh whose count is target.
func (w *window) present(p pixmap, target uint64) (xwire.Completion, error) {
	const optionCopy = 2 // so that p is free as soon as it has been shown
	w.serial++
	err := errors.Join(
		w.conn.Socket.SetDeadline(time.Now().Add(patience)),
		w.conn.Send(w.opcode, xwire.OpPresentPixmap, w.id, uint32(p), w.serial,
			0, 0, pair(0, 0), // all of it, with no offset
			0, 0, 0, // any monitor, and no fences
			optionCopy, 0,
			uint32(target), uint32(target>>32),
			0, 0, 0, 0, // no divisor or remainder
		),
	)
	if err != nil {
		return xwire.Completion{}, err
	}
	return w.conn.AwaitCompletion(w.opcode, xwire.KindPixmap, w.serial)
}

// close disconnects, and so the server frees the window and its pixmaps.
func (w *window) close() { _ = w.conn.Socket.Close() }

// pair packs two 16-bit fields into a word.
func pair(first, second uint16) uint32 { return uint32(first) | uint32(second)<<16 }
