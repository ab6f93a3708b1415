package x11

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
)

// The core protocol, as far as it is needed to reach an extension.
const (
	opGetAtomName    = 17
	opQueryExtension = 98

	packetError   = 0
	packetReply   = 1
	packetGeneric = 35 // an extension's event; like a reply, it may be longer than packetSize

	packetSize    = 32
	maxPacketSize = 4096 // far more than anything asked for

	errorBadWindow = 3
)

// order is the byte order that the client chooses in its greeting.
var order = binary.LittleEndian

var (
	errRefused = errors.New("the server refused the connection")
	errLacks   = errors.New("the server lacks")
)

// wire is a connection to an X server.
type wire struct {
	socket net.Conn
	in     *bufio.Reader
}

// setup is what the server's greeting gives a client.
type setup struct {
	idBase, idMask uint32 // the client's identifiers are idBase with any bits of idMask
	root           uint32
}

func newWire(socket net.Conn) wire {
	return wire{socket, bufio.NewReaderSize(socket, maxPacketSize)}
}

func padded(n int) int { return (n + 3) &^ 3 }

func appendPadded(b, text []byte) []byte {
	return append(append(b, text...), make([]byte, padded(len(text))-len(text))...)
}

// request encodes a request made of 32-bit words.
func request(b []byte, major, minor byte, words ...uint32) []byte {
	b = order.AppendUint16(append(b, major, minor), uint16(1+len(words)))
	for _, word := range words {
		b = order.AppendUint32(b, word)
	}
	return b
}

// greet opens the conversation, with a cookie unless it is nil.
func (w wire) greet(cookie []byte, screen int) (setup, error) {
	var scheme []byte
	if cookie != nil {
		scheme = []byte(cookieScheme)
	}
	hello := []byte{'l', 0, 11, 0, 0, 0} // little-endian, protocol 11.0
	hello = order.AppendUint16(hello, uint16(len(scheme)))
	hello = order.AppendUint16(hello, uint16(len(cookie)))
	hello = appendPadded(appendPadded(append(hello, 0, 0), scheme), cookie)
	if _, err := w.socket.Write(hello); err != nil {
		return setup{}, err
	}

	var head [8]byte
	if _, err := io.ReadFull(w.in, head[:]); err != nil {
		return setup{}, err
	}
	const accepted, lastStatus = 1, 2
	if head[0] > lastStatus {
		return setup{}, fmt.Errorf("not an X server: it answered %q", head)
	}
	body := make([]byte, 4*int(order.Uint16(head[6:])))
	if _, err := io.ReadFull(w.in, body); err != nil {
		return setup{}, err
	}
	if head[0] != accepted {
		return setup{}, fmt.Errorf("%w: %.200q", errRefused, strings.TrimRight(string(body), "\x00\n"))
	}
	return parseSetup(body, screen)
}

// parseSetup walks past the vendor's name, the pixmap formats and the earlier screens.
func parseSetup(body []byte, screen int) (setup, error) {
	const fixedSize, formatSize, screenSize, depthSize, visualSize = 32, 8, 40, 8, 24
	short := errors.New("the server's greeting is cut short")

	if len(body) < fixedSize {
		return setup{}, short
	}
	if screens := int(body[20]); screen >= screens {
		return setup{}, fmt.Errorf("no screen %d: the server has %d, numbered from 0", screen, screens)
	}
	at := fixedSize + padded(int(order.Uint16(body[16:]))) + formatSize*int(body[21])
	for ; at+screenSize <= len(body); screen-- {
		if screen == 0 {
			return setup{order.Uint32(body[4:]), order.Uint32(body[8:]), order.Uint32(body[at:])}, nil
		}
		depths := body[at+screenSize-1]
		for at += screenSize; depths > 0 && at+depthSize <= len(body); depths-- {
			at += depthSize + visualSize*int(order.Uint16(body[at+2:]))
		}
	}
	return setup{}, short
}

// next returns the next reply or event, valid until the following call. A read that times
// out consumes nothing, so it may be tried again.
func (w wire) next() ([]byte, error) {
	packet, err := w.in.Peek(packetSize)
	if err != nil {
		return nil, err
	}
	switch packet[0] {
	case packetError:
		if packet[1] == errorBadWindow {
			return nil, fmt.Errorf("window %#x does not exist", order.Uint32(packet[4:]))
		}
		return nil, fmt.Errorf("the server answered request %d.%d with error %d", packet[10], order.Uint16(packet[8:]), packet[1])
	case packetReply, packetGeneric:
		size := packetSize + 4*int64(order.Uint32(packet[4:]))
		if size > maxPacketSize {
			return nil, fmt.Errorf("the server sent a packet of %d bytes, want at most %d", size, maxPacketSize)
		}
		packet, err = w.in.Peek(int(size))
		if err != nil {
			return nil, err
		}
	}
	_, err = w.in.Discard(len(packet))
	return packet, err
}

// call sends a request and returns its reply.
func (w wire) call(request []byte) ([]byte, error) {
	if _, err := w.socket.Write(request); err != nil {
		return nil, err
	}
	for {
		if packet, err := w.next(); err != nil || packet[0] == packetReply {
			return packet, err
		}
	}
}

// extension returns the opcode of the named extension, or an error that wraps errLacks.
func (w wire) extension(name string) (byte, error) {
	query := appendPadded(request(nil, opQueryExtension, 0, uint32(len(name))), []byte(name))
	order.PutUint16(query[2:], uint16(len(query)/4))
	reply, err := w.call(query)
	if err != nil {
		return 0, err
	}
	if reply[8] == 0 {
		return 0, fmt.Errorf("%w the %s extension", errLacks, name)
	}
	return reply[9], nil
}
