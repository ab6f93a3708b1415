//go:build linux && !android && !ebitenginesinglethread && !ebitensinglethread

package taktebiten

import (
	"context"
	"os"

	"github.com/takt/takt/internal/sys/xwire"
)

// windowManager does to a trial's window what a desktop would. Xvfb has no window manager of its own.
type windowManager struct {
	server *xwire.Conn
	window uint32
}

// The X protocol's requests.
const (
	xMapWindow, xUnmapWindow, xConfigureWindow = 8, 10, 12
	xInternAtom, xChangeProperty, xSendEvent   = 16, 18, 25
	xSetInputFocus, xGetInputFocus             = 42, 43
)

// newWindowManager takes the window that has the focus.
func newWindowManager() *windowManager {
	m := new(windowManager)
	mustInTrial(xwire.Connect(context.Background(), os.Getenv("DISPLAY"), "", func(c *xwire.Conn) error { m.server = c; return nil }))
	m.window = m.ask(xwire.Request(nil, xGetInputFocus, 0))
	return m
}

// ask returns the first word of the reply to a request.
func (m *windowManager) ask(request []byte) uint32 {
	reply, err := m.server.Call(request)
	mustInTrial(err)
	return xwire.Order.Uint32(reply[8:])
}

// tell waits until the server has carried out a request that has no reply.
func (m *windowManager) tell(request byte, words ...uint32) {
	mustInTrial(m.server.Send(request, 0, words...))
	m.ask(xwire.Request(nil, xGetInputFocus, 0))
}

func (m *windowManager) atom(name string) uint32 {
	request := xwire.AppendPadded(xwire.Request(nil, xInternAtom, 0, uint32(len(name))), []byte(name))
	xwire.Order.PutUint16(request[2:], uint16(len(request)/4))
	return m.ask(request)
}

// place puts the window in the screen's corner, at a size.
func (m *windowManager) place(width, height int) {
	const placeAndSize = 0b1111
	m.tell(xConfigureWindow, m.window, placeAndSize, 0, 0, uint32(width), uint32(height))
}

func (m *windowManager) focus()   { m.tell(xSetInputFocus, m.window, 0) }
func (m *windowManager) unfocus() { m.tell(xSetInputFocus, 0, 0) }

func (m *windowManager) minimise() {
	const iconic = 3
	m.tell(xUnmapWindow, m.window)
	m.setState(iconic)
}

func (m *windowManager) restore() {
	const normal = 1
	m.tell(xMapWindow, m.window)
	m.setState(normal)
	m.focus()
}

func (m *windowManager) setState(state uint32) {
	const format, words = 32, 2
	property := m.atom("WM_STATE")
	m.tell(xChangeProperty, m.window, property, property, format, words, state, 0)
}

// close is a click on the window's close button.
func (m *windowManager) close() {
	const clientMessage = 33 | 32<<8
	m.tell(xSendEvent, m.window, 0, clientMessage, m.window, m.atom("WM_PROTOCOLS"), m.atom("WM_DELETE_WINDOW"), 0, 0, 0, 0)
}
