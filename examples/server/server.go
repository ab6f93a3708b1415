package main

import (
	"context"
	"crypto/rand"
	"log"
	"net/netip"
	"sync/atomic"
	"time"

	"github.com/takt/takt/examples/server/internal/wire"
	"github.com/takt/takt/fleet"
	"github.com/takt/takt/fleet/durable"
)

type sendFunc func(to netip.AddrPort, data []byte)

// server joins the players' packets to a durable host, which saves, hands on and takes over the matches.
type server struct {
	options
	fleet   *fleet.Fleet
	host    *durable.Host[match]
	send    sendFunc
	count   *counters
	secret  secret
	lookups [256]atomic.Bool // the slots that are in use
}

func newServer(o options, store durable.Store, public netip.AddrPort, send sendFunc) (s *server, err error) {
	s = &server{options: o, send: send, count: newCounters(), secret: secret(rand.Text())}
	if s.fleet, err = fleet.New(fleet.Config{}); err != nil {
		return nil, err
	}
	s.host, err = durable.New(s.fleet, durable.Config[match]{Store: store, Addr: public.String(), Start: s.start, Ended: logResult})
	return s, err
}

// create starts a new match, with its first player.
func (s *server) create(ctx context.Context, player netip.AddrPort, ticket wire.Ticket) error {
	if s.mostMatches > 0 && s.fleet.Stats().Loops >= s.mostMatches {
		return fleet.ErrFull
	}
	m := &match{Started: time.Now().UTC(), Length: s.length, Secret: s.secret}
	m.join(player, ticket)
	return s.host.Create(ctx, ticket.MatchID(), m)
}

// start is called for a new match, for one that another server has handed on, and for one whose server has died.
func (s *server) start(m *durable.Match[match]) fleet.LoopConfig {
	m.State.setUp(s, m.Epoch)
	// A move that takes longer than MaxBacklog drops ticks, and on a busy machine one can outlast the default.
	return fleet.LoopConfig{TickRate: tickRate(), Reserve: tickCost, MaxBacklog: time.Second, Tick: m.State.tick}
}

// logResult may be called again after a crash, with the same state. A match's number is used again
// once the match is over, so a table of results would have the number and the start as its key.
func logResult(_ context.Context, id string, final *match) error {
	log.Printf("match %s of %s ended at tick %d with hits %v", id, final.Started.Format(time.RFC3339Nano), final.Timers.Now().Index, final.hits())
	return nil
}
