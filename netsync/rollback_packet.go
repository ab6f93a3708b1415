package netsync

import (
	"errors"
	"fmt"
	"slices"
	"time"
)

// Packet is the one kind of message that a [Rollback] sends to another. A game need not read the fields. Send all of
// them, in any encoding, such as encoding/json. The slices are shared with later packets, so do not change them.
type Packet[I any] struct {
	// Session is a random number that identifies the sender's Rollback. Game identifies the game, and is made from all
	// the players' sessions. Heard echoes the latest Game that the sender had from the receiver. If the receiver is a
	// spectator, or has another number of Players, Heard echoes the receiver's Session instead.
	Session, Game, Heard uint64
	// Joined is set once the sender's Game is fixed.
	Joined bool
	// Players is the sender's RollbackConfig.Players.
	Players int
	// Start is the tick before the sender's first, and Interval the length of its ticks then.
	Start    int64
	Interval time.Duration

	// Inputs and Sums are those that the receiver has not acknowledged, for the ticks from
	// FirstInput and FirstSum. To a spectator, each tick has an input of every player.
	Inputs               []I
	Sums                 []uint64
	FirstInput, FirstSum int64
	// LastInput and LastSum acknowledge the receiver's inputs and checksums up to those ticks. In a packet to a
	// spectator, LastInput is the tick of the sender's own last input.
	LastInput, LastSum int64
	// Final is the sender's last tick that can no longer change.
	Final int64
	// Feed is set by a spectator that wants its inputs from the receiver.
	Feed bool

	// Departures lists the players whom the sender counts as gone, until the receiver has
	// agreed on them all. Agreed is how many the sender has agreed on.
	Departures []Departure[I]
	Agreed     int
	// Over is set once the sender knows that all the players have the same result.
	Over bool
	// Leaving is set once the sender's game has ended with no result. Failed is set too, unless the sender called Leave.
	Leaving, Failed bool
	// If a desync ended the game, DesyncTick is not 0, and the two players differ from there.
	DesyncTick    int64
	DesyncPlayers [2]int

	// Sent is on the sender's clock. Ping asks for an answer.
	Sent time.Duration
	Ping bool
	// Pong is set if Reading answers the ping that was sent at Pinged.
	Pong    bool
	Pinged  time.Duration
	Reading Reading
}

// Departure is what the sender of a [Packet] knows of a player who has gone.
type Departure[I any] struct {
	Player int
	// Announced is set if the player chose to leave, and said so.
	Announced bool
	// Last is the tick up to which the sender has the player's inputs.
	Last int64
	// Inputs end at Last, and are those that some peer lacks.
	Inputs []I
}

// namesAsGone reports whether the sender counts a player as gone.
func (p *Packet[I]) namesAsGone(player int) bool {
	return slices.ContainsFunc(p.Departures, func(d Departure[I]) bool { return d.Player == player })
}

// check refuses a packet that no peer could have made. It goes by the packet's own
// Players, since the last game on this socket may have had more.
func (p *Packet[I]) check(from int) error {
	players, mostInputs := p.Players, max(keptTicks, ticksPerFeed*p.Players)
	isTick := func(tick int64) bool { return tick >= 0 && tick <= maxTick }
	switch {
	case p.Session == 0:
		return errors.New("netsync: the packet's Session is 0; want every field of a Packet sent")
	case players < 2 || players > maxPeers:
		return fmt.Errorf("netsync: the packet's Players is %d; want from 2 to %d", players, maxPeers)
	case len(p.Inputs) > mostInputs || len(p.Sums) > keptTicks:
		return fmt.Errorf("netsync: the packet has %d inputs and %d sums; want at most %d and %d", len(p.Inputs), len(p.Sums), mostInputs, keptTicks)
	case !isTick(p.FirstInput) || !isTick(p.FirstSum):
		return fmt.Errorf("netsync: the packet's FirstInput is %d and its FirstSum %d; want from 0 to 2^62", p.FirstInput, p.FirstSum)
	case len(p.Departures) >= players:
		return fmt.Errorf("netsync: the packet has %d departures; want at most %d", len(p.Departures), players-1)
	}
	for _, d := range p.Departures {
		if d.Player < 0 || d.Player >= players || d.Player == from || !isTick(d.Last) {
			return fmt.Errorf("netsync: player %d says that player %d left after tick %d; want another of the %d, and a tick from 0 to 2^62", from, d.Player, d.Last, players)
		}
	}
	return nil
}
