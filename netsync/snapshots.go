package netsync

import (
	"fmt"
	"sync"
	"time"

	"github.com/takt/takt/history"
)

// Snapshots takes a server's snapshots as they arrive, and gives the two to draw between in each frame.
// A [View] chooses the tick. When the server restarts or goes back, Snapshots forgets the past that was undone.
//
// Its methods are safe from any goroutine. It copies states as values, so whatever a state points to
// must not change once it has been added.
type Snapshots[T any] struct {
	mu       sync.Mutex // so that no frame has a tick from before a restart, and states from after
	view     *View
	states   *history.Buffer[T]
	earliest int64 // the least tick that was kept since the latest restart
	drawn    float64
}

// NewSnapshots returns a Snapshots with room for the longest delay, or an error that names what is wrong with cfg.
func NewSnapshots[T any](cfg ViewConfig) (*Snapshots[T], error) {
	view, err := NewView(cfg)
	if err != nil {
		return nil, err
	}
	const fewest, most = 16, 1 << 16
	longestDelay := view.arrivals.outage + skipBeyond
	states, err := history.New[T](min(fewest+int(longestDelay*view.hz*maxSpeedRatio), most))
	if err != nil {
		return nil, fmt.Errorf("netsync: %w", err)
	}
	return &Snapshots[T]{view: view, states: states, earliest: maxTick}, nil
}

// Add takes the server's state after a tick. The time is on the clock of [Snapshots.At].
// Snapshots may be lost, repeated or out of order.
//
// The epoch rises each time that the server starts the match, and is 0 if the server has none.
// A higher epoch is accepted at once, and a lower one only when the higher has been silent for [ViewConfig.Outage].
func (s *Snapshots[T]) Add(epoch uint64, tick int64, state T, arrived time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	kind := s.view.add(epoch, tick, arrived)
	if kind == rejected {
		return
	}
	if kind == restarted {
		s.states.Clear()
		s.earliest = tick
	}
	s.states.Put(tick, state)
	s.earliest = min(s.earliest, tick)
}

// At returns what to draw in the frame with this stamp: a fraction of the way from one state to the other.
// Blend their objects with [history.BlendMap] or [history.BlendSlice], which respect teleports.
// Call it once a frame. It reports false, with zero states, before the first snapshot.
func (s *Snapshots[T]) At(stamp time.Duration) (from, to T, fraction float64, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	tick := s.view.At(stamp)
	if from, to, fraction, ok = s.states.AtTick(tick); ok {
		s.drawn = max(tick, float64(s.earliest))
	}
	return from, to, fraction, ok
}

// Drawn returns the server's tick that At last gave, such as 1041.25, or 0 before the first.
// Send it with each input, for the server's [history.Buffer.Rewind].
func (s *Snapshots[T]) Drawn() float64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.drawn
}

// Status returns the view's delay and counts.
func (s *Snapshots[T]) Status() ViewStatus { return s.view.Status() }
