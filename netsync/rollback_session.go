package netsync

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/takt/takt"
)

const (
	// peerReach covers the ticks by which a peer's inputs may be ahead of or behind this game.
	peerReach = 4*maxDelay + 32
	keptTicks = 2 * peerReach
)

// role is a player's or a spectator's side of the protocol. A Rollback calls
// it under its lock, so a role never runs the user's code.
type role[I any] interface {
	// begin is called in the first frame, once the session has its start.
	begin()
	receive(from int, p *Packet[I], arrived time.Duration) error
	// update does what is due at the start of a frame.
	update()
	// finish takes the inputs of a tick that has become final.
	finish(inputs []I)
	// compareSums ends the session at the first tick at which a peer differs, or at an agreed last tick.
	compareSums()
	// allTold reports whether no other peer needs to hear more of this one's ending.
	allTold() bool
	// slowest returns the player whom the game would wait for first, and when that player was heard.
	slowest() (player int, heard time.Duration)
	// fill completes a packet, and reports whether to send it.
	fill(to int, p *Packet[I], f *takt.Frame) bool
}

// session is what a peer knows of its game, in either role.
type session[I any] struct {
	self     int
	id, game uint64 // Packet.Session and Packet.Game
	joined   bool

	over    bool          // the final tick is the game's last
	ended   error         // errAgreed, ErrLeft or a failure
	endedAt time.Duration // on the clock for silences

	start    int64         // the tick before the first
	interval time.Duration // of the first

	tracks    []track[I] // by player
	confirmed int64      // the tick up to which no other player's input is missing
	final     int64
	sums      outbox[uint64] // of the final ticks; empty with no Checksum

	// awake is the clock on which other peers' silences are measured. It leaves out this peer's own stalls, since this
	// peer could hear nobody during those.
	awake, timeout time.Duration
	stamp          time.Duration // of the latest frame
}

// track is one player's inputs. They are only appended to, so a copy can be read without the lock.
type track[I any] struct {
	inputs outbox[I]
	// closed is set once the peers agree that these inputs are all.
	closed bool
}

func newSession[I any](self, players int, timeout time.Duration) *session[I] {
	// The id is random because nothing else tells a restarted process from the one before it. Ids are only compared for
	// equality, so a seeded simulation goes the same way whichever ids are drawn.
	return &session[I]{self: self, id: rand.Uint64() | 1, timeout: timeout, tracks: make([]track[I], players)}
}

func (s *session[I]) begin(start int64, interval, stamp time.Duration) {
	s.start, s.interval, s.stamp, s.confirmed, s.final = start, interval, stamp, start, start
	s.sums = outboxAfter[uint64](start, keptTicks)
	for player := range s.tracks {
		s.tracks[player].inputs = outboxAfter[I](start, keptTicks)
	}
}

// awakeIn returns how far a frame moves the awake clock. A very long frame is a stall, and counts only in part.
func (s *session[I]) awakeIn(delta time.Duration) time.Duration {
	return min(delta, s.timeout/4, time.Second)
}

// end keeps the first reason.
func (s *session[I]) end(reason error) {
	if s.ended == nil {
		s.ended, s.endedAt = reason, s.awake
	}
}

// reach is the furthest tick for which to take a peer's input or sum.
func (s *session[I]) reach() int64 { return s.final + peerReach }

// checkJoin ends a session that has waited too long for a player.
func (s *session[I]) checkJoin(missing int) {
	if patience := max(s.timeout, joinTimeout); s.awake >= patience {
		s.end(disconnected("player %d has not joined this game of %d players in %v", missing, len(s.tracks), patience))
	}
}

// checkSetup ends the session if a peer who means to be in this game counts its players or ticks differently.
func (s *session[I]) checkSetup(from int, p *Packet[I]) error {
	switch {
	case p.Players != len(s.tracks):
		s.end(fmt.Errorf("netsync: Players is %d for player %d, and %d for this one; want the same", p.Players, from, len(s.tracks)))
	case p.Start != s.start || p.Interval != s.interval:
		s.end(fmt.Errorf("netsync: player %d starts after tick %d with ticks of %v, and this one after %d with %v; want the same SavedTick and TickRate",
			from, p.Start, p.Interval, s.start, s.interval))
	default:
		return nil
	}
	return s.ended
}

// checkArrival ends the session if a packet's time is on another clock than the frames', which would spoil every ping.
func (s *session[I]) checkArrival(arrived time.Duration) error {
	const beyondAnyStall = 365 * 24 * time.Hour
	if (arrived - s.stamp).Abs() < beyondAnyStall {
		return nil
	}
	err := fmt.Errorf("netsync: a packet arrived at %v, and the latest frame was at %v; want the frames' clock, such as Loop.Now", arrived, s.stamp)
	s.end(err)
	return err
}

// receiveDesync ends the session if a desync has ended the sender's.
func (s *session[I]) receiveDesync(p *Packet[I]) {
	if p.DesyncTick == 0 {
		return
	}
	player, other := p.DesyncPlayers[0], p.DesyncPlayers[1]
	if player == s.self {
		player, other = other, player
	}
	s.end(&DesyncError{Player: player, Other: other, Tick: p.DesyncTick, secondHand: other != s.self})
}

// compare checks and discards those of a player's sums whose ticks are final here.
func (s *session[I]) compare(player int, theirs *outbox[uint64]) {
	last := min(s.sums.last(), theirs.last())
	for tick := max(s.sums.first, theirs.first); tick <= last; tick++ {
		if theirs.at(tick) != s.sums.at(tick) {
			s.end(&DesyncError{Player: player, Other: s.self, Tick: tick})
			return
		}
	}
	theirs.acknowledge(last)
}

// header returns the part of a packet that is the same for every receiver.
func (s *session[I]) header() Packet[I] {
	p := Packet[I]{
		Session: s.id, Game: s.game, Joined: s.joined, Players: len(s.tracks), Start: s.start, Interval: s.interval,
		Final: s.final, Over: s.hasResult(), Leaving: s.ended != nil && !s.hasResult(), Failed: s.failed(), Sent: s.stamp,
	}
	if desync, ok := errors.AsType[*DesyncError](s.ended); ok {
		p.DesyncTick, p.DesyncPlayers = desync.Tick, [2]int{desync.Player, desync.Other}
	}
	return p
}

// A session reads each outbox for many peers, each from its own acknowledgement, and fills some from packets.

func outboxAfter[T any](tick int64, most int) outbox[T] {
	return outbox[T]{first: tick + 1, most: most}
}

func (o *outbox[T]) last() int64 { return o.next() - 1 }

// at returns the zero value for a tick that is not held.
func (o *outbox[T]) at(tick int64) (value T) {
	if tick < o.first || tick > o.last() {
		return value
	}
	return o.values[tick-o.first]
}

// between returns what is held after one tick and up to another, with the tick of the first value.
func (o *outbox[T]) between(after, last int64) (first int64, values []T) {
	first = min(max(after, o.first-1), o.last()) + 1
	end := max(min(last, o.last())+1, first)
	return first, slices.Clip(o.values[first-o.first : end-o.first])
}

// extend appends the values that the outbox lacks, up to the tick limit. The values start at the tick first. If they
// would leave a gap, none is taken.
func (o *outbox[T]) extend(first int64, values []T, limit int64) {
	for first <= o.next() && o.next() < first+int64(len(values)) && o.next() <= limit {
		o.put(values[o.next()-first])
	}
}
