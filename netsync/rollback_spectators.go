package netsync

import (
	"cmp"
	"slices"
	"time"

	"github.com/takt/takt"
)

// This file has "Watching" of the protocol, which is told in rollback_mesh.go: first the player's side, then the spectator's.

const (
	// A spectator may be up to spectatorReach ticks behind, and gets at most ticksPerFeed ticks in a packet.
	spectatorReach, ticksPerFeed = 4096, 64
	// A spectator gets its inputs from one player, its feeder. It picks another if the feeder is silent for feedSilence.
	feedSilence = 500 * time.Millisecond
)

// audience is a player's record of the final ticks, and of how far each spectator has got.
type audience[I any] struct {
	*session[I]
	spectators []spectator
	// inputs has every player's input for each tick, one after another. So this outbox is indexed by input, from 1, and
	// not by tick.
	inputs outbox[I]
}

type spectator struct {
	session  uint64
	admitted bool // it has taken this game's number
	feed     bool
	left     bool
	heard    time.Duration
	hasInput int64
}

func newAudience[I any](s *session[I], spectators int) audience[I] {
	return audience[I]{session: s, spectators: make([]spectator, spectators)}
}

func (a *audience[I]) begin() {
	if len(a.spectators) > 0 {
		a.inputs, a.sums.most = outboxAfter[I](0, spectatorReach*len(a.tracks)), spectatorReach
	}
}

func (a *audience[I]) record(inputs []I) {
	if len(a.spectators) == 0 {
		return
	}
	a.inputs.values = slices.Grow(a.inputs.values, len(inputs)) // in proportion, as put's own steps are too small for so many
	for _, input := range inputs {
		a.inputs.put(input)
	}
}

// receive takes a spectator's packet. Each spectator's number belongs to the first session that joins with it. A later
// session with that number, or any new session after the game's end, is waiting for the next game and is ignored.
func (a *audience[I]) receive(from int, p *Packet[I]) {
	s := &a.spectators[from-len(a.tracks)]
	if p.Joined && p.Game != a.game || p.Session != s.session && (s.admitted || a.ended != nil) {
		return
	}
	if p.Session != s.session {
		*s = spectator{session: p.Session, hasInput: a.start}
	}
	s.admitted, s.left, s.feed, s.heard = s.admitted || p.Joined, s.left || p.Leaving, p.Feed, a.awake
	s.hasInput = max(s.hasInput, min(p.LastInput, a.final))
}

func (a *audience[I]) fill(to int, p *Packet[I], released func() int64) bool {
	s := &a.spectators[to-len(a.tracks)]
	p.Heard, p.Ping, p.LastInput = s.session, false, a.tracks[a.self].inputs.last()
	if s.feed {
		players, last := int64(len(a.tracks)), min(released(), s.hasInput+ticksPerFeed)
		first, inputs := a.inputs.between((s.hasInput-a.start)*players, max(last-a.start, 0)*players)
		p.FirstInput, p.Inputs = a.start+1+(first-1)/players, inputs
		p.FirstSum, p.Sums = a.sums.between(s.hasInput, last)
	}
	return s.session != 0 && a.awake-s.heard < a.timeout
}

// watcher is a spectator's role.
type watcher[I any] struct {
	*session[I]
	sources []source // by player
	feeder  int
	theirs  outbox[uint64] // sums, not yet compared
}

type source struct {
	heard     time.Duration
	nextInput int64 // the tick of its next, or 0 if it has not been heard
	gone      bool
}

func newWatcher[I any](s *session[I]) *watcher[I] {
	return &watcher[I]{session: s, sources: make([]source, len(s.tracks))}
}

func (w *watcher[I]) begin() { w.theirs = outboxAfter[uint64](w.start, keptTicks) }

