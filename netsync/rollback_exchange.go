package netsync

import (
	"fmt"
	"time"
)

// Receive takes a packet from the peer whose number is from, and the time at which it arrived, such as [takt.Loop.Now].
// Call Receive at once, so that a game which is waiting for the packet can go on. Packets may be lost, repeated or out
// of order. Packets of another game are ignored.
//
// Receive returns an error if the packet is malformed, if the sender has other Players or another SavedTick or TickRate,
// or if arrived is not on the clock of the frames. In the last two cases, Advance returns the error too.
func (r *Rollback[S, I]) Receive(from int, p Packet[I], arrived time.Duration) error {
	if peers := r.cfg.Players + r.cfg.Spectators; from < 0 || from >= peers || from == r.cfg.Player {
		return fmt.Errorf("netsync: player %d has a packet from player %d; want another of the %d", r.cfg.Player, from, peers)
	}
	if err := p.check(from); err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.started || r.session.failed() {
		return nil
	}
	if err := r.session.checkArrival(arrived); err != nil {
		return err
	}
	r.packet = p
	err := r.role.receive(from, &r.packet, arrived)
	r.raiseLimit()
	return err
}

// send sends even in a frame with no tick, or one lost packet could leave every peer waiting.
func (r *Rollback[S, I]) send(ping bool) {
	if r.pacing.hasNews = r.pacing.hasNews || ping; r.pacing.due(r.frame.Stamp) {
		r.sendToAll(ping)
	}
}

func (r *Rollback[S, I]) sendToAll(ping bool) {
	for to := range r.cfg.Players + r.cfg.Spectators {
		if to == r.cfg.Player {
			continue
		}
		if packet, ok := r.packetFor(to, ping); ok {
			r.cfg.Send(to, packet)
		}
	}
}

func (r *Rollback[S, I]) packetFor(to int, ping bool) (Packet[I], bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	p := &r.packet
	*p = r.session.header()
	p.Ping = ping
	ok := r.role.fill(to, p, &r.frame)
	return *p, ok
}

// GiveUp stops waiting for a player, and puts that player out of the game on every peer, as Timeout would. If the
// survivors are too few, Advance returns [ErrDisconnected]. GiveUp returns an error if this peer is a spectator, or if
// player is not the number of another player.
func (r *Rollback[S, I]) GiveUp(player int) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	m, plays := r.role.(*mesh[I])
	if !plays {
		return fmt.Errorf("netsync: peer %d is a spectator; want a player to give up another", r.cfg.Player)
	}
	return m.giveUp(player)
}
