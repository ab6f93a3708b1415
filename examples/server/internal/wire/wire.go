// Package wire is the protocol between the example's server and its client.
package wire

import (
	"encoding/binary"
	"fmt"
	"time"

	"github.com/takt/takt/netsync"
)

// TickHz is the tick rate at both ends.
const TickHz = 60

// Kind says what a packet is for.
type Kind uint8

// A client sends Join, Ping and Input. The server answers a Join or a Ping with a Pong.
const (
	Ping Kind = iota + 1
	Pong
	Input
	Join
)

// Packet is every message. They are all one size, so the server never sends more
// than it was sent, and is of no use for flooding a forged address.
type Packet struct {
	Kind  Kind
	Match uint32

	// Sent is the client's clock in a Ping, and comes back in the Pong.
	Sent time.Duration
	// Reading and Rope, in a Pong, are the match's time and its state.
	Reading netsync.Reading
	Rope    int64

	// Tick, in an Input, is when the player pulls, and Pull is which way: -1, 0 or 1.
	Tick int64
	Pull int8
}

// header is the protocol's name and version.
const header = "tug\x01"

// BufferSize is longer than a packet, so that a datagram that is too long is seen to be.
const BufferSize = 128

// Append adds the packet's bytes to data.
func (p Packet) Append(data []byte) []byte {
	data, _ = binary.Append(append(data, header...), binary.BigEndian, p) // fails only for a type of no fixed size
	return data
}

// Parse reads one datagram.
func Parse(data []byte) (Packet, error) {
	var p Packet
	if want := len(header) + binary.Size(p); len(data) != want {
		return Packet{}, fmt.Errorf("wire: the packet has %d bytes; want %d", len(data), want)
	}
	if got := data[:len(header)]; string(got) != header {
		return Packet{}, fmt.Errorf("wire: the header is %q; want %q", got, header)
	}
	if _, err := binary.Decode(data[len(header):], binary.BigEndian, &p); err != nil {
		return Packet{}, fmt.Errorf("wire: %w", err)
	}
	if p.Kind < Ping || p.Kind > Join || p.Pull < -1 || p.Pull > 1 {
		return Packet{}, fmt.Errorf("wire: Kind is %d and Pull is %d; want from 1 to 4, and from -1 to 1", p.Kind, p.Pull)
	}
	return p, nil
}
