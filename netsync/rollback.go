package netsync

import (
	"cmp"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/takt/takt"
)

// Limiter is what a [Rollback] steers and holds back: a [*takt.Loop] or a [*takt.Stepper].
type Limiter interface {
	Scaler
	SetTickLimit(last int64)
}

// RollbackConfig describes a [Rollback] of a state S under inputs I. Its functions are all
// called from [Rollback.Advance]. The first three are required.
type RollbackConfig[S any, I comparable] struct {
	// Step runs one tick, with an input for each player. It must give the same result on every peer.
	// It may run many times for one tick, so it must change nothing but the state, and not keep inputs.
	Step func(state *S, tick takt.Tick, inputs []I)
	// Input returns what this player does in a new tick. It takes effect Delay ticks later.
	Input func(tick takt.Tick) I
	// Send sends a packet to another player, for [Rollback.Receive]. The packet may be kept.
	Send func(to int, packet Packet[I])

	// Checksum sums up the state after a tick that can no longer change. It is called once
	// for each, in order. Peers compare the sums, and stop at the first that differs.
	Checksum func(state *S, tick takt.Tick) uint64
	// Copy is as in [PredictionConfig].
	Copy func(to, from *S)
	// Start is the state before the first tick. All peers need the same, and the same SavedTick.
	Start S

	// Players is how many there are, from 2 to 256. Player is this one, counting from 0.
	Players, Player int
	// Delay is the ticks from reading an input to running it. Predict is how many ticks may run on guessed
	// inputs: 0 is lockstep. Each is at most 120. Together they should cover the longest trip and a resend.
	Delay, Predict int
}

const (
	maxDelay = 120
	// peerReach covers the ticks by which a peer's inputs may be ahead of or behind this game.
	peerReach = 4*maxDelay + 32
)

func (cfg *RollbackConfig[S, I]) check() error {
	missing := cmp.Or(required("Step", cfg.Step != nil), required("Input", cfg.Input != nil), required("Send", cfg.Send != nil))
	switch {
	case missing != nil:
		return missing
	case cfg.Players < 2 || cfg.Players > maxPeers:
		return fmt.Errorf("netsync: Players is %d; want from 2 to %d", cfg.Players, maxPeers)
	case cfg.Player < 0 || cfg.Player >= cfg.Players:
		return fmt.Errorf("netsync: Player is %d; want from 0 to %d", cfg.Player, cfg.Players-1)
	case cfg.Delay < 0 || cfg.Delay > maxDelay:
		return fmt.Errorf("netsync: Delay is %d; want from 0 to %d ticks", cfg.Delay, maxDelay)
	case cfg.Predict < 0 || cfg.Predict > maxDelay:
		return fmt.Errorf("netsync: Predict is %d; want from 0 to %d ticks", cfg.Predict, maxDelay)
	case cfg.Delay+cfg.Predict == 0:
		return errors.New("netsync: Delay and Predict are both 0, so no tick could run; want enough ticks for the trip")
	}
	return nil
}

// RollbackStatus says where a [Rollback] stands in one frame.
type RollbackStatus struct {
	// Ahead is how many ticks it is beyond the mean of all the peers.
	Ahead float64
	// Final is the last tick that can no longer change.
	Final int64
	// Replayed is how many ticks this frame ran again.
	Replayed int
	// Slowest is the player whose inputs are furthest behind. While the frame is Limited, the game waits for that one.
	Slowest int
}

// DesyncError says that a peer's game has come out different.
type DesyncError struct {
	// Player is the peer, and Tick the first whose checksums differ.
	Player int
	Tick   int64
}

func (e *DesyncError) Error() string {
	return fmt.Sprintf("netsync: player %d's state differs from this one's after tick %d", e.Player, e.Tick)
}

// Rollback runs one game on peers with no server. It keeps them level, exchanges their inputs,
// guesses those that have not come, and runs ticks again after a wrong guess.
// Receive is safe from any goroutine if the game is a Loop; the rest belongs to the one that runs the frames.
type Rollback[S any, I comparable] struct {
	cfg   RollbackConfig[S, I]
	game  Limiter
	peers *Peers

	timeline timeline[S, []I]
	inputs   []*Inputs[I] // by player
	final    int64
	sums     []uint64 // of final states, by tick
	pacing   packetPacing

	mu       sync.Mutex
	started  bool
	start    int64         // the tick before the first
	interval time.Duration // of the first
	others   []exchange[I] // by player; this one's is unused
}

