package main

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net/netip"
	"sync"
	"time"

	"github.com/takt/takt/examples/server/internal/wire"
	"github.com/takt/takt/fleet"
)

type sendFunc func(to netip.AddrPort, data []byte)

// server has a room for each match that is here, or is on its way in or out. A match has few
// seats and a bounded mailbox, so no number of clients can fill the server's memory.
type server struct {
	fleet  *fleet.Fleet
	rewind time.Duration
	secret []byte
	count  *counters
	send   sendFunc

	mu      sync.Mutex
	rooms   map[uint32]*room
	numbers map[*fleet.Loop]uint32
}

type room struct {
	match *match        // nil until it has arrived
	inbox []wire.Inputs // what came while the match could not take it
	// The peer that it is moving to: its private address, and once it has moved, its public one.
	relayTo, movedTo netip.AddrPort
}

const inboxSize = 256

func (r *room) hold(in wire.Inputs) {
	r.inbox = append(r.inbox[max(len(r.inbox)+1-inboxSize, 0):], in)
}

// newServer opens so many lobbies, which stay when they are empty. Any other match starts with its first player.
func newServer(f *fleet.Fleet, lobbies int, rewind time.Duration, count *counters, send sendFunc) (*server, error) {
	s := &server{
		fleet: f, rewind: rewind, secret: []byte(rand.Text()), count: count, send: send,
		rooms: map[uint32]*room{}, numbers: map[*fleet.Loop]uint32{},
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for number := range uint32(lobbies) {
		m := s.newMatch(number)
		m.isLobby = true
		if err := s.start(m, f.Admit, nil); err != nil {
			return nil, fmt.Errorf("-matches is %d, but there is room for %d: %w", lobbies, number, err)
		}
	}
	return s, nil
}

// start runs a new or a resumed match in its room. It needs mu.
func (s *server) start(m *match, add func(fleet.LoopConfig) (*fleet.Loop, error), resume []byte) error {
	r := s.rooms[m.number]
	if r == nil {
		r = new(room)
	}
	for _, in := range r.inbox {
		m.queue(in)
	}
	loop, err := add(fleet.LoopConfig{
		Name: fmt.Sprint("match ", m.number), TickRate: tickRate(), Reserve: tickCost, Resume: resume,
		Tick: m.tick, OnStop: func(reason error) { s.forget(m, reason) },
	})
	if err != nil {
		return err
	}
	m.loop, *r = loop, room{match: m}
	s.rooms[m.number], s.numbers[loop] = r, m.number
	return nil
}

func (s *server) forget(m *match, reason error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.numbers, m.loop)
	if r := s.rooms[m.number]; r != nil && r.match == m && !errors.Is(reason, fleet.ErrSuspended) {
		delete(s.rooms, m.number)
	}
}

// room returns a copy of a room, which is the zero one if there is none.
func (s *server) room(number uint32) room {
	s.mu.Lock()
	defer s.mu.Unlock()
	if r := s.rooms[number]; r != nil {
		return *r
	}
	return room{}
}
