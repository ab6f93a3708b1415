package main

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"net/netip"
	"time"

	"github.com/takt/takt/examples/server/internal/wire"
	"github.com/takt/takt/fleet/durable"
)

const lookupPause = 50 * time.Millisecond // the least time between two lookups in one slot

// handle never waits, for a match or for the store. It drops what it cannot serve now, since clients repeat everything.
func (s *server) handle(from netip.AddrPort, data []byte) {
	if ping, ok := wire.Decode[wire.Ping](data); ok {
		s.answer(from, ping)
	} else if join, ok := wire.Decode[wire.Join](data); ok {
		s.join(from, join)
	} else if inputs, ok := wire.Decode[wire.Inputs](data); ok && inputs.Valid() {
		s.queue(inputs)
	} else {
		s.count.malformed.Inc()
	}
}

func (s *server) answer(from netip.AddrPort, ping wire.Ping) {
	m := s.host.Find(ping.MatchID())
	pong := wire.Pong{Ticket: ping.Ticket, Sent: ping.Sent, Token: s.token(m, from)}
	if m != nil {
		pong.HasMatch, pong.Reading = true, m.Loop().Reading()
		pong.Reading.Epoch = m.Epoch
	}
	s.send(from, wire.Encode(pong))
}

func (s *server) queue(in wire.Inputs) {
	if m := s.host.Find(in.MatchID()); m == nil || m.Loop().Post(func() { m.State.queue(in) }) != nil {
		s.count.dropped.Inc()
	}
}

func (s *server) join(from netip.AddrPort, join wire.Join) {
	m := s.host.Find(join.MatchID())
	switch token := s.token(m, from); {
	case !hmac.Equal(join.Token[:], token[:]):
		s.count.badToken.Inc()
	case m == nil:
		s.startLookup(from, join)
	case m.Loop().Post(func() { m.State.join(from, join.Ticket) }) != nil:
		s.count.dropped.Inc()
	}
}

// startLookup is the only way from a packet to a goroutine, the store or a new match. The slots bound how many lookups
// run, and how often. An address always has the same token, and so the same slot: a flood from it leaves the others free.
func (s *server) startLookup(from netip.AddrPort, join wire.Join) {
	inUse := &s.lookups[join.Token[0]]
	if inUse.Swap(true) {
		s.count.dropped.Inc()
		return
	}
	go func() {
		if err := s.lookUp(from, join); err != nil { // as when the match is between servers, or this one is full
			s.count.dropped.Inc()
		}
		time.AfterFunc(lookupPause, func() { inUse.Store(false) })
	}()
}

// lookUp sends a player to the server that has the match, or starts the match here.
func (s *server) lookUp(from netip.AddrPort, join wire.Join) error {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	place, err := s.host.Where(ctx, join.MatchID())
	switch {
	case errors.Is(err, durable.ErrNotFound) && join.MayCreate:
		return s.create(ctx, from, join.Ticket)
	case errors.Is(err, durable.ErrNotFound):
		s.send(from, wire.Encode(wire.Over{Ticket: join.Ticket}))
		return nil
	case err != nil:
		return err
	}
	owner, err := netip.ParseAddrPort(place.Addr)
	if err == nil {
		s.send(from, wire.Encode(wire.Redirect{Ticket: join.Ticket, IP: owner.Addr().As16(), Port: owner.Port()}))
	}
	return err
}

// secret signs tokens. A match keeps that of its first server, so its tokens stay good when it moves.
type secret string

// token is sent only to its address, so a forged Join can neither aim snapshots at someone else nor reach the store.
// The match is nil if it is not here.
func (s *server) token(m *durable.Match[match], address netip.AddrPort) wire.Token {
	key := s.secret
	if m != nil {
		key = m.State.Secret
	}
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write([]byte(address.String()))
	return wire.Token(mac.Sum(nil))
}
