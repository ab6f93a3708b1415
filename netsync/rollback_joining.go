package netsync

// This file has "Joining" of the protocol, which is told in rollback_mesh.go.

// shareOfGame is one player's term in the sum that is a game's number.
func shareOfGame(player int, session uint64) uint64 { return session * uint64(2*player+1) }

// meet takes a packet that comes before this peer has joined.
func (m *mesh[I]) meet(from int, p *Packet[I]) {
	s := &m.seats[from]
	if !p.Leaving {
		m.game += shareOfGame(from, p.Session) - shareOfGame(from, s.session)
		s.session, s.game, s.joined, s.heard = p.Session, p.Game, p.Joined, m.awake
	}
	if p.Game != m.game {
		return
	}
	if _, missing := m.missing(); p.Joined || !missing {
		m.joined = true
		for _, other := range m.playing {
			other.heard = m.awake
		}
	}
}

// meetMisfit takes a packet with another count of players. That may be left over from the last game, so it is a
// mistake only if it quotes this peer's session. Two such peers quote sessions, since their games' numbers never settle.
func (m *mesh[I]) meetMisfit(from int, p *Packet[I]) error {
	s := &m.seats[from]
	if s.game = p.Session; p.Joined {
		s.game = p.Game // so that the last game learns that this peer has moved on
	}
	if p.Heard != m.id {
		return nil
	}
	return m.checkSetup(from, p)
}

// missing returns a player who does not yet send this game's number. One absent player keeps all the
// others from sending it, so the choice is one who is in another game, or else the one who has been silent longest.
func (m *mesh[I]) missing() (player int, found bool) {
	for other, s := range m.playing {
		switch {
		case s.game == m.game:
		case s.joined:
			return other, true
		case !found || s.heard < m.seats[player].heard:
			player, found = other, true
		}
	}
	return player, found
}
