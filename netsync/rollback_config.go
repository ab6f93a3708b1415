package netsync

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/takt/takt"
)

// Limiter is what a [Rollback] steers and holds back: a [*takt.Loop] or a [*takt.Stepper].
type Limiter interface {
	Scaler
	SetTickLimit(last int64)
	Ledger() takt.Ledger
}

// RollbackConfig describes a [Rollback] of a state S under inputs I. Its functions are all called
// on the goroutine that runs the frames. The first three are required, but a spectator needs no Input.
type RollbackConfig[S any, I comparable] struct {
	// Step runs one tick, with an input for each player. It must give the same result on every peer.
	// It may run many times for one tick, so it must change nothing but the state, and not keep inputs.
	Step func(state *S, tick takt.Tick, inputs []I)
	// Input returns what this player does in a new tick. It takes effect Delay ticks later.
	Input func(tick takt.Tick) I
	// Send sends a packet to another peer, for [Rollback.Receive]. The packet may be kept.
	Send func(to int, packet Packet[I])

	// Left notes in the state that a player has gone. That player's inputs are zero from this tick on. Left runs just
	// before Step, in the same tick on every peer, and must follow the same rules as Step.
	Left func(state *S, tick takt.Tick, player int)
	// Checksum returns a hash of the state after a final tick, which is one that has run with every player's real input.
	// It is called once for each final tick, in order. If two peers' checksums differ, the game ends with a
	// [*DesyncError].
	Checksum func(state *S, tick takt.Tick) uint64
	// Over reports whether a state is the game's last: no tick changes it further. Once all the players
	// have found the same last state, [Rollback.Result] returns it. Over needs a Checksum.
	Over func(state *S) bool
	// Copy makes one state equal to another, with nothing shared. The target may be a zero S. The default is assignment,
	// which is allowed only for an S with no pointer, slice or map.
	Copy func(to, from *S)
	// Start is the state before the first tick. All peers need the same, and the same SavedTick.
	Start S

	// Players is the number of players, from 2 to 256. Spectators is how many peers may watch, up to 256. Player is this
	// peer's number. The players are numbered from 0, and the spectators follow them.
	Players, Spectators, Player int
	// Delay is the input delay: the ticks from reading an input to running it. Predict is how many ticks may run on
	// guessed inputs before the game waits, so 0 is lockstep. Each is at most 120. Together they should cover the
	// longest one-way trip and a resend. A spectator guesses nothing, and stays behind by their sum.
	Delay, Predict int
	// Timeout is how long a player may be silent before the others give that player up: from 100 ms to an hour, or 0 for
	// 10 s. The wait for all the players to join is a minute, or Timeout if that is longer.
	Timeout time.Duration
}

const (
	maxDelay = 120

	defaultTimeout, minTimeout = 10 * time.Second, 100 * time.Millisecond
	joinTimeout                = time.Minute
)

func (cfg *RollbackConfig[S, I]) spectates() bool { return cfg.Player >= cfg.Players }

func (cfg *RollbackConfig[S, I]) isOver(state *S) bool { return cfg.Over != nil && cfg.Over(state) }

func (cfg *RollbackConfig[S, I]) check() error {
	switch {
	case cfg.Players < 2 || cfg.Players > maxPeers:
		return fmt.Errorf("netsync: Players is %d; want from 2 to %d", cfg.Players, maxPeers)
	case cfg.Spectators < 0 || cfg.Spectators > maxPeers:
		return fmt.Errorf("netsync: Spectators is %d; want from 0 to %d", cfg.Spectators, maxPeers)
	case cfg.Player < 0 || cfg.Player >= cfg.Players+cfg.Spectators:
		return fmt.Errorf("netsync: Player is %d; want from 0 to %d", cfg.Player, cfg.Players+cfg.Spectators-1)
	case cfg.Predict < 0 || cfg.Predict > maxDelay:
		return fmt.Errorf("netsync: Predict is %d; want from 0 to %d ticks", cfg.Predict, maxDelay)
	case cfg.Timeout != 0 && (cfg.Timeout < minTimeout || cfg.Timeout > time.Hour):
		return fmt.Errorf("netsync: Timeout is %v; want from %v to %v, or 0 for the default", cfg.Timeout, minTimeout, time.Hour)
	}
	return cmp.Or(
		cfg.checkDelay(cfg.Delay),
		required("Step", cfg.Step != nil),
		required("Input", cfg.Input != nil || cfg.spectates()),
		required("Send", cfg.Send != nil),
		required("Checksum, which Over needs,", cfg.Checksum != nil || cfg.Over == nil),
	)
}

func (cfg *RollbackConfig[S, I]) checkDelay(delay int) error {
	switch {
	case delay < 0 || delay > maxDelay:
		return fmt.Errorf("netsync: Delay is %d; want from 0 to %d ticks", delay, maxDelay)
	case delay+cfg.Predict == 0:
		return errors.New("netsync: Delay and Predict are both 0, so no tick could run; want enough ticks for the trip")
	}
	return nil
}

// RollbackStatus says where a [Rollback] stands in one frame.
type RollbackStatus struct {
	// Joined is set once every player has been found.
	Joined bool
	// Ahead is how many ticks this peer is beyond its target. A player's target is the mean of all the players, and a
	// spectator's is Delay + Predict ticks behind the inputs that it has.
	Ahead float64
	// RoundTrip is the longest of the mean round trips to the other players: 0 until measured, and for a spectator.
	RoundTrip time.Duration
	// Final is the last tick that can no longer change.
	Final int64
	// Replayed is how many ticks this frame ran again.
	Replayed int

	// Waited is how long the game has stood still waiting for Slowest, or 0 if it is running.
	Waited time.Duration
	// Slowest is the player whom the game waits for, or would wait for first. If no other player is left, it is this
	// player.
	Slowest int
	// Silence is the time since Slowest was heard. It stays short if that player has only paused.
	Silence time.Duration
}

var (
	// ErrLeft is the error of [Rollback.Advance] once the others have been told of [Rollback.Leave].
	ErrLeft = errors.New("netsync: this peer has left the game")
	// ErrDisconnected means that this peer can play no further with the others. [Rollback.Advance] wraps it with the
	// reason: the others have given this player up, the survivors do not outnumber the players who went silent (as when
	// one of two does), a player never joined, or a spectator has nobody to watch.
	ErrDisconnected = errors.New("netsync: disconnected")
)

func disconnected(reason string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrDisconnected, fmt.Sprintf(reason, args...))
}

// DesyncError says that two peers ran the same inputs and got different states, so the game is not deterministic.
type DesyncError struct {
	// Player and Other are the two peers, and Tick is the first tick after which their checksums differ. Other is this
	// peer, unless two other peers found the difference first.
	Player, Other int
	Tick          int64

	secondHand bool // Other is not this peer
}

func (e *DesyncError) Error() string {
	if e.secondHand {
		return fmt.Sprintf("netsync: player %d's state differs from player %d's after tick %d", e.Player, e.Other, e.Tick)
	}
	return fmt.Sprintf("netsync: player %d's state differs from this one's after tick %d", e.Player, e.Tick)
}
