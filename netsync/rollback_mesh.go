package netsync

// The protocol among players. Packets may be lost, repeated or reordered. So each packet has everything that its
// receiver has not acknowledged, and any one packet makes up for those that were lost.
//
// Joining. A socket outlives a game, so a packet may belong to the last game or the next. To tell them apart, each
// Rollback draws a random session number, and the game's number is made from the sessions of all its players. Before
// it joins, a peer computes that number from the latest session that it has heard from each player. The peer joins
// when all the others send the same number, or when one player who has already joined does. From then on it takes only
// packets with that number. No older packet can have the number, since the peer's own new session is part of it.
// If an unknown session echoes the number, that session began after the game did, so its player has restarted.
//
// Playing. Each player sends its own inputs to every other player, labelled with the tick in which they take effect.
// So no player needs to know another's input delay. A tick is confirmed once every other player's input for it has
// arrived, and final once it has run with those inputs. Players also send the checksums of final ticks, and any
// difference ends the game for all.
//
// Leaving. A player is out once it calls Leave, stays silent too long, restarts or is given up, or once another
// player reports it as out. That is never undone, and the leaver's packets are ignored from then on. The survivors
// may each have received a different amount of the leaver's input, and any of them may have made all of its share
// final. So they settle on the longest: each reports the last tick that it holds, and passes on the inputs that the
// others lack. A survivor closes the leaver's inputs when all the other survivors report the same leavers and the
// same last ticks. No survivor can then receive more, so all close at the same tick, even if more players leave.
//
// Partitions. Silence looks the same from both sides of a broken network. If each side gave the other up, one game
// would have two results. So the survivors must outnumber the players who have gone unannounced since the last
// agreement, which at most one side can do. Otherwise they stop with an error. A player who has announced a Leave
// has stopped playing, and counts for neither side.
//
// Ending. A player's last tick is the first final tick whose state is Over. Its result is agreed once the checksums of
// all the players whose inputs are still open match up to that tick, or once another player says that it is agreed.
// Each player has only one last tick, and the rule on partitions makes any two such sets of players overlap, so no two
// results differ. Somebody's last packet must go unanswered, so the result cannot depend on an answer. A player
// repeats that the result is agreed until every other player has said so too, or until longestGoodbye has passed.
// A player who calls Leave waits in the same way.
//
// Watching. A spectator joins the first game that echoes its session, and takes no part in the agreements above. It
// tells every player how far it has got, and asks one player, its feeder, for everyone's inputs. It gets only ticks
// that are final for all the players, so that it can change feeders at any time. It gets the last tick only once the
// result is agreed.

import (
	"fmt"
	"time"

	"github.com/takt/takt"
)

// mesh is a player's side of the protocol.
type mesh[I any] struct {
	*session[I]
	peers    *Peers
	checks   bool     // this peer has a Checksum
	members  []member // by player; this one's has only its session
	lagging  int      // how many players' inputs end at the confirmed tick
	audience audience[I]

	out        []int          // the players who have gone, in the order in which that was learnt
	agreed     int            // how many of those have their inputs closed
	departures []Departure[I] // out, as packets have it; nil if it must be made again
}

// member is what this player knows of another player.
type member struct {
	// These three follow the member's latest packet until this peer joins the game. Then they are fixed.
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
	m := &mesh[I]{session: s, peers: peers, checks: checks, members: make([]member, len(s.tracks)), audience: newAudience(s, spectators)}
	m.members[s.self].session, s.game = s.id, gameNumberTerm(s.self, s.id)
	return m
}

func (m *mesh[I]) begin() {
	for player := range m.members {
		m.members[player].sums = outboxAfter[uint64](m.start, keptTicks)
	}
	m.audience.begin()
	m.confirm()
}

// playing yields the other players who are not out.
func (m *mesh[I]) playing(yield func(int, *member) bool) {
	for player := range m.members {
		if s := &m.members[player]; player != m.self && s.absence == nil && !yield(player, s) {
			return
		}
	}
}

func (m *mesh[I]) receive(from int, p *Packet[I], arrived time.Duration) error {
	if from >= len(m.members) {
		m.audience.receive(from, p)
		return nil
	}
	s := &m.members[from]
	switch {
	case m.joined || m.hasEnded():
	case p.Players == len(m.members):
		m.meet(from, p)
	default:
		return m.meetOtherSize(from, p)
	}
	s.told = s.told || m.needsNoMore(s, p)
	switch {
	case p.Session != s.session:
		if m.joined && !m.hasEnded() && p.Heard == m.game {
			m.disconnect(from, "has started another game")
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
	m.receiveDesync(p)
	m.receiveDepartures(from, p)
	m.receivePing(from, p, arrived)
	m.receiveEnding(from, p)
	return nil
}

// addInputs stores a player's inputs. Finding the confirmed tick means looking at every player, which would be quadratic
// if done for each packet. So lagging counts the players who hold that tick back, and the search waits until none does.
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

func (m *mesh[I]) receivePing(from int, p *Packet[I], arrived time.Duration) {
	s := &m.members[from]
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
	player, found := m.yetToAgree()
	switch {
	case !m.joined:
		player, found = m.missing()
	case m.over && !found:
		player, found = m.unmatched()
	}
	if found {
		return player, m.members[player].heard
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
	if to >= len(m.members) {
		p.Departures = m.listDepartures()[:m.agreed]
		return m.audience.fill(to, p, m.released)
	}
	s := &m.members[to]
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
	if player < 0 || player >= len(m.members) || player == m.self {
		return fmt.Errorf("netsync: player %d cannot give up player %d; want another of the %d", m.self, player, len(m.members))
	}
	if !m.joined {
		m.end(disconnected("player %d was given up before all had joined", player))
	}
	if m.ended == nil {
		m.disconnect(player, "was given up")
	}
	return nil
}
