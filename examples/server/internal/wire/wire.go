// Package wire is the protocol between the example's server and its client.
//
// A client sends a Ping to any server, and a Join with the token of the Pong. If the match is there,
// Snapshots follow. If not, the answer is a Redirect or an Over. Until an address has shown by a
// token that it is the sender's own, it gets no more bytes than it has sent.
package wire

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strconv"
	"time"

	"github.com/takt/takt/examples/server/internal/arena"
	"github.com/takt/takt/netsync"
)

// Ticket is a player's identity, on whichever server. It is in every message, so that a
// server knows the owner of a seat, and a client knows a server that it has never heard from.
type Ticket struct {
	Match uint32
	Key   [16]byte // random, and chosen by the client
}

// MatchID returns the match's id in the store.
func (t Ticket) MatchID() string { return strconv.FormatUint(uint64(t.Match), 10) }

// Token shows that a client receives packets at the address that it sends from.
type Token [16]byte

// Ping asks for a match's time. It is as long as a Pong, so that the server is of no
// use for flooding a forged address.
type Ping Pong

// Pong answers a Ping.
type Pong struct {
	Ticket
	Sent     time.Duration // the client's clock, copied from the Ping
	HasMatch bool          // if not, there is no Reading
	Reading  netsync.Reading
	Token    Token
}

// Join asks for a seat, or gives a seat a new address.
type Join struct {
	Ticket
	Token     Token
	MayCreate bool // false once the client has played, so that looking for a match that has ended starts no other
}

// Redirect says which server has the match.
type Redirect struct {
	Ticket
	IP   [16]byte
	Port uint16
}

// Over says that the store has no such match.
type Over struct{ Ticket }

// BatchSize is the most inputs that one packet carries.
const BatchSize = 12

// Inputs is a netsync.Batch of a fixed size.
type Inputs struct {
	Ticket
	Run, Serial uint32
	First       int64
	Epoch       uint64
	Interval    time.Duration
	Count       uint8
	Inputs      [BatchSize]arena.Input
}

// NewInputs returns the message that carries b.
func NewInputs(ticket Ticket, b netsync.Batch[arena.Input]) Inputs {
	in := Inputs{Ticket: ticket, Run: b.Run, Serial: b.Serial, First: b.First, Epoch: b.Epoch, Interval: b.Interval}
	in.Count = uint8(copy(in.Inputs[:], b.Inputs))
	return in
}

// Valid reports whether the count and every aim are in range.
func (in Inputs) Valid() bool {
	return in.Count <= BatchSize && !slices.ContainsFunc(in.Inputs[:], func(input arena.Input) bool { return !input.Aim.Inside() })
}

// Batch returns what a valid message carries.
func (in Inputs) Batch() netsync.Batch[arena.Input] {
	return netsync.Batch[arena.Input]{Run: in.Run, Serial: in.Serial, First: in.First, Epoch: in.Epoch, Interval: in.Interval, Inputs: in.Inputs[:in.Count]}
}

// Snapshot is the world after a tick, as sent to the player in one seat.
type Snapshot struct {
	Ticket
	Epoch uint64 // rises at each start of the match
	Tick  int64
	World arena.World
	Seat  uint8
	Ack   netsync.Ack
}

// Message is any one datagram.
type Message interface {
	Ping | Pong | Join | Redirect | Over | Inputs | Snapshot
	header() string
}

func (Ping) header() string     { return "arena3 ping" }
func (Pong) header() string     { return "arena3 pong" }
func (Join) header() string     { return "arena3 join" }
func (Redirect) header() string { return "arena3 goto" }
func (Over) header() string     { return "arena3 over" }
func (Inputs) header() string   { return "arena3 inputs" }
func (Snapshot) header() string { return "arena3 snapshot" }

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
