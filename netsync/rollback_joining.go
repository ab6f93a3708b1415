package netsync

// This file has "Joining" of the protocol, which is told in rollback_mesh.go.

// gameNumberTerm is one player's term in the sum that is a game's number.
func gameNumberTerm(player int, session uint64) uint64 { return session * uint64(2*player+1) }

// meet takes a packet that comes before this peer has joined.
func (m *mesh[I]) meet(from int, p *Packet[I]) {
	s := &m.members[from]
	if !p.Leaving {
		m.game += gameNumberTerm(from, p.Session) - gameNumberTerm(from, s.session)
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

// meetOtherSize takes a packet with another number of players. The packet may be left over from the last game, so it is
// an error only if it echoes this peer's session. Peers who differ in Players never agree on a game number, which is why
// they echo sessions.
func (m *mesh[I]) meetOtherSize(from int, p *Packet[I]) error {
	s := &m.members[from]
	if s.game = p.Session; p.Joined {
		s.game = p.Game // so that the last game learns that this peer has moved on
	}
	if p.Heard != m.id {
		return nil
	}
	return m.checkSetup(from, p)
}

// missing returns the player to blame for the game not having started. While one player is absent, no player sends the
// right game number. So the choice is a player who is in another game, or else the one who has been silent longest.
func (m *mesh[I]) missing() (player int, found bool) {
	for other, s := range m.playing {
		switch {
		case s.game == m.game:
		case s.joined:
			return other, true
		case !found || s.heard < m.members[player].heard:
			player, found = other, true
		}
	}
	return player, found
}
