package main

import (
	"context"
	"math"
	"net/netip"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/takt/takt/examples/server/internal/arena"
	"github.com/takt/takt/examples/server/internal/wire"
	"github.com/takt/takt/fleet/durable"
	"github.com/takt/takt/fleet/durable/durabletest"
	"github.com/takt/takt/internal/testkit/simtest"
)

func address(port uint16) netip.AddrPort { return netip.AddrPortFrom(netip.IPv6Loopback(), port) }

func ticketOf(player netip.AddrPort) wire.Ticket {
	return wire.Ticket{Key: [16]byte{byte(player.Port())}}
}

// testServer is a server with no socket, which keeps what it sends.
type testServer struct {
	*server
	stop func()

	mu   sync.Mutex
	sent map[netip.AddrPort][][]byte
}

func newTestServer(t *testing.T, store durable.Store, public netip.AddrPort) *testServer {
	t.Helper()
	s := &testServer{sent: map[netip.AddrPort][][]byte{}}
	var err error
	s.server, err = newServer(options{length: time.Hour, rewind: maxRewind}, store, public, func(to netip.AddrPort, data []byte) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.sent[to] = append(s.sent[to], data)
	})
	simtest.Must(t, err)
	return s
}

// runTestServer runs a server until the test ends. Call it in a synctest bubble.
func runTestServer(t *testing.T, store durable.Store, public netip.AddrPort) *testServer {
	t.Helper()
	s := newTestServer(t, store, public)
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() { ended <- s.host.Run(ctx) }()
	s.stop = sync.OnceFunc(func() { cancel(); simtest.Must(t, <-ended) })
	t.Cleanup(func() { s.stop(); time.Sleep(2 * timeout) }) // for the lookups that are under way
	time.Sleep(3 * time.Second)
	return s
}

// exchange gives the server a packet, and returns what its sender gets in the next 100 ms.
func (s *testServer) exchange(from netip.AddrPort, data []byte) [][]byte {
	take := func() [][]byte {
		s.mu.Lock()
		defer s.mu.Unlock()
		defer delete(s.sent, from)
		return s.sent[from]
	}
	take()
	s.handle(from, data)
	time.Sleep(100 * time.Millisecond)
	return take()
}

// first returns the first of the replies that is an M.
func first[M wire.Message](t *testing.T, replies [][]byte) (message M) {
	t.Helper()
	for _, data := range replies {
		if message, ok := wire.Decode[M](data); ok {
			return message
		}
	}
	t.Fatalf("none of %d replies is a %T", len(replies), message)
	return message
}

func (s *testServer) joinPacket(t *testing.T, from netip.AddrPort) wire.Join {
	t.Helper()
	pong := first[wire.Pong](t, s.exchange(from, wire.Encode(wire.Ping{Ticket: ticketOf(from)})))
	return wire.Join{Ticket: pong.Ticket, Token: pong.Token, MayCreate: true}
}

func (s *testServer) seat(t *testing.T, player netip.AddrPort) [][]byte {
	t.Helper()
	return s.exchange(player, wire.Encode(s.joinPacket(t, player)))
}

func inputPacket(tick int64, input arena.Input) []byte {
	return wire.Encode(wire.Inputs{Ticket: ticketOf(address(1)), First: tick, Epoch: 1, Count: 1, Inputs: [wire.BatchSize]arena.Input{input}})
}

func malformedPackets() [][]byte {
	ping := wire.Encode(wire.Ping{})
	return [][]byte{
		{}, ping[:len(ping)-1], append(ping, 0), make([]byte, 1400),
		wire.Encode(wire.Pong{}), wire.Encode(wire.Snapshot{}), wire.Encode(wire.Inputs{Count: wire.BatchSize + 1}),
		inputPacket(1, arena.Input{Aim: arena.Point{X: math.NaN()}}),
	}
}

func FuzzPackets(f *testing.F) {
	for _, data := range append(malformedPackets(),
		wire.Encode(wire.Ping{}), wire.Encode(wire.Ping{Ticket: wire.Ticket{Match: math.MaxUint32}}),
		wire.Encode(wire.Join{}), wire.Encode(wire.Join{Ticket: wire.Ticket{Match: 1}, MayCreate: true}),
		inputPacket(10, arena.Input{MoveX: -128, Fire: true, Drawn: math.NaN()}),
		inputPacket(100, arena.Input{MoveY: 127, Fire: true, Drawn: math.Inf(-1)}), // it is still queued at the last save
		inputPacket(math.MaxInt64, arena.Input{}),
	) {
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		synctest.Test(t, func(t *testing.T) {
			s, member, stranger := runTestServer(t, durabletest.NewStore(), address(7777)), address(1), address(2)
			s.seat(t, member)
			s.handle(member, data)
			allowance := len(data)
			for _, reply := range s.exchange(stranger, data) {
				if allowance -= len(reply); allowance < 0 {
					t.Errorf("a stranger got back more than the %d bytes that it sent", len(data))
				}
			}
			snapshot := first[wire.Snapshot](t, s.exchange(member, nil))
			simtest.Equal(t, "the player is inside the walls", snapshot.World[0].Position.Inside(), true)
			simtest.Equal(t, "the epoch", snapshot.Epoch, 1)
			simtest.Equal(t, "matches", s.host.Stats().Matches, 1)
		})
	})
}

