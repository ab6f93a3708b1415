package netsync

// The protocol among players. Packets may be lost, repeated or reordered, so each says all that its
// receiver is not known to have, and any one makes up for those that were lost.
//
// Joining. A socket outlives a game, so a packet may be from the last game or the next. Each Rollback draws
// a random session number, and a game's number is made from the sessions of all its players. Until it joins,
// a peer makes that number from the latest session that it has heard from each. It joins when all the others
// send the same number, or one who has joined does. From then on it takes only packets with that number,
// which no older packet can have, since the peer's own new session is part of it. A stranger who quotes
// the number must have started after the game did, so the player at that address has restarted.
//
// Playing. Each player sends its own inputs to every other, by the tick in which they take effect,
// so its input delay is its own affair. A tick is final once every player's input for it has come.
// Players send the checksums of final ticks too, and a difference ends the game for all.
//
// Leaving. A player is out once it says so, stays silent too long, restarts or is given up, or once
// another player says that it is out. That is never undone, and its packets are ignored from then on. The
// survivors may each hold a different amount of its input, and any may have made all of that final, so they
// settle on the most: each reports its last tick, and passes on what the others lack. A survivor
// closes the leaver's inputs when all the others report the same leavers and the same last ticks. None of
// them can then come by more, so all close at the same tick, even if more players leave meanwhile.
//
// Partitions. Silence looks the same from both sides of a broken network, and two sides that gave
// each other up would play two games under one name. So the survivors must outnumber those who have gone
// unannounced since the last agreement, or they stop with an error. At most one side can. A player who
// chooses to leave and says so has stopped, and counts for neither side.
//
// Ending. A player's last tick is the first final one whose state is Over. Its result is agreed once the checksums of
// every player whose inputs are not closed match up to there, or once another player says that it is. Each player
// has only one last tick, and by the above any two such sets of players overlap, so no two results differ. Somebody's
// last packet must go unanswered, so the result does not depend on what follows: a player goes on saying that it is
// agreed until every other has said so too, or a short limit passes. One who chooses to leave waits in the same way.
//
// Watching. A spectator takes the number of the first game that quotes its session, and has no part in
// the above. It tells every player how far it has got, and asks one of them for everyone's inputs. It
// gets only ticks that are final for all the players, so that it can turn to another if that one goes,
// and gets the last tick only once the result is agreed.

import (
	"fmt"
	"time"

	"github.com/takt/takt"
)

// mesh is a player's role.
type mesh[I any] struct {
	*session[I]
	peers    *Peers
	checks   bool   // this peer has a Checksum
	seats    []seat // by player; this one's has only its session
	lagging  int    // how many players' inputs end at the confirmed tick
	audience audience[I]

	out        []int          // the players who have gone, in the order in which that was learnt
	agreed     int            // how many of those have their inputs closed
	departures []Departure[I] // out, as packets have it; nil if it must be made again
}

// seat is what a player knows of another.
type seat struct {
	// These three follow its latest packet until this peer joins, and then stay.
	session, game uint64
	joined        bool

	heard time.Duration // on the session's clock for silences

	hasInput, hasSum int64 // the last of ours that it has acknowledged
	final            int64
	agreed           int
	sums             outbox[uint64] // not yet compared

	owesPong         bool
	pinged, pingCame time.Duration

	absence *absence // nil while it plays
	told    bool     // it needs to hear no more of this peer's ending
}

func newMesh[I any](s *session[I], peers *Peers, spectators int, checks bool) *mesh[I] {
	m := &mesh[I]{session: s, peers: peers, checks: checks, seats: make([]seat, len(s.tracks)), audience: newAudience(s, spectators)}
	m.seats[s.self].session, s.game = s.id, shareOfGame(s.self, s.id)
	return m
}

func (m *mesh[I]) begin() {
	for player := range m.seats {
		m.seats[player].sums = outboxAfter[uint64](m.start, keptTicks)
	}
	m.audience.begin()
	m.confirm()
}

// playing yields the other players who are not out.
func (m *mesh[I]) playing(yield func(int, *seat) bool) {
	for player := range m.seats {
		if s := &m.seats[player]; player != m.self && s.absence == nil && !yield(player, s) {
			return
		}
	}
}

