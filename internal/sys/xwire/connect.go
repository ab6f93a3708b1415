// Package xwire speaks as much of the X protocol as it takes to use the Present extension.
package xwire

import (
	"bufio"
	"context"
	"errors"
	"fmt"
)

// Connect greets a display with its cookie from the file at authority, or from the usual file if
// that is empty, and then calls prepare. The context bounds both, and nothing later.
func Connect(ctx context.Context, display, authority string, prepare func(*Conn) error) error {
	server, err := parseDisplay(display)
	if err != nil {
		return err
	}
	socket, err := server.dial(ctx)
	if err != nil {
		return err
	}
	c := &Conn{Socket: socket, in: bufio.NewReaderSize(socket, maxPacketSize)}
	keepOpen := context.AfterFunc(ctx, func() { _ = socket.Close() })
	err = c.logIn(server, authority)
	if err == nil {
		err = prepare(c)
	}
	if !keepOpen() {
		err = context.Cause(ctx)
	}
	if err != nil {
		_ = socket.Close() // err says more
	}
	return err
}

func (c *Conn) logIn(server address, authority string) (err error) {
	// Many servers need no cookie, so the lack of one matters only after a refusal.
	cookie, noCookie := readCookie(authority, hostOf(c.Socket.RemoteAddr()), server.number)
	c.Setup, err = c.greet(cookie, server.screen)
	if errors.Is(err, errRefused) && noCookie != nil {
		return fmt.Errorf("%w; no cookie was sent: %w", err, noCookie)
	}
	return err
}