func TestAMatchHasFourSeatsAndEndsWhenTheyAreEmpty(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := runTestServer(t, durabletest.NewStore(), address(7777))
		for seat := range uint8(arena.Seats) {
			simtest.Equal(t, "the seat", first[wire.Snapshot](t, s.seat(t, address(uint16(seat)))).Seat, seat)
		}
		simtest.Equal(t, "replies to a fifth player", len(s.seat(t, address(arena.Seats))), 0)

		time.Sleep(patience + time.Second)
		rejoin := s.joinPacket(t, address(0))
		rejoin.MayCreate = false
		first[wire.Over](t, s.exchange(address(0), wire.Encode(rejoin)))
		simtest.Equal(t, "matches", s.host.Stats().Matches, 0)
	})
}

func TestAServerAtItsLimitStartsNoMatch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := runTestServer(t, durabletest.NewStore(), address(7777))
		s.mostMatches = 2
		for join := s.joinPacket(t, address(0)); join.Match < 4; join.Match++ {
			s.exchange(address(0), wire.Encode(join))
		}
		simtest.Equal(t, "matches", s.host.Stats().Matches, 2)
	})
}

func TestASeatAndATokenSurviveAMove(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := durabletest.NewStore()
		old, next := runTestServer(t, store, address(7777)), runTestServer(t, store.Connect(), address(7787))
		old.seat(t, address(0))
		old.seat(t, address(1))
		simtest.Equal(t, "where the match is", first[wire.Redirect](t, next.seat(t, address(2))).Server(), address(7777))
		fromElsewhere := old.joinPacket(t, address(9))
		fromElsewhere.Ticket = ticketOf(address(1))

		old.stop()
		time.Sleep(time.Second)
		simtest.Equal(t, "where it has gone", first[wire.Redirect](t, old.seat(t, address(2))).Server(), address(7787))
		snapshot := first[wire.Snapshot](t, next.exchange(address(9), wire.Encode(fromElsewhere)))
		simtest.Equal(t, "the seat", snapshot.Seat, 1)
		simtest.Equal(t, "the epoch", snapshot.Epoch, 2)
		simtest.Equal(t, "the epoch of the inputs", snapshot.Ack.Epoch, 2)
	})
}

// countingStore counts the keys that are read.
type countingStore struct {
	*durabletest.Store
	read atomic.Int64
}

func (s *countingStore) Read(ctx context.Context, keys []string, withBodies bool) ([]durable.Record, error) {
	s.read.Add(int64(len(keys)))
	return s.Store.Read(ctx, keys, withBodies)
}

func TestAFloodOfJoinsIsBounded(t *testing.T) {
	for name, c := range map[string]struct {
		addresses, mostLookups int
		hasToken               bool
	}{
		"with no token":       {addresses: 5000},
		"from one address":    {addresses: 1, mostLookups: 1, hasToken: true},
		"from many addresses": {addresses: 5000, mostLookups: 256, hasToken: true},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				store := &countingStore{Store: durabletest.NewStore()}
				s := runTestServer(t, store, address(7777))
				goroutines, read := runtime.NumGoroutine(), store.read.Load()
				for i := range 5000 {
					from, join := address(uint16(i%c.addresses)), wire.Join{Ticket: wire.Ticket{Match: uint32(i)}, MayCreate: true}
					if c.hasToken {
						join.Token = s.token(nil, from)
					}
					s.handle(from, wire.Encode(join))
					time.Sleep(time.Microsecond) // time for the lookup to end, but not for its pause
				}
				time.Sleep(lookupPause)
				simtest.Equal(t, "matches", s.host.Stats().Matches, c.mostLookups)
				const slack = 20 // for the host's own work
				if goroutines, read := runtime.NumGoroutine()-goroutines, int(store.read.Load()-read); max(goroutines, read) > 5*c.mostLookups+slack {
					t.Errorf("%d lookups left %d goroutines and read %d keys", c.mostLookups, goroutines, read)
				}
			})
		})
	}
}
