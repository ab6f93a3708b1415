package netsync

import (
	"fmt"
	"slices"
)

// This file has "Leaving" and "Partitions" of the protocol, which is told in rollback_mesh.go.

// absence is what a player knows of one who is out.
type absence struct {
	cause     string // of an unannounced absence, for errors; it follows "player 2"
	announced bool
	// reported has, by survivor, the last tick of the leaver's input that the survivor holds.
	reported []int64
	// owesNotice is set when the leaver has sent a packet, and so does not know that this peer counts it as out.
	owesNotice bool
}

const unreported = -1

func (a *absence) takeNotice() bool {
	owed := a.owesNotice
	a.owesNotice = false
	return owed
}

func (m *mesh[I]) disconnect(player int, cause string) *absence {
	s := &m.members[player]
	if s.absence == nil {
		s.absence = &absence{cause: cause, reported: slices.Repeat([]int64{unreported}, len(m.members)), owesNotice: true}
		m.out, m.departures = append(m.out, player), nil
		m.peers.forget(player)
	}
	return s.absence
}

// receiveDepartures takes the sender's list of players who have gone, and only then the sender's own leaving. The order
// matters in a partition. Otherwise a player could count towards one side's majority, and then leave without counting
// against the other side's.
func (m *mesh[I]) receiveDepartures(from int, p *Packet[I]) {
	m.members[from].agreed = max(m.members[from].agreed, p.Agreed)
	if p.namesAsGone(m.self) {
		m.end(disconnected("player %d has given this player up", from))
	}
	if m.ended != nil {
		return
	}
	for _, d := range p.Departures {
		if m.tracks[d.Player].closed {
			continue
		}
		a := m.disconnect(d.Player, "was given up by another player")
		a.announced, a.reported[from] = a.announced || d.Announced, max(a.reported[from], d.Last)
		m.addInputs(d.Player, d.Last+1-int64(len(d.Inputs)), d.Inputs)
		m.departures = nil
	}
	if p.Leaving {
		m.disconnect(from, "has been disconnected").announced = !p.Failed
	}
}

// timeOut disconnects the players who have been silent too long. If this peer's own link is down, everyone seems silent,
// and this peer must not get them disconnected one by one. So it acts only while it hears a majority. Otherwise it
// waits, and ends its own game once no majority is possible.
func (m *mesh[I]) timeOut() {
	lost, _ := m.unannounced()
	voters, heardLately, silent, example := 1+lost, 1, 0, 0
	for player, s := range m.playing {
		voters++
		switch silence := m.awake - s.heard; {
		case silence >= m.timeout:
			silent, example = silent+1, player
		case silence < m.timeout/2:
			heardLately++
		}
	}
	if silent == 0 {
		return
	}
	cause := fmt.Sprintf("has been silent for %v", m.timeout)
	if 2*heardLately <= voters {
		m.needMajority(voters-lost-silent, voters, example, cause)
		return
	}
	for player, s := range m.playing {
		if m.awake-s.heard >= m.timeout {
			m.disconnect(player, cause)
		}
	}
}

// unannounced counts the players who have gone without a word since the last agreement, and names the latest.
func (m *mesh[I]) unannounced() (count, latest int) {
	for _, player := range m.out[m.agreed:] {
		if !m.members[player].absence.announced {
			count, latest = count+1, player
		}
	}
	return count, latest
}

func (m *mesh[I]) needMajority(survivors, voters, leaver int, cause string) {
	if 2*survivors <= voters {
		m.end(disconnected("player %d %s, and %d of %d players are too few to go on", leaver, cause, survivors, voters))
	}
}

// agree closes the leavers' inputs, if the survivors are enough and all report the same.
func (m *mesh[I]) agree() {
	if m.agreed == len(m.out) {
		return
	}
	if lost, latest := m.unannounced(); lost > 0 {
		survivors := len(m.members) - len(m.out)
		m.needMajority(survivors, survivors+lost, latest, m.members[latest].absence.cause)
	}
	if _, found := m.yetToAgree(); found || m.ended != nil {
		return
	}
	for _, player := range m.out[m.agreed:] {
		m.tracks[player].closed = true
	}
	m.agreed, m.departures = len(m.out), nil
	m.confirm()
}

// yetToAgree returns a survivor who has yet to report the same last ticks as this peer has.
func (m *mesh[I]) yetToAgree() (player int, found bool) {
	for _, leaver := range m.out[m.agreed:] {
		for survivor := range m.playing {
			if m.members[leaver].absence.reported[survivor] != m.tracks[leaver].inputs.last() {
				return survivor, true
			}
		}
	}
	return 0, false
}

// listDepartures makes a new list after a change, since packets share the old one.
func (m *mesh[I]) listDepartures() []Departure[I] {
	if m.departures != nil {
		return m.departures
	}
	for _, leaver := range m.out {
		a, inputs := m.members[leaver].absence, &m.tracks[leaver].inputs
		least := inputs.last()
		for survivor := range m.playing {
			if reported := a.reported[survivor]; reported != unreported {
				least = min(least, reported)
			}
		}
		_, lacked := inputs.between(least, maxTick)
		m.departures = append(m.departures, Departure[I]{Player: leaver, Announced: a.announced, Last: inputs.last(), Inputs: lacked})
	}
	return m.departures
}
