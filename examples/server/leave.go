package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"sync"
	"time"

	"github.com/takt/takt/examples/server/internal/arena"
	"github.com/takt/takt/fleet"
)

// A match moves in two requests. The first, while it still runs, has the peer make a room for it. From then
// on its inputs are relayed there. The second carries the match, and its players are then redirected.

// offer is the peer's answer to the first request.
type offer struct {
	HTTP, Relay, Public netip.AddrPort
}

// parcel is a match on its way.
type parcel struct {
	Time  json.RawMessage
	Match *match
	Sent  map[int64]arena.World // what shots are judged by
}

// handOverWithin is the longest that a match stands still before it goes on where it was.
const handOverWithin = time.Second

// mover moves a server's matches to its peer.
type mover struct {
	*server
	peer   string // a URL, which may lead to any of several servers
	client *http.Client

	tally   sync.Mutex
	moved   int
	longest time.Duration // that one stood still
}

func newMover(s *server, peer string) *mover {
	return &mover{server: s, peer: peer, client: &http.Client{Timeout: handOverWithin, Transport: &http.Transport{MaxIdleConnsPerHost: 16}}}
}

// leave is for Drain, which calls it again after an error.
func (mv *mover) leave(ctx context.Context, loop *fleet.Loop) error {
	mv.mu.Lock()
	number, running := mv.numbers[loop]
	r := mv.rooms[number]
	if !running || r == nil || r.match == nil {
		mv.mu.Unlock()
		return nil
	}
	m := r.match
	mv.mu.Unlock()
	if empty, err := m.stopIfEmpty(ctx); empty || err != nil {
		return err
	}

	var to offer
	answer, err := mv.put(ctx, fmt.Sprintf("%s/rooms/%d", mv.peer, number), nil)
	if err == nil {
		err = json.Unmarshal(answer, &to)
	}
	if err == nil {
		err = mv.handOver(ctx, r, m, to)
	}
	if err != nil {
		mv.count.stayed.Inc()
		mv.client.CloseIdleConnections() // so that the next attempt may reach another server
	}
	return err
}

func (m *match) stopIfEmpty(ctx context.Context) (empty bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, handOverWithin)
	defer cancel()
	err = m.loop.Call(ctx, func() {
		if m.isEmpty() {
			m.loop.Stop()
		}
	})
	return m.loop.Err() != nil, err
}

func (mv *mover) handOver(ctx context.Context, r *room, m *match, to offer) error {
	mv.change(r, to.Relay, netip.AddrPort{})
	began := time.Now()
	state, err := m.loop.Suspend(ctx)
	if state == nil {
		mv.change(r, netip.AddrPort{}, netip.AddrPort{})
		return err
	}
	<-m.loop.Done()
	body, err := json.Marshal(m.pack(state))
	if err == nil {
		_, err = mv.put(ctx, fmt.Sprintf("http://%v/rooms/%d/match", to.HTTP, m.number), body)
	}
	if err != nil {
		// If only the answer was lost, the peer has a copy. No player is sent there, so that one ends by itself.
		mv.mu.Lock()
		defer mv.mu.Unlock()
		return errors.Join(err, mv.start(m.copyFor(mv.server), mv.fleet.Add, state))
	}

	mv.change(r, to.Relay, to.Public)
	for p := range m.seated {
		mv.redirect(p.Address, m.number, to.Public)
	}
	mv.count.left.Inc()
	mv.tally.Lock()
	defer mv.tally.Unlock()
	mv.moved, mv.longest = mv.moved+1, max(mv.longest, time.Since(began))
	return nil
}

func (mv *mover) change(r *room, relayTo, movedTo netip.AddrPort) {
	mv.mu.Lock()
	defer mv.mu.Unlock()
	r.relayTo, r.movedTo = relayTo, movedTo
}

func (m *match) pack(state json.RawMessage) parcel {
	p := parcel{Time: state, Match: m, Sent: map[int64]arena.World{}}
	for tick := m.NextTick - 1; tick > 0 && tick >= m.NextTick-int64(m.rewindTicks)-ticksPerSnapshot; tick-- {
		if world, _, _, ok := m.sent.AtTick(float64(tick)); ok && tick%ticksPerSnapshot == 0 {
			p.Sent[tick] = world
		}
	}
	return p
}

// copyFor returns the match again with no loop, since a packet's goroutine may still be using the old one.
func (m *match) copyFor(s *server) *match {
	again := s.newMatch(m.number)
	again.Players, again.NextTick, again.sent = m.Players, m.NextTick, m.sent
	again.Timers.CopyFrom(&m.Timers)
	return again
}

func (mv *mover) put(ctx context.Context, url string, body []byte) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPut, url, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	response, err := mv.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	answer, err := io.ReadAll(io.LimitReader(response.Body, 4096))
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the peer answered %s: %q", response.Status, bytes.TrimSpace(answer))
	}
	return answer, err
}
