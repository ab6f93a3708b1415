package main

import (
	"math"
	"net/netip"
	"testing"
	"testing/synctest"
	"time"

	"github.com/takt/takt/examples/server/internal/arena"
	"github.com/takt/takt/examples/server/internal/wire"
	"github.com/takt/takt/fleet"
	"github.com/takt/takt/internal/testkit/simtest"
)

func address(port uint16) netip.AddrPort {
	return netip.AddrPortFrom(netip.MustParseAddr("127.0.0.1"), port)
}

// startServer runs one match with no socket, until the test ends. Call it in a synctest bubble.
func startServer(t *testing.T, send sendFunc) (*server, *fleet.Fleet) {
	t.Helper()
	f, err := fleet.New(fleet.Config{})
	simtest.Must(t, err)
	s, err := newServer(f, 1, maxRewind, newCounters(), send)
	simtest.Must(t, err)
	go func() { _ = f.Run(t.Context()) }()
	return s, f
}

func keyOf(player netip.AddrPort) wire.Key { return wire.Key{byte(player.Port())} }

func joinPacket(s *server, from netip.AddrPort) []byte {
	return wire.Encode(wire.Join{Token: s.token(from), Key: keyOf(from)})
}

func inputPacket(tick int64, input arena.Input) []byte {
	return wire.Encode(wire.Inputs{Key: keyOf(address(1)), First: tick, Count: 1, Inputs: [wire.BatchSize]arena.Input{input}})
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
		wire.Encode(wire.Ping{}), wire.Encode(wire.Ping{Match: math.MaxUint32}), wire.Encode(wire.Join{}),
		inputPacket(5, arena.Input{MoveX: -128, Fire: true, Drawn: math.NaN()}),
		inputPacket(5, arena.Input{MoveY: 127, Fire: true, Drawn: math.Inf(-1)}),
		inputPacket(math.MaxInt64, arena.Input{}),
	) {
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		synctest.Test(t, func(t *testing.T) {
			member, stranger, allowance := address(1), address(2), len(data)
			s, _ := startServer(t, func(to netip.AddrPort, reply []byte) {
				if to == stranger {
					allowance -= len(reply)
					if allowance < 0 {
						t.Errorf("a stranger got back more than the %d bytes that it sent", len(data))
					}
				} else if snapshot, ok := wire.Decode[wire.Snapshot](reply); ok && !snapshot.World[0].Position.Inside() {
					t.Errorf("the player is at %v", snapshot.World[0].Position)
				}
			})
			s.handle(member, joinPacket(s, member))
			s.handle(member, data)
			s.handle(stranger, data)
			time.Sleep(time.Second)
			simtest.Must(t, s.room(0).match.loop.Err())
		})
	})
}

func TestALobbySleepsUntilAJoinAndAfterItsPlayersLeave(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, f := startServer(t, func(to netip.AddrPort, _ []byte) {
			if to == address(arena.Seats) {
				t.Error("a player was seated in a full match")
			}
		})
		wantAsleep := func(after time.Duration, want bool) {
			t.Helper()
			time.Sleep(after)
			before := f.Stats().Ticks
			time.Sleep(100 * time.Millisecond)
			if asleep := f.Stats().Ticks == before; asleep != want {
				t.Errorf("asleep is %v; want %v", asleep, want)
			}
		}
		wantAsleep(time.Minute, true)
		s.handle(address(0), wire.Encode(wire.Ping{}))
		wantAsleep(0, true)
		for port := range uint16(arena.Seats + 1) {
			s.handle(address(port), joinPacket(s, address(port)))
		}
		wantAsleep(patience-time.Second, false)
		wantAsleep(time.Second, true)
	})
}
