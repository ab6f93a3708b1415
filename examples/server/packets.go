package main

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"time"

	"github.com/takt/takt/examples/server/internal/arena"
	"github.com/takt/takt/examples/server/internal/wire"
	"github.com/takt/takt/fleet"
	"github.com/takt/takt/netsync"
)

type sendFunc func(to netip.AddrPort, data []byte)

// server hands packets to matches. A match has few seats and a bounded mailbox, so
// no number of clients can fill the server's memory.
type server struct {
	matches []*match
	secret  []byte
	count   *counters
	send    sendFunc
}

func newServer(f *fleet.Fleet, matchCount int, rewind time.Duration, count *counters, send sendFunc) (*server, error) {
	s := &server{secret: []byte(rand.Text()), count: count, send: send}
	for i := range matchCount {
		m, err := admitMatch(f, fmt.Sprint("match ", i), rewind, count, send)
		if err != nil {
			return nil, fmt.Errorf("-matches is %d, but there is room for %d: %w", matchCount, i, err)
		}
		s.matches = append(s.matches, m)
	}
	return s, nil
}

// receive reads packets until the socket is closed.
func (s *server) receive(conn *net.UDPConn) {
	buffer := make([]byte, wire.BufferSize)
	for {
		n, from, err := conn.ReadFromUDPAddrPort(buffer)
		switch {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil: // it concerns one datagram: on Windows, one that is too long
			s.count.ioError.Inc()
		default:
			s.handle(from, buffer[:n])
		}
	}
}

func (s *server) handle(from netip.AddrPort, data []byte) {
	if ping, ok := wire.Decode[wire.Ping](data); ok {
		s.answer(from, ping)
	} else if join, ok := wire.Decode[wire.Join](data); ok {
		s.join(from, join)
	} else if inputs, ok := wire.Decode[wire.Inputs](data); ok && inputs.Count <= wire.BatchSize && aimsInside(inputs.Inputs[:]) {
		s.queue(from, inputs)
	} else {
		s.count.malformed.Inc()
	}
}

func aimsInside(inputs []arena.Input) bool {
	for _, input := range inputs {
		if !input.Aim.Inside() {
			return false
		}
	}
	return true
}

// answer neither waits for the match nor wakes it.
func (s *server) answer(from netip.AddrPort, ping wire.Ping) {
	if m, ok := s.find(ping.Match); ok {
		s.count.answered.Inc()
		s.send(from, wire.Encode(wire.Pong{Match: ping.Match, Sent: ping.Sent, Reading: m.loop.Reading(), Token: s.token(from)}))
	}
}

// join waits for the match, which takes microseconds even if it is asleep.
func (s *server) join(from netip.AddrPort, join wire.Join) {
	if token := s.token(from); !hmac.Equal(join.Token[:], token[:]) {
		s.count.badToken.Inc()
	} else if m, ok := s.find(join.Match); ok {
		ctx, cancel := context.WithTimeout(context.Background(), 50*time.Millisecond)
		defer cancel()
		var seated bool
		switch err := m.loop.Call(ctx, func() { seated = m.join(from) }); {
		case err != nil:
			s.count.matchBusy.Inc()
		case seated:
			s.count.joined.Inc()
		default:
			s.count.matchFull.Inc()
		}
	}
}

func (s *server) queue(from netip.AddrPort, in wire.Inputs) {
	batch := netsync.Batch[arena.Input]{Run: in.Run, Serial: in.Serial, First: in.First, Inputs: in.Inputs[:in.Count]}
	if m, ok := s.find(in.Match); ok && m.loop.Post(func() { m.queue(from, batch) }) != nil {
		s.count.matchBusy.Inc()
	}
}

func (s *server) find(number uint32) (*match, bool) {
	if int64(number) >= int64(len(s.matches)) {
		s.count.noSuchMatch.Inc()
		return nil, false
	}
	return s.matches[number], true
}

// token is sent only to its address, so a forged Join cannot direct snapshots at someone else.
func (s *server) token(address netip.AddrPort) wire.Token {
	mac := hmac.New(sha256.New, s.secret)
	mac.Write([]byte(address.String()))
	return wire.Token(mac.Sum(nil))
}
