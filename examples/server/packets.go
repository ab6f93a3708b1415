package main

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"net"
	"net/netip"
	"time"

	"github.com/takt/takt/examples/server/internal/arena"
	"github.com/takt/takt/examples/server/internal/wire"
	"github.com/takt/takt/fleet"
)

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
	r, pong := s.room(ping.Match), wire.Pong{Match: ping.Match, Sent: ping.Sent, Token: s.token(from)}
	if r.movedTo.IsValid() {
		s.redirect(from, ping.Match, r.movedTo)
		return
	}
	if r.match != nil {
		pong.Reading, pong.HasMatch = r.match.loop.Reading(), true
	}
	s.count.answered.Inc()
	s.send(from, wire.Encode(pong))
}

func (s *server) redirect(player netip.AddrPort, match uint32, to netip.AddrPort) {
	s.send(player, wire.Encode(wire.Redirect{Match: match, IP: to.Addr().As16(), Port: to.Port()}))
}

// join waits for the match, which takes microseconds even if it is asleep.
func (s *server) join(from netip.AddrPort, join wire.Join) {
	if token := s.token(from); !hmac.Equal(join.Token[:], token[:]) {
		s.count.badToken.Inc()
		return
	}
	m, seated, err := s.matchFor(from, join)
	if err == nil && !seated {
		ctx, cancel := context.WithTimeout(context.Background(), 50*time.Millisecond)
		defer cancel()
		err = m.loop.Call(ctx, func() {
			m.Timers.Advance(m.loop.LastTick()) // or the timeout would count from before a sleep
			seated = m.join(from, join.Key)
			m.loop.Wake()
		})
	}
	switch {
	case errors.Is(err, fleet.ErrFull):
		s.count.noSuchMatch.Inc()
	case err != nil:
		s.count.matchBusy.Inc()
	case seated:
		s.count.joined.Inc()
	default:
		s.count.matchFull.Inc()
	}
}

// matchFor starts the match with this player seated, if it is not here.
func (s *server) matchFor(from netip.AddrPort, join wire.Join) (m *match, seated bool, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch r := s.rooms[join.Match]; {
	case r == nil:
		m = s.newMatch(join.Match)
		m.join(from, join.Key)
		return m, true, s.start(m, s.fleet.Admit, nil)
	case r.match == nil:
		return nil, false, errors.New("it has not arrived yet")
	default:
		return r.match, false, nil
	}
}

func (s *server) queue(from netip.AddrPort, in wire.Inputs) {
	s.mu.Lock()
	defer s.mu.Unlock()
	r := s.rooms[in.Match]
	if r == nil {
		s.count.noSuchMatch.Inc()
		return
	}
	if r.relayTo.IsValid() && !in.Relayed {
		in.Relayed = true
		s.send(r.relayTo, wire.Encode(in))
	}
	switch m := r.match; {
	case r.movedTo.IsValid():
		s.redirect(from, in.Match, r.movedTo)
	case m == nil:
		r.hold(in)
	default:
		err := m.loop.Post(func() { m.queue(in) })
		if errors.Is(err, fleet.ErrSuspended) { // it may yet go on here
			r.hold(in)
		} else if err != nil {
			s.count.matchBusy.Inc()
		}
	}
}

// token is sent only to its address, so a forged Join cannot direct snapshots at someone else.
func (s *server) token(address netip.AddrPort) wire.Token {
	mac := hmac.New(sha256.New, s.secret)
	mac.Write([]byte(address.String()))
	return wire.Token(mac.Sum(nil))
}
