package main

import (
	"encoding/json"
	"errors"
	"log"
	"net"
	"slices"
	"sync/atomic"

	"github.com/takt/takt"
	"github.com/takt/takt/netsync"
)

// Peer is this player's end of the game.
type Peer struct {
	loop      *takt.Loop
	socket    net.PacketConn
	addresses []net.Addr // of all the players, by number
	player    int        // this player's number
	game      atomic.Pointer[netsync.Rollback[Race, Input]]

	readInput func(takt.Tick) Input
	draw      func(frame takt.Frame, previous, latest *Race)
}

func (p *Peer) send(to int, packet netsync.Packet[Input]) {
	data, err := json.Marshal(packet)
	if err == nil {
		_, err = p.socket.WriteTo(data, p.addresses[to])
	}
	if err != nil {
		log.Print(err) // the next packet makes up for this one
	}
}

// receive hands each packet to the game as it arrives, until the socket is closed.
func (p *Peer) receive() {
	buffer := make([]byte, 1<<16)
	for {
		size, sender, err := p.socket.ReadFrom(buffer)
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err == nil {
			err = p.deliver(sender, buffer[:size])
		}
		if err != nil {
			log.Print(err) // a bad packet is no worse than a lost one
		}
	}
}

func (p *Peer) deliver(sender net.Addr, data []byte) error {
	from := slices.IndexFunc(p.addresses, func(a net.Addr) bool { return a.String() == sender.String() })
	game := p.game.Load()
	if from < 0 || game == nil {
		return nil // the sender is not a player, or the game has not started
	}
	var packet netsync.Packet[Input]
	if err := json.Unmarshal(data, &packet); err != nil {
		return err
	}
	return game.Receive(from, packet, p.loop.Now())
}
