package netsync

import (
	"fmt"
	"time"

	"github.com/takt/takt"
)

// Packet is all that one [Rollback] tells another. Send every field, by any encoding.
type Packet[I any] struct {
	// Start is the tick before the sender's first, and Interval the length of its ticks then.
	Start    int64
	Interval time.Duration
	// Inputs and Sums are those that the receiver has not acknowledged, for the ticks from
	// FirstInput and FirstSum. They are shared with later packets, so do not change them.
	Inputs               []I
	Sums                 []uint64
	FirstInput, FirstSum int64
	// LastInput and LastSum acknowledge the receiver's, up to those ticks.
	LastInput, LastSum int64

	// Sent is on the sender's clock. Ping asks for an answer.
	Sent time.Duration
	Ping bool
	// Pong is set if Reading answers the ping that was sent at Pinged.
	Pong    bool
	Pinged  time.Duration
	Reading Reading
}

// exchange is what a Rollback has sent to one peer, and had from it.
type exchange[I any] struct {
	inputs outbox[I]
	sums   outbox[uint64]

	theirSums *Inputs[uint64]
	compared  int64

	heard    bool  // a packet of this game has come
	mismatch error // what was wrong with those before it

	owesPong         bool
	pinged, pingCame time.Duration
}

func newExchange[I any]() exchange[I] {
	return exchange[I]{
		inputs: outbox[I]{most: maxBatchSize}, sums: outbox[uint64]{most: maxBatchSize},
		theirSums: newInputs[uint64](peerReach),
	}
}

func (x *exchange[I]) begin(start int64) {
	x.inputs.restart(start + 1)
	x.sums.restart(start + 1)
	x.theirSums.startAfter(start)
	x.compared = start
}

// Receive takes another player's packet, and the time at which it arrived. Call it at once, so that a game
// which waits for it goes on. Packets may be lost, repeated or out of order. It returns an error,
// and changes nothing, if the packet cannot be from this game.
func (r *Rollback[S, I]) Receive(from int, p Packet[I], arrived time.Duration) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case from < 0 || from >= r.cfg.Players || from == r.cfg.Player:
		return fmt.Errorf("netsync: player %d has a packet from player %d; want another of the %d", r.cfg.Player, from, r.cfg.Players)
	case max(len(p.Inputs), len(p.Sums)) > maxBatchSize:
		return fmt.Errorf("netsync: the packet has %d inputs and %d sums; want at most %d of each", len(p.Inputs), len(p.Sums), maxBatchSize)
	case !r.started: // it will be sent again
		return nil
	}
	x := &r.others[from]
	if p.Start != r.start || p.Interval != r.interval {
		x.mismatch = fmt.Errorf("netsync: player %d starts after tick %d with ticks of %v, and this one after %d with %v; want the same SavedTick and TickRate",
			from, p.Start, p.Interval, r.start, r.interval)
		return x.mismatch
	}
	x.heard = true
	r.inputs[from].PutBatch(Batch[I]{First: p.FirstInput, Inputs: p.Inputs})
	x.theirSums.PutBatch(Batch[uint64]{First: p.FirstSum, Inputs: p.Sums})
	x.inputs.acknowledge(p.LastInput)
	x.sums.acknowledge(min(p.LastSum, x.sums.next()-1))
	r.raiseLimit()

	if p.Ping {
		x.owesPong, x.pinged, x.pingCame = true, p.Sent, arrived
	}
	if p.Pong {
		// The answer waited for the peer's next frame, which is no part of the trip.
		received := max(arrived-(p.Sent-p.Reading.Clock), p.Pinged)
		_ = r.peers.Add(from, Sample{Sent: p.Pinged, Received: received, Server: p.Reading}) // after a long stall it is out of range
	}
	return nil
}

func (r *Rollback[S, I]) addOwnInput(tick int64, input I) {
	r.inputs[r.cfg.Player].Put(tick, input)
	r.pacing.hasNews = true
	r.eachOther(func(x *exchange[I]) { x.inputs.put(input) })
}

func (r *Rollback[S, I]) addOwnSum(tick int64, sum uint64) {
	r.sums[tick%int64(len(r.sums))] = sum
	r.eachOther(func(x *exchange[I]) { x.sums.put(sum) })
}

func (r *Rollback[S, I]) eachOther(do func(*exchange[I])) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for player := range r.others {
		if player != r.cfg.Player {
			do(&r.others[player])
		}
	}
}

// send sends even in a frame with no tick, or one lost packet could leave every peer waiting.
func (r *Rollback[S, I]) send(f *takt.Frame, ping bool) {
	r.pacing.hasNews = r.pacing.hasNews || ping
	if !r.pacing.due(f.Stamp) {
		return
	}
	for player := range r.cfg.Players {
		if player != r.cfg.Player {
			r.cfg.Send(player, r.packetFor(player, f, ping))
		}
	}
}

func (r *Rollback[S, I]) packetFor(player int, f *takt.Frame, ping bool) Packet[I] {
	r.mu.Lock()
	defer r.mu.Unlock()
	x := &r.others[player]
	inputs, sums := x.inputs.batch(), x.sums.batch()
	p := Packet[I]{
		Start: r.start, Interval: r.interval, Inputs: inputs.Inputs, FirstInput: inputs.First, Sums: sums.Inputs, FirstSum: sums.First,
		LastInput: r.inputs[player].Confirmed(), LastSum: x.theirSums.Confirmed(), Sent: f.Stamp, Ping: ping,
	}
	if r.cfg.Checksum == nil { // it has no use for any
		p.LastSum = maxTick
	}
	if x.owesPong {
		p.Pong, p.Pinged, p.Reading = true, x.pinged, Read(*f, x.pingCame)
		x.owesPong = false
	}
	return p
}

// mismatch returns why the game cannot start, if a peer has sent only packets of another game.
func (r *Rollback[S, I]) mismatch() (err error) {
	r.eachOther(func(x *exchange[I]) {
		if !x.heard && x.mismatch != nil {
			err = x.mismatch
		}
	})
	return err
}

// compareSums returns a DesyncError for the first tick at which a peer differs.
func (r *Rollback[S, I]) compareSums() error {
	for player := 0; player < r.cfg.Players && r.cfg.Checksum != nil; player++ {
		x := &r.others[player]
		for last := min(r.final, x.theirSums.Confirmed()); x.compared < last; x.compared++ {
			tick := x.compared + 1
			if sum, _ := x.theirSums.Take(tick); sum != r.sums[tick%int64(len(r.sums))] {
				return &DesyncError{Player: player, Tick: tick}
			}
		}
	}
	return nil
}
