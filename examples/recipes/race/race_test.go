package main

import (
	"context"
	"errors"
	"net"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/testkit/simtest"
	"github.com/takt/takt/netsync"
	"github.com/takt/takt/netsync/simlink"
)

// unfragmented is the largest datagram that crosses any ordinary route in one piece.
const unfragmented = 1200

type datagram struct {
	from net.Addr
	data []byte
}

// fakeSocket is a UDP socket on a simulated link. Its port is its player's number.
type fakeSocket struct {
	net.PacketConn // nil: the game calls only ReadFrom and WriteTo

	t       *testing.T
	address net.Addr
	link    *simlink.Link
	all     []*fakeSocket
	inbox   chan datagram
	dead    atomic.Bool // nothing passes in either direction
}

func (s *fakeSocket) WriteTo(data []byte, to net.Addr) (int, error) {
	if len(data) > unfragmented {
		s.t.Errorf("a packet has %d bytes; want at most %d", len(data), unfragmented)
	}
	if target := s.all[to.(*net.UDPAddr).Port]; !s.dead.Load() && !target.dead.Load() {
		s.link.Send(func() { target.inbox <- datagram{s.address, data} })
	}
	return len(data), nil
}

func (s *fakeSocket) ReadFrom(buffer []byte) (int, net.Addr, error) {
	d, open := <-s.inbox
	if !open {
		return 0, nil, net.ErrClosed
	}
	return copy(buffer, d.data), d.from, nil
}

func newPeer(t *testing.T, player int, socket net.PacketConn, addresses []net.Addr) *Peer {
	return &Peer{
		loop: simtest.NewLoop(t, takt.Config{}), socket: socket, addresses: addresses, player: player,
		readInput: func(tick takt.Tick) Input { return Input{Speed: uint8(1 + (tick.Index/7+int64(player))%3)} },
		draw:      func(takt.Frame, *Race, *Race) {},
	}
}

// fate is what happens to a player, at so many seconds into a game. Zero is never.
type fate struct{ leaves, killed, cutOff, reconnected time.Duration }

func (f fate) schedule(leave func(), p *Peer, socket *fakeSocket) {
	at := func(seconds time.Duration, event func()) {
		if seconds > 0 {
			time.AfterFunc(seconds*time.Second, event)
		}
	}
	at(f.leaves, leave)
	at(f.killed, func() { socket.dead.Store(true); _ = p.loop.Close() })
	at(f.cutOff, func() { socket.dead.Store(true) })
	at(f.reconnected, func() { socket.dead.Store(false) })
}

// playGames returns how the last of so many games ended for each player.
func playGames(t *testing.T, games int, fates []fate) (results []*Race, errs []error) {
	link, err := simlink.New(nil, 1, simlink.Config{Delay: 60 * time.Millisecond, Jitter: 20 * time.Millisecond, Loss: 0.05})
	simtest.Must(t, err)
	sockets, addresses := make([]*fakeSocket, len(fates)), make([]net.Addr, len(fates))
	for player := range fates {
		addresses[player] = &net.UDPAddr{Port: player}
		sockets[player] = &fakeSocket{t: t, address: addresses[player], link: link, all: sockets, inbox: make(chan datagram)}
	}
	results, errs = make([]*Race, len(fates)), make([]error, len(fates))
	var playing sync.WaitGroup
	for player, socket := range sockets {
		p := newPeer(t, player, socket, addresses)
		go p.receive()
		defer close(socket.inbox)
		playing.Go(func() {
			quit, leave := context.WithTimeout(t.Context(), 2*time.Minute)
			defer leave()
			fates[player].schedule(leave, p, socket)
			for range games {
				results[player], errs[player] = p.play(quit)
			}
		})
	}
	playing.Wait()
	time.Sleep(time.Second) // for the last packets
	synctest.Wait()
	return results, errs
}