func (m *mesh[I]) receive(from int, p *Packet[I], arrived time.Duration) error {
	if from >= len(m.seats) {
		m.audience.receive(from, p)
		return nil
	}
	s := &m.seats[from]
	switch {
	case m.joined || m.hasEnded():
	case p.Players == len(m.seats):
		m.meet(from, p)
	default:
		return m.meetMisfit(from, p)
	}
	s.told = s.told || m.needsNoMore(s, p)
	switch {
	case p.Session != s.session:
		if m.joined && !m.hasEnded() && p.Heard == m.game {
			m.putOut(from, "has started another game")
		}
		return nil
	case p.Game != m.game:
		return nil
	case s.absence != nil:
		s.absence.owesNotice = true
		return nil
	case m.hasEnded():
		return nil
	}
	if err := m.checkSetup(from, p); err != nil || !m.joined {
		return err
	}
	s.heard = m.awake
	s.hasInput = max(s.hasInput, min(p.LastInput, m.tracks[m.self].inputs.last()))
	s.hasSum, s.final = max(s.hasSum, p.LastSum), max(s.final, p.Final)
	s.sums.extend(p.FirstSum, p.Sums, m.reach())
	m.addInputs(from, p.FirstInput, p.Inputs)
	m.heedDesync(p)
	m.heedDepartures(from, p)
	m.heedPing(from, p, arrived)
	m.heedEnding(from, p)
	return nil
}

// addInputs looks at the other players only when the confirmed tick moves, so a frame's packets cost no more than one pass.
func (m *mesh[I]) addInputs(player int, first int64, inputs []I) {
	track := &m.tracks[player].inputs
	before := track.last()
	track.extend(first, inputs, m.reach())
	if before == m.confirmed && track.last() > before {
		if m.lagging--; m.lagging == 0 {
			m.confirm()
		}
	}
}

func (m *mesh[I]) confirm() {
	m.confirmed, m.lagging = maxTick, 0
	for player := range m.tracks {
		switch last := m.tracks[player].inputs.last(); {
		case player == m.self || m.tracks[player].closed:
		case last < m.confirmed:
			m.confirmed, m.lagging = last, 1
		case last == m.confirmed:
			m.lagging++
		}
	}
}

func (m *mesh[I]) heedPing(from int, p *Packet[I], arrived time.Duration) {
	s := &m.seats[from]
	if p.Ping {
		s.owesPong, s.pinged, s.pingCame = true, p.Sent, arrived
	}
	if p.Pong && s.absence == nil {
		// The answer waited for the peer's next frame, which is no part of the trip.
		received := max(arrived-(p.Sent-p.Reading.Clock), p.Pinged)
		_ = m.peers.Add(from, Sample{Sent: p.Pinged, Received: received, Server: p.Reading}) // after a long stall it is out of range
	}
}

func (m *mesh[I]) update() {
	if !m.joined {
		player, _ := m.missing()
		m.checkJoin(player)
		return
	}
	m.timeOut()
	m.agree()
}

func (m *mesh[I]) finish(inputs []I) { m.audience.record(inputs) }

func (m *mesh[I]) slowest() (player int, heard time.Duration) {
	player, found := m.dissenter()
	switch {
	case !m.joined:
		player, found = m.missing()
	case m.over && !found:
		player, found = m.unmatched()
	}
	if found {
		return player, m.seats[player].heard
	}
	player, heard, least := m.self, m.awake, int64(maxTick)
	for other, s := range m.playing {
		if last := m.tracks[other].inputs.last(); last < least {
			player, heard, least = other, s.heard, last
		}
	}
	return player, heard
}

func (m *mesh[I]) fill(to int, p *Packet[I], f *takt.Frame) bool {
	if to >= len(m.seats) {
		p.Departures = m.listDepartures()[:m.agreed]
		return m.audience.fill(to, p, m.released)
	}
	s := &m.seats[to]
	if s.agreed != len(m.out) || s.absence != nil {
		p.Departures = m.listDepartures()
	}
	if s.absence != nil {
		return s.absence.takeNotice()
	}
	p.Heard, p.Agreed = s.game, m.agreed
	p.FirstInput, p.Inputs = m.tracks[m.self].inputs.between(s.hasInput, maxTick)
	p.FirstSum, p.Sums = m.sums.between(max(s.hasSum, m.final-keptTicks), maxTick)
	p.LastInput, p.LastSum = m.tracks[to].inputs.last(), s.sums.last()
	if !m.checks {
		p.LastSum = maxTick
	}
	if s.owesPong {
		p.Pong, p.Pinged, p.Reading = true, s.pinged, Read(*f, s.pingCame)
		s.owesPong = false
	}
	return true
}

// giveUp is for the game's own decision.
func (m *mesh[I]) giveUp(player int) error {
	if player < 0 || player >= len(m.seats) || player == m.self {
		return fmt.Errorf("netsync: player %d cannot give up player %d; want another of the %d", m.self, player, len(m.seats))
	}
	if !m.joined {
		m.end(disconnected("player %d was given up before all had joined", player))
	}
	if m.ended == nil {
		m.putOut(player, "was given up")
	}
	return nil
}
