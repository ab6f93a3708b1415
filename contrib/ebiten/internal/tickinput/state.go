package tickinput

import (
	"log"
	"sync"
	"sync/atomic"
)

// State is the input of the latest tick, and of the one before. Only the game's goroutine may use it.
type State struct {
	Now, Before Sample
	// Read is set once the game has asked for any of it.
	Read bool
}

// Advance starts a tick.
func (s *State) Advance(next Sample) {
	s.Now, s.Before = s.Before[:0], s.Now
	s.Now = append(s.Now, next...)
	for i := range s.Now {
		s.Now[i].Ticks = s.Before.Get(s.Now[i].Control).Ticks + 1
	}
}

// Began reports whether a control came on in this tick.
func (s *State) Began(c Control) bool { return s.Now.Get(c).Ticks == 1 }

// Ended reports whether it went off.
func (s *State) Ended(c Control) bool { return s.Before.Has(c) && !s.Now.Has(c) }

// Held reports whether it is on.
func (s *State) Held(c Control) bool { return s.Now.Has(c) }

var (
	current  atomic.Pointer[State]
	warnOnce sync.Once
)

// Publish makes a state the one that Current returns. A process has one game, as the engine has.
func Publish(s *State) { current.Store(s) }

// Current returns the running game's state.
func Current() *State {
	s := current.Load()
	if s == nil {
		warnOnce.Do(func() { log.Print("takt: takt's inpututil has no input until taktebiten.RunGame runs the game") })
		return new(State)
	}
	s.Read = true
	return s
}