func TestEachWayOfLeaving(t *testing.T) {
	type gone = [maxPlayers]bool
	for name, c := range map[string]struct {
		fates []fate
		want  map[int]gone // by each player who gets a result
	}{
		"nobody leaves":                  {[]fate{{}, {}, {}, {}}, map[int]gone{0: {}, 1: {}, 2: {}, 3: {}}},
		"one of two leaves":              {[]fate{{}, {leaves: 3}}, map[int]gone{0: {1: true}}},
		"one of two is killed":           {[]fate{{}, {killed: 3}}, map[int]gone{0: {1: true}}},
		"one of two is cut off":          {[]fate{{}, {cutOff: 3}}, map[int]gone{0: {1: true}, 1: {0: true}}},
		"a short outage":                 {[]fate{{}, {cutOff: 3, reconnected: 7}}, map[int]gone{0: {}, 1: {}}},
		"one of three leaves":            {[]fate{{leaves: 3}, {}, {}}, map[int]gone{1: {0: true}, 2: {0: true}}},
		"one of three is killed":         {[]fate{{killed: 3}, {}, {}}, map[int]gone{1: {0: true}, 2: {0: true}}},
		"one leaves, then one is killed": {[]fate{{leaves: 2}, {killed: 4}, {}}, map[int]gone{2: {0: true, 1: true}}},
		"the survivor leaves too":        {[]fate{{leaves: 10}, {killed: 3}}, nil},
	} {
		if testing.Short() && len(c.fates) > 2 {
			continue
		}
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				results, errs := playGames(t, 1, c.fates)
				agreed := map[gone]Race{}
				for player, result := range results {
					want, finishes := c.want[player]
					if (result != nil) != finishes || errors.Is(errs[player], netsync.ErrLeft) != (c.fates[player].leaves > 0) {
						t.Fatalf("player %d ended with %v and %v", player, result, errs[player])
					}
					if !finishes {
						continue
					}
					if other, found := agreed[want]; !result.Over() || result.Gone != want || found && other != *result {
						t.Errorf("player %d has %+v; want a finished race with %v gone, and the same as the others' %+v", player, *result, want, other)
					}
					agreed[want] = *result
				}
			})
		})
	}
}

func TestARematch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		results, errs := playGames(t, 2, []fate{{}, {}})
		simtest.Must(t, errors.Join(errs...))
		simtest.Equal(t, "the result", *results[0], *results[1])
	})
}

func TestAPlayerWhoNeverJoins(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		link, err := simlink.New(nil, 1, simlink.Config{Loss: 1})
		simtest.Must(t, err)
		socket := &fakeSocket{t: t, link: link, all: []*fakeSocket{1: {}}}
		_, err = newPeer(t, 0, socket, []net.Addr{nil, &net.UDPAddr{Port: 1}}).play(t.Context())
		simtest.Equal(t, "disconnected", errors.Is(err, netsync.ErrDisconnected), true)
	})
}

// Each player leaves on seeing that the other has moved or gone.
func TestOverRealSockets(t *testing.T) {
	var sockets [2]net.PacketConn
	addresses := make([]net.Addr, len(sockets))
	for player := range sockets {
		socket, err := net.ListenPacket("udp", "127.0.0.1:0")
		simtest.Must(t, err)
		t.Cleanup(func() { simtest.Must(t, socket.Close()) })
		sockets[player], addresses[player] = socket, socket.LocalAddr()
	}
	_, err := sockets[0].WriteTo([]byte("not JSON"), addresses[1])
	simtest.Must(t, err)
	var playing sync.WaitGroup
	for player, socket := range sockets {
		p := newPeer(t, player, socket, addresses)
		quit, leave := context.WithCancel(t.Context())
		defer leave()
		p.draw = func(_ takt.Frame, _, latest *Race) {
			if latest.Distance[1-player] > 30 || latest.Gone[1-player] {
				leave()
			}
		}
		go p.receive()
		playing.Go(func() {
			if _, err := p.play(quit); !errors.Is(err, netsync.ErrLeft) {
				t.Errorf("player %d ended with %v; want ErrLeft", player, err)
			}
		})
	}
	playing.Wait()
}

func TestRunRefusesBadArguments(t *testing.T) {
	const free = "127.0.0.1:0"
	for _, addresses := range [][]string{nil, {free}, {free, "no port"}, {free, free, free, free, free}} {
		if err := run(t.Context(), 0, addresses); err == nil {
			t.Errorf("%q was accepted", addresses)
		}
	}
}