func (w *watcher[I]) receive(from int, p *Packet[I], _ time.Duration) error {
	if from >= len(w.sources) || p.Heard != w.id || w.hasEnded() {
		return nil
	}
	if w.joined && p.Game != w.game || !w.joined && p.Leaving { // from another game
		return nil
	}
	if err := w.checkSetup(from, p); err != nil {
		return err
	}
	s := &w.sources[from]
	s.heard, s.nextInput, s.gone = w.awake, max(s.nextInput, p.LastInput+1), s.gone || p.Leaving
	if !p.Joined {
		return nil
	}
	if !w.joined {
		w.joined, w.game, w.feeder = true, p.Game, from
	}
	w.receiveDesync(p)
	if p.FirstInput > w.confirmed+1 {
		w.end(disconnected("this spectator is over %d ticks behind the players", spectatorReach))
		return nil
	}
	w.addInputs(p)
	return nil
}

func (w *watcher[I]) addInputs(p *Packet[I]) {
	players := int64(len(w.tracks))
	last := min(p.FirstInput+int64(len(p.Inputs))/players-1, w.reach())
	for w.closeTracks(p.Departures); w.confirmed < last; w.closeTracks(p.Departures) {
		w.confirmed++
		for player := range w.tracks {
			if track := &w.tracks[player]; !track.closed {
				track.inputs.put(p.Inputs[(w.confirmed-p.FirstInput)*players+int64(player)])
			}
		}
	}
	w.theirs.extend(p.FirstSum, p.Sums, w.confirmed)
}

// closeTracks closes the inputs of the leavers whose last has come.
func (w *watcher[I]) closeTracks(departures []Departure[I]) {
	for _, d := range departures {
		w.sources[d.Player].gone = true
		if d.Last == w.confirmed {
			w.tracks[d.Player].closed = true
		}
	}
}

func (w *watcher[I]) update() {
	if !w.joined {
		player, _ := w.slowest()
		w.checkJoin(player)
		return
	}
	if feeder := w.sources[w.feeder]; !feeder.gone && w.awake-feeder.heard < min(feedSilence, w.timeout) {
		return
	}
	for player, s := range w.sources {
		if feeder := w.sources[w.feeder]; !s.gone && (feeder.gone || s.heard > feeder.heard) {
			w.feeder = player
		}
	}
	switch feeder := w.sources[w.feeder]; {
	case w.final < w.confirmed: // there is more to show
	case feeder.gone:
		w.end(disconnected("every player has left"))
	case w.awake-feeder.heard >= w.timeout:
		w.end(disconnected("no player has been heard for %v", w.timeout))
	}
}

func (w *watcher[I]) finish([]I) {}

// slowest returns the player who holds the game up. That is seldom the feeder, who only passes inputs on. It is the
// player who has been silent longest, or if all are heard, the player whose own inputs end first.
func (w *watcher[I]) slowest() (player int, heard time.Duration) {
	player = w.feeder
	lately := w.awake - feedSilence
	for other, s := range w.sources {
		worst := w.sources[player]
		order := cmp.Or(cmp.Compare(min(s.heard, lately), min(worst.heard, lately)), cmp.Compare(s.nextInput, worst.nextInput))
		if !s.gone && (worst.gone || order < 0) {
			player = other
		}
	}
	return player, w.sources[player].heard
}

func (w *watcher[I]) fill(to int, p *Packet[I], _ *takt.Frame) bool {
	p.LastInput, p.Feed = w.confirmed, w.joined && to == w.feeder && w.ended == nil
	return to < len(w.sources) && !w.sources[to].gone
}

// playback steers a spectator to its place behind the inputs that have come.
type playback struct {
	steerer steerer
	// ahead is smoothed, in seconds. Inputs come unevenly, and the picture's speed must not follow each packet.
	ahead float64
}

// Steering by 5% would take 20 s to make up each second of a late start. So a spectator that is over catchUpBeyond
// seconds behind its target plays at up to fastestCatchUp times the speed.
const catchUpBeyond, fastestCatchUp = 0.25, 4

func (p *playback) scale(f *takt.Frame, ahead float64) float64 {
	p.ahead += (within(ahead, catchUpBeyond) - p.ahead) * min(f.Delta.Seconds()/settle, 1)
	catchUp := max(-ahead-catchUpBeyond, 0) / settle
	return min(p.steerer.scale(f, p.ahead, 2*peerSettle)+catchUp, fastestCatchUp)
}
