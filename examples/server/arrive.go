package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"strconv"
	"time"
)

const (
	// A room is kept this long for a match that does not come.
	awaitedFor    = 5 * time.Second
	longestParcel = 1 << 20
)

// host takes in the matches that a peer moves here.
type host struct {
	*server
	port   uint16         // of the UDP socket
	public netip.AddrPort // where players reach it, if that is not at its own address
}

func (h host) mount(mux *http.ServeMux) {
	for pattern, handle := range map[string]func(http.ResponseWriter, *http.Request, uint32) error{
		"PUT /rooms/{number}": h.makeRoom, "PUT /rooms/{number}/match": h.takeMatch,
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			number, err := strconv.ParseUint(r.PathValue("number"), 10, 32)
			if err == nil {
				err = handle(w, r, uint32(number))
			}
			if err != nil {
				http.Error(w, err.Error(), http.StatusConflict)
			}
		})
	}
}

func (h host) makeRoom(w http.ResponseWriter, request *http.Request, number uint32) error {
	if !h.fleet.HasRoom(tickRate(), tickCost) {
		return errors.New("this server is full or draining")
	}
	if m := h.room(number).match; m != nil {
		if empty, err := m.stopIfEmpty(request.Context()); !empty {
			return errors.Join(fmt.Errorf("match %d has players here", number), err)
		}
		<-m.loop.Done()
	}
	if err := h.await(number); err != nil {
		return err
	}
	own := request.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr).AddrPort()
	relay := netip.AddrPortFrom(own.Addr().Unmap(), h.port)
	return json.NewEncoder(w).Encode(offer{HTTP: own, Relay: relay, Public: cmp.Or(h.public, relay)})
}

func (h host) await(number uint32) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if r := h.rooms[number]; r != nil && r.match != nil {
		return fmt.Errorf("match %d has just started here", number)
	}
	r := new(room)
	h.rooms[number] = r
	time.AfterFunc(awaitedFor, func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		if h.rooms[number] == r && r.match == nil {
			delete(h.rooms, number)
		}
	})
	return nil
}

func (h host) takeMatch(w http.ResponseWriter, request *http.Request, number uint32) error {
	m := h.newMatch(number)
	p := parcel{Match: m}
	if err := json.NewDecoder(http.MaxBytesReader(w, request.Body, longestParcel)).Decode(&p); err != nil {
		return err
	}
	if p.Time == nil {
		return errors.New("the match has no Time")
	}
	for seat, player := range m.Players {
		if player != nil && (player.Seat != seat || player.Inputs == nil) {
			return fmt.Errorf("the player in seat %d is damaged", seat)
		}
	}
	for tick, world := range p.Sent {
		m.sent.Put(tick, world)
	}

	h.mu.Lock()
	defer h.mu.Unlock()
	if r := h.rooms[number]; r == nil || r.match != nil {
		return fmt.Errorf("match %d is not awaited", number)
	}
	if err := h.start(m, h.fleet.Admit, p.Time); err != nil {
		return err
	}
	h.count.arrived.Inc()
	return nil
}
