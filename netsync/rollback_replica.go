package netsync

import "github.com/takt/takt"

// replica is one peer's copy of the game. It runs ticks on the inputs that have come, and guesses the
// rest. It belongs to the goroutine that runs the frames, and calls the user's code with no lock held.
type replica[S any, I comparable] struct {
	cfg      *RollbackConfig[S, I]
	rule     guessRule[I]
	timeline timeline[S, turn[I]]
	tracks   []track[I] // a copy of the session's, from the start of the frame
	guesses  []I        // by player, for the ticks beyond the track
}

// turn is what the players do in one tick.
type turn[I any] struct {
	inputs  []I
	leavers int // how many players had their last input in the tick before
}

func newReplica[S any, I comparable](cfg *RollbackConfig[S, I]) (*replica[S, I], error) {
	rule, err := guessRuleFor[I]()
	if err != nil {
		return nil, err
	}
	r := &replica[S, I]{cfg: cfg, rule: rule, tracks: make([]track[I], cfg.Players), guesses: make([]I, cfg.Players)}
	if r.timeline, err = newTimeline(cfg.Predict+2, r.step, cfg.Copy); err != nil {
		return nil, err
	}
	for i := range r.timeline.played {
		r.timeline.played[i].input.inputs = make([]I, cfg.Players)
		r.timeline.copyState(&r.timeline.played[i].after, &cfg.Start)
	}
	return r, nil
}

func (r *replica[S, I]) step(state *S, tick takt.Tick, t turn[I]) {
	if r.cfg.isOver(state) {
		return
	}
	if t.leavers > 0 && r.cfg.Left != nil {
		for player := range r.tracks {
			if r.tracks[player].leavesAt(tick.Index) {
				r.cfg.Left(state, tick, player)
			}
		}
	}
	r.cfg.Step(state, tick, t.inputs)
}

func (t *track[I]) leavesAt(tick int64) bool { return t.closed && t.inputs.next() == tick }

// guess returns the stand-in for any input after those that have come.
func (r *replica[S, I]) guess(inputs *outbox[I]) I {
	return r.rule.after(inputs.at(inputs.last()-1), inputs.at(inputs.last()))
}

// gapFiller returns the input for the gap that a longer delay leaves before next. If the input is the same on both sides
// of the gap, it counts as held. Otherwise the default guess could release a new key, and one press would become two.
func (r *replica[S, I]) gapFiller(inputs *outbox[I], next I) I {
	if next == inputs.at(inputs.last()) {
		return r.rule.after(next, next)
	}
	return r.guess(inputs)
}

// correct runs the game again from the first wrong guess after the final tick, and returns how many ticks that was.
func (r *replica[S, I]) correct(final int64) int {
	for player := range r.tracks {
		r.guesses[player] = r.guess(&r.tracks[player].inputs)
	}
	t := &r.timeline
	right := t.newest
	for index := t.newest; index > final; index-- {
		if r.setTurn(index) {
			right = index - 1
		}
	}
	t.playAfter(right)
	return int(t.newest - right)
}

// play runs a new tick. In each frame, correct comes first.
func (r *replica[S, I]) play(tick takt.Tick) {
	r.setTurn(tick.Index)
	r.timeline.play(tick)
}

// setTurn sets a tick's inputs, and reports whether anything has changed.
func (r *replica[S, I]) setTurn(index int64) (changed bool) {
	turn, leavers := &r.timeline.at(index).input, 0
	for player := range r.tracks {
		track := &r.tracks[player]
		input := track.inputs.at(index)
		if index > track.inputs.last() && !track.closed {
			input = r.guesses[player]
		}
		if track.leavesAt(index) {
			leavers++
		}
		changed = changed || input != turn.inputs[player]
		turn.inputs[player] = input
	}
	changed = changed || leavers != turn.leavers
	turn.leavers = leavers
	return changed
}
