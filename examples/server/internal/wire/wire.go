// Package wire is the protocol between the example's server and its client.
package wire

import (
	"bytes"
	"encoding/binary"
	"time"

	"github.com/takt/takt/examples/server/internal/arena"
	"github.com/takt/takt/netsync"
)

// BufferSize is longer than any message, so that a datagram that is too long is seen to be.
const BufferSize = 512

// Token shows that a client receives packets at the address that it sends from.
type Token [16]byte

// Key is a random number that a client chooses, and shows that a packet is from the owner of a seat.
type Key [16]byte

// Ping asks for a match's time. It is as long as a Pong, so that the server is of no
// use for flooding a forged address.
type Ping Pong

// Pong answers a Ping.
type Pong struct {
	Match    uint32
	Sent     time.Duration // the client's clock, copied from the Ping
	Reading  netsync.Reading
	HasMatch bool // if not, there is no Reading, and a Join will start it
	Token    Token
}

// Join asks for a seat, or gives a seat a new address, with the token of a Pong. Snapshots are the only answer.
type Join struct {
	Match uint32
	Token Token
	Key   Key
}

// Redirect says that a match has moved to another server.
type Redirect struct {
	Match uint32
	IP    [16]byte
	Port  uint16
}

// BatchSize is the most inputs that one packet carries.
const BatchSize = 12

// Inputs is a netsync.Batch of a fixed size.
type Inputs struct {
	Match, Run, Serial uint32
	Key                Key
	Relayed            bool // by the server that the match is leaving; it is not relayed again
	First              int64
	Epoch              uint64
	Interval           time.Duration
	Count              uint8
	Inputs             [BatchSize]arena.Input
}

// Snapshot is the world after a tick, as sent to the player in one seat.
type Snapshot struct {
	Tick  int64
	World arena.World
	Seat  uint8
	Ack   netsync.Ack
}

// Message is any one datagram.
type Message interface {
	Ping | Pong | Join | Redirect | Inputs | Snapshot
	header() string
}

func (Ping) header() string     { return "arena2 ping" }
func (Pong) header() string     { return "arena2 pong" }
func (Join) header() string     { return "arena2 join" }
func (Redirect) header() string { return "arena2 redirect" }
func (Inputs) header() string   { return "arena2 inputs" }
func (Snapshot) header() string { return "arena2 snapshot" }

// Encode returns the message's datagram.
func Encode[M Message](message M) []byte {
	data, _ := binary.Append([]byte(message.header()), binary.BigEndian, message) // fails only for a type of no fixed size
	return data
}

// Decode reports false unless data is exactly one message of type M.
func Decode[M Message](data []byte) (message M, ok bool) {
	body, ok := bytes.CutPrefix(data, []byte(message.header()))
	if !ok {
		return message, false
	}
	n, err := binary.Decode(body, binary.BigEndian, &message)
	return message, err == nil && n == len(body)
}
