package netsync

import (
	"slices"
	"time"

	"github.com/takt/takt"
)

// This file has "Watching" of the protocol, which is told in rollback_mesh.go: first the player's side, then the spectator's.

const (
	// A spectator may be so many ticks behind, and gets at most so many in a packet.
	spectatorReach, ticksPerFeed = 4096, 64
	// A spectator turns to another player when its own has been silent for so long.
	feedSilence = 500 * time.Millisecond
)

// audience is a player's record of the final ticks, and of how far each spectator has got.
type audience[I any] struct {
	*session[I]
	spectators []spectator
	// inputs has every player's input for each tick. Its "ticks" count those inputs, from 1.
	inputs   outbox[I]
	released int64 // the last tick that spectators may have
}

type spectator struct {
	session  uint64
	seated   bool // it has taken this game's number
	feed     bool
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

// receive keeps a place for its first spectator. A later session there is waiting for the next game.
func (a *audience[I]) receive(from int, p *Packet[I]) {
	s := &a.spectators[from-len(a.tracks)]
	if !a.joined || p.Joined && p.Game != a.game || s.seated && p.Session != s.session {
		return
	}
	if p.Session != s.session {
		*s = spectator{session: p.Session, hasInput: a.start}
	}
	s.seated, s.feed, s.heard = s.seated || p.Joined, p.Feed, a.awake
	s.hasInput = max(s.hasInput, min(p.LastInput, a.final))
}

func (a *audience[I]) fill(to int, p *Packet[I]) bool {
	s := &a.spectators[to-len(a.tracks)]
	p.Heard, p.Ping = s.session, false
	if s.feed {
		players, last := int64(len(a.tracks)), min(a.released, s.hasInput+ticksPerFeed)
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
	heard time.Duration
	gone  bool
}

func newWatcher[I any](s *session[I]) *watcher[I] {
	return &watcher[I]{session: s, sources: make([]source, len(s.tracks))}
}

func (w *watcher[I]) begin() { w.theirs = outboxAfter[uint64](w.start, keptTicks) }

func (w *watcher[I]) receive(from int, p *Packet[I], _ time.Duration) error {
	if from >= len(w.sources) || p.Heard != w.id {
		return nil
	}
	if !w.joined && !p.Leaving {
		w.joined, w.game, w.feeder = true, p.Game, from
	}
	if p.Game != w.game {
		return nil
	}
	if err := w.checkStart(from, p); err != nil {
		return err
	}
	w.heedDesync(p)
	w.sources[from].heard, w.sources[from].gone = w.awake, w.sources[from].gone || p.Leaving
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
		w.checkJoin(w.feeder)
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

func (w *watcher[I]) compareSums() { w.compare(w.feeder, &w.theirs) }

func (w *watcher[I]) slowest() (player int, heard time.Duration) {
	return w.feeder, w.sources[w.feeder].heard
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

// Steering alone would take 20 s for each second that a spectator has started late.
// So one that is over so many seconds behind its place plays faster, up to so many times.
const catchUpBeyond, fastestCatchUp = 0.25, 4

func (p *playback) scale(f *takt.Frame, ahead float64) float64 {
	p.ahead += (within(ahead, catchUpBeyond) - p.ahead) * min(f.Delta.Seconds()/settle, 1)
	catchUp := max(-ahead-catchUpBeyond, 0) / settle
	return min(p.steerer.scale(f, p.ahead, 2*peerSettle)+catchUp, fastestCatchUp)
}
