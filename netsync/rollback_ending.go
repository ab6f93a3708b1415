package netsync

import (
	"errors"
	"fmt"
	"time"
)

// This file has "Ending" of the protocol, which is told in rollback_mesh.go.

// longestGoodbye limits the wait for the others to acknowledge a result or a Leave. It outlasts an outage of a second.
const longestGoodbye = 2 * time.Second

// errAgreed ends a session that has its result. No user sees it.
var errAgreed = errors.New("netsync: the result is agreed")

func (s *session[I]) hasEnded() bool { return s.ended != nil }

func (s *session[I]) hasResult() bool { return errors.Is(s.ended, errAgreed) }

func (s *session[I]) failed() bool {
	return s.hasEnded() && !s.hasResult() && !errors.Is(s.ended, ErrLeft)
}

// Result returns the last state of a game that is Over. It is nil until [Rollback.Advance] has agreed that state with
// the other players. Every peer that gets a result gets the same one, and may then stop calling Advance.
func (r *Rollback[S, I]) Result() *S { return r.result }

// Leave ends the game for this peer, and tells the others, who then go on without waiting for Timeout. Packets
// may be lost, so keep calling Advance: it returns [ErrLeft] once all have answered, or after 2 s.
// After the game has ended, Leave does nothing.
func (r *Rollback[S, I]) Leave() {
	r.mu.Lock()
	playing := r.session.ended == nil
	r.session.end(ErrLeft)
	r.mu.Unlock()
	if playing && r.started {
		r.sayFarewell()
	}
}

// outcome returns the reason why the game ended. It returns nil while the game goes on, and while other peers still need
// packets from this one. It needs mu.
func (r *Rollback[S, I]) outcome() error {
	if s := r.session; s.ended != nil && (s.failed() || r.role.allTold() || s.awake-s.endedAt >= longestGoodbye) {
		return s.ended
	}
	return nil
}

// conclude takes the outcome, and returns the error for Advance.
func (r *Rollback[S, I]) conclude(outcome error) error {
	if !r.concluded {
		r.concluded = true
		r.sayFarewell()
	}
	if errors.Is(outcome, errAgreed) {
		_, r.result = r.States()
		return nil
	}
	return outcome
}

// sayFarewell stops steering and sends the last packet three times, since the program may make no more frames.
func (r *Rollback[S, I]) sayFarewell() {
	_ = steer(r.game, 1) // going back to 1 needs no room
	for range 3 {
		r.sendToAll(false)
	}
}

func (m *mesh[I]) compareSums() {
	for player, s := range m.playing {
		m.compare(player, &s.sums)
	}
	if _, found := m.unmatched(); m.over && !found {
		m.end(errAgreed)
	}
}

func (m *mesh[I]) receiveEnding(from int, p *Packet[I]) {
	switch {
	case !m.over:
	case p.Over:
		m.end(errAgreed)
	case p.LastSum == maxTick:
		m.end(fmt.Errorf("netsync: player %d has no Checksum, so no result can be agreed; want Over and Checksum on every peer", from))
	}
}

// unmatched returns a player who counts towards the result, and whose checksums have not been compared up to the final tick.
func (m *mesh[I]) unmatched() (player int, found bool) {
	for other := range m.members {
		s := &m.members[other]
		if other != m.self && !m.tracks[other].closed && s.sums.first <= m.final && (!found || s.heard < m.members[player].heard) {
			player, found = other, true
		}
	}
	return player, found
}

// released returns the last tick that a spectator may have. The tick must be final on every player, so that it stands
// whichever players go on.
func (m *mesh[I]) released() int64 {
	final := m.final
	if m.hasResult() {
		return final
	}
	if m.over {
		final--
	}
	for player := range m.members {
		if player != m.self && !m.tracks[player].closed {
			final = min(final, m.members[player].final)
		}
	}
	return final
}

// needsNoMore reports whether a packet shows that its sender has ended this game, or counts this peer as gone.
func (m *mesh[I]) needsNoMore(sender *member, p *Packet[I]) bool {
	if !m.joined || p.Session != sender.session {
		return m.joined && p.Heard == m.game
	}
	return p.Game == m.game && (p.Over || p.Leaving || p.namesAsGone(m.self))
}

func (m *mesh[I]) allTold() bool {
	for _, s := range m.playing {
		if m.joined && !s.told {
			return false
		}
	}
	return !m.hasResult() || m.audience.hasAll()
}

// hasAll reports whether every spectator who is still there has the final tick.
func (a *audience[I]) hasAll() bool {
	for _, s := range a.spectators {
		if s.session != 0 && !s.left && s.hasInput < a.final && a.awake-s.heard < longestGoodbye {
			return false
		}
	}
	return true
}

// compareSums needs no word from the other players, since the feeder sends the last tick only once it is agreed.
func (w *watcher[I]) compareSums() {
	if w.compare(w.feeder, &w.theirs); w.over && w.theirs.first > w.final {
		w.end(errAgreed)
	}
}

// allTold is always true, since no player needs anything from a spectator.
func (w *watcher[I]) allTold() bool { return true }
