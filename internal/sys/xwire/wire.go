package xwire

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
	OpQueryExtension = 98

	PacketError   = 0
	PacketReply   = 1
	PacketGeneric = 35 // an extension's event; like a reply, it may be longer than PacketSize

	PacketSize    = 32
	maxPacketSize = 4096 // far more than anything asked for

	errorBadWindow = 3
)

// Order is the byte order that the client chooses in its greeting.
var Order = binary.LittleEndian

var (
	errRefused = errors.New("the server refused the connection")
	// ErrLacks is wrapped by the error for a missing extension.
	ErrLacks = errors.New("the server lacks")
)

// Conn is a connection to an X server. One goroutine may read from it while others send.
type Conn struct {
	Setup
	Socket net.Conn
	in     *bufio.Reader
}

// Setup is what the server's greeting gives a client.
type Setup struct {
	IDBase, IDMask uint32 // the client's identifiers are IDBase with any bits of IDMask
	Root           uint32
	Depth          byte // of the root window
}

// IDStep is the lowest bit of IDMask.
func (s Setup) IDStep() uint32 { return s.IDMask & -s.IDMask }

// ID returns the client's nth identifier, from 1.
func (s Setup) ID(n uint32) uint32 { return s.IDBase | n*s.IDStep() }

func padded(n int) int { return (n + 3) &^ 3 }

// AppendPadded appends text, and zeros up to a whole word.
func AppendPadded(b, text []byte) []byte {
	return append(append(b, text...), make([]byte, padded(len(text))-len(text))...)
}

// Request encodes a request made of 32-bit words.
func Request(b []byte, major, minor byte, words ...uint32) []byte {
	b = Order.AppendUint16(append(b, major, minor), uint16(1+len(words)))
	for _, word := range words {
		b = Order.AppendUint32(b, word)
	}
	return b
}

// greet opens the conversation, with a cookie unless it is nil.
func (c *Conn) greet(cookie []byte, screen int) (Setup, error) {
	var scheme []byte
	if cookie != nil {
		scheme = []byte(cookieScheme)
	}
	hello := []byte{'l', 0, 11, 0, 0, 0} // little-endian, protocol 11.0
	hello = Order.AppendUint16(hello, uint16(len(scheme)))
	hello = Order.AppendUint16(hello, uint16(len(cookie)))
	hello = AppendPadded(AppendPadded(append(hello, 0, 0), scheme), cookie)
	if _, err := c.Socket.Write(hello); err != nil {
		return Setup{}, err
	}

	var head [8]byte
	if _, err := io.ReadFull(c.in, head[:]); err != nil {
		return Setup{}, err
	}
	const accepted, lastStatus = 1, 2
	if head[0] > lastStatus {
		return Setup{}, fmt.Errorf("not an X server: it answered %q", head)
	}
	body := make([]byte, 4*int(Order.Uint16(head[6:])))
	if _, err := io.ReadFull(c.in, body); err != nil {
		return Setup{}, err
	}
	if head[0] != accepted {
		return Setup{}, fmt.Errorf("%w: %.200q", errRefused, strings.TrimRight(string(body), "\x00\n"))
	}
	return parseSetup(body, screen)
}

// parseSetup walks past the vendor's name, the pixmap formats and the earlier screens.
func parseSetup(body []byte, screen int) (Setup, error) {
	const fixedSize, formatSize, screenSize, depthSize, visualSize = 32, 8, 40, 8, 24
	const depthAt = 38 // in a screen
	short := errors.New("the server's greeting is cut short")

	if len(body) < fixedSize {
		return Setup{}, short
	}
	if screens := int(body[20]); screen >= screens {
		return Setup{}, fmt.Errorf("no screen %d: the server has %d, numbered from 0", screen, screens)
	}
	at := fixedSize + padded(int(Order.Uint16(body[16:]))) + formatSize*int(body[21])
	for ; at+screenSize <= len(body); screen-- {
		if screen == 0 {
			return Setup{Order.Uint32(body[4:]), Order.Uint32(body[8:]), Order.Uint32(body[at:]), body[at+depthAt]}, nil
		}
		depths := body[at+screenSize-1]
		for at += screenSize; depths > 0 && at+depthSize <= len(body); depths-- {
			at += depthSize + visualSize*int(Order.Uint16(body[at+2:]))
		}
	}
	return Setup{}, short
}

// Next returns the next reply or event, valid until the following call. A read that times
// out consumes nothing, so it may be tried again.
func (c *Conn) Next() ([]byte, error) {
	packet, err := c.in.Peek(PacketSize)
	if err != nil {
		return nil, err
	}
	switch packet[0] {
	case PacketError:
		if packet[1] == errorBadWindow {
			return nil, fmt.Errorf("window %#x does not exist", Order.Uint32(packet[4:]))
		}
		return nil, fmt.Errorf("the server answered request %d.%d with error %d", packet[10], Order.Uint16(packet[8:]), packet[1])
	case PacketReply, PacketGeneric:
		size := PacketSize + 4*int64(Order.Uint32(packet[4:]))
		if size > maxPacketSize {
			return nil, fmt.Errorf("the server sent a packet of %d bytes, want at most %d", size, maxPacketSize)
		}
		packet, err = c.in.Peek(int(size))
		if err != nil {
			return nil, err
		}
	}
	_, err = c.in.Discard(len(packet))
	return packet, err
}

// Send sends a request that has no reply. If the server rejects it, a later read says so.
func (c *Conn) Send(major, minor byte, words ...uint32) error {
	_, err := c.Socket.Write(Request(nil, major, minor, words...))
	return err
}

// Call sends a request and returns its reply.
func (c *Conn) Call(request []byte) ([]byte, error) {
	if _, err := c.Socket.Write(request); err != nil {
		return nil, err
	}
	for {
		if packet, err := c.Next(); err != nil || packet[0] == PacketReply {
			return packet, err
		}
	}
}

// Extension returns the opcode of the named extension, or an error that wraps ErrLacks.
func (c *Conn) Extension(name string) (byte, error) {
	query := AppendPadded(Request(nil, OpQueryExtension, 0, uint32(len(name))), []byte(name))
	Order.PutUint16(query[2:], uint16(len(query)/4))
	reply, err := c.Call(query)
	if err != nil {
		return 0, err
	}
	if reply[8] == 0 {
		return 0, fmt.Errorf("%w the %s extension", ErrLacks, name)
	}
	return reply[9], nil
}