// NewRollback returns a Rollback, or an error that names what is wrong with cfg.
// It takes over the game's tick limit, so make it before the first frame.
func NewRollback[S any, I comparable](game Limiter, cfg RollbackConfig[S, I]) (*Rollback[S, I], error) {
	if err := cfg.check(); err != nil {
		return nil, err
	}
	if game == nil {
		return nil, errNilGame
	}
	timeline, err := newTimeline(cfg.Predict+2, cfg.Step, cfg.Copy)
	if err != nil {
		return nil, err
	}
	for i := range timeline.played {
		timeline.played[i].input = make([]I, cfg.Players)
		timeline.copyState(&timeline.played[i].after, &cfg.Start)
	}
	r := &Rollback[S, I]{cfg: cfg, game: game, peers: &Peers{game: game}, timeline: timeline, sums: make([]uint64, 2*peerReach)}
	for range cfg.Players {
		r.inputs, r.others = append(r.inputs, newInputs[I](peerReach)), append(r.others, newExchange[I]())
	}
	game.SetTickLimit(0)
	return r, nil
}

// Advance does a frame's work: it steers, corrects wrong guesses, runs the frame's ticks and sends
// packets. Call it in every frame. After a [*DesyncError], or an error that names a
// mistake in the program, the game cannot go on.
func (r *Rollback[S, I]) Advance(f takt.Frame) (RollbackStatus, error) {
	if err := r.timeline.accept(&f); err != nil {
		return RollbackStatus{}, err
	}
	if !r.started {
		r.begin(f.LastTick-int64(f.TickCount), f.TickRate.Interval())
	}
	// Read once: inputs that come during the frame are checked in the next.
	confirmed, slowest := r.confirmed()
	t := &r.timeline
	switch {
	case f.LastTick-int64(f.TickCount) != t.newest:
		return RollbackStatus{}, fmt.Errorf("netsync: the ticks after %d were missed; want Advance called for every frame", t.newest)
	case f.LastTick > confirmed+int64(r.cfg.Predict):
		return RollbackStatus{}, fmt.Errorf("netsync: tick %d is beyond the peers' inputs; want the tick limit left to Rollback", f.LastTick)
	}

	status := RollbackStatus{Replayed: r.correct(), Slowest: slowest}
	r.finish(min(confirmed, t.newest))
	for tick := range f.Ticks() {
		r.addOwnInput(tick.Index+int64(r.cfg.Delay), r.cfg.Input(tick))
		r.takeInputs(tick.Index)
		t.play(tick)
		r.finish(min(confirmed, t.newest))
	}
	steering, err := r.peers.Steer(f)
	status.Final, status.Ahead = r.final, steering.Ahead
	r.send(&f, steering.Ping)
	return status, errors.Join(err, r.mismatch(), r.compareSums())
}

func (r *Rollback[S, I]) begin(start int64, interval time.Duration) {
	r.timeline.newest, r.final = start, start
	for player := range r.others {
		r.inputs[player].startAfter(start)
		r.others[player].begin(start)
	}
	var idle I
	for tick := start + 1; tick <= start+int64(r.cfg.Delay); tick++ {
		r.addOwnInput(tick, idle)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.started, r.start, r.interval = true, start, interval
	r.raiseLimit()
}

// confirmed returns the tick up to which every other player's inputs have come.
func (r *Rollback[S, I]) confirmed() (tick int64, slowest int) {
	tick = maxTick
	for player, queue := range r.inputs {
		if its := queue.Confirmed(); player != r.cfg.Player && its < tick {
			tick, slowest = its, player
		}
	}
	return tick, slowest
}

// raiseLimit needs mu, or an old limit could replace a new one.
func (r *Rollback[S, I]) raiseLimit() {
	confirmed, _ := r.confirmed()
	r.game.SetTickLimit(confirmed + int64(r.cfg.Predict))
}

// takeInputs sets a tick's inputs, and reports whether any has changed. One that has not come repeats the last.
func (r *Rollback[S, I]) takeInputs(index int64) (changed bool) {
	inputs := r.timeline.at(index).input
	for player, queue := range r.inputs {
		input, _ := queue.Take(index)
		changed = changed || input != inputs[player]
		inputs[player] = input
	}
	return changed
}

// correct runs the game again from the first wrong guess, and returns how many ticks that was.
func (r *Rollback[S, I]) correct() int {
	t := &r.timeline
	right := t.newest
	for index := t.newest; index > r.final; index-- {
		if r.takeInputs(index) {
			right = index - 1
		}
	}
	t.playAfter(right)
	return int(t.newest - right)
}

// finish makes the ticks up to last final.
func (r *Rollback[S, I]) finish(last int64) {
	for ; r.final < last; r.final++ {
		if played := r.timeline.at(r.final + 1); r.cfg.Checksum != nil {
			r.addOwnSum(r.final+1, r.cfg.Checksum(&played.after, played.tick))
		}
	}
}

// States returns the states before and after the latest tick, which may rest on guesses. Draw the
// frame's Alpha of the way between them. Do not change them, or use them after the next Advance.
func (r *Rollback[S, I]) States() (previous, latest *S) { return r.timeline.lastTwo() }
