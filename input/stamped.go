package input

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sort"
	"sync"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/wide"
)

// Event is an event and when it happened in its tick.
type Event[E any] struct {
	Value E
	// Fraction, in [0, 1), is how far through the tick it happened. Its game time
	// is the tick's Time, less (1 − Fraction) × Delta.
	Fraction float64
}

// Stamped is a bounded queue that gives each event to the tick in which it happened,
// through hitches, pauses and scales. It allocates nothing in steady play.
//
// A tick that runs before it is due cannot be given the events of its last milliseconds.
// So the loop needs [takt.Config.KeepJitter], and [Stamped.Mark] gives an error if a tick runs early.
type Stamped[E any] struct {
	size
	taken []Event[E] // lent to the latest tick

	mu         sync.Mutex
	waiting    []stamped[E] // in order of stamp
	placed     int          // how many of the waiting events have a position
	timeline   timeline
	lost, late int64
	newest     time.Duration // the highest stamp that was waiting at the last Mark, or math.MinInt64
	badStamp   error         // for the next Mark to return
}

type stamped[E any] struct {
	value E
	stamp time.Duration
	position
}

const (
	// stampTolerance is how far a stamp may be from the frames and still count as on their clock.
	stampTolerance = time.Minute
	// longestPoll is longer than any poll blocks for, even through a computer's sleep, and far less than Unix time.
	longestPoll = 365 * 24 * time.Hour
)

// NewStamped returns an empty queue.
func NewStamped[E any](cfg Config) (*Stamped[E], error) {
	size, err := cfg.size()
	if err != nil {
		return nil, err
	}
	return &Stamped[E]{
		size: size, taken: make([]Event[E], 0, size.room), waiting: make([]stamped[E], 0, size.room), newest: math.MinInt64,
	}, nil
}

// Push adds an event that happened at a time on the clock of [takt.Frame.Stamp], such as [takt.Loop.Now].
// It is safe from any goroutine. A queue at its limit counts the event as lost and reports false.
func (s *Stamped[E]) Push(event E, stamp time.Duration) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.waiting) == s.limit {
		s.lost++
		return false
	}
	if s.timeline.count > 0 && s.tooOld(stamp) {
		s.refuse(stamp)
		stamp = s.timeline.latest().stamp
	}
	i := s.upTo(stamp)
	s.waiting = slices.Insert(s.waiting, i, stamped[E]{value: event, stamp: stamp})
	if i < s.placed {
		s.waiting[i].position, s.placed = s.timeline.at(stamp), s.placed+1
	}
	return true
}

func (s *Stamped[E]) tooOld(stamp time.Duration) bool {
	return stamp < s.timeline.start()-stampTolerance
}

// upTo returns how many of the waiting events have that stamp or an earlier one.
func (s *Stamped[E]) upTo(stamp time.Duration) int {
	return sort.Search(len(s.waiting), func(i int) bool { return s.waiting[i].stamp > stamp })
}

// Mark tells the queue how game time ran during a frame, so that it can work out each event's tick. Call it in
// every frame, before the ticks.
//
// Mark returns an error if events cannot reach their own ticks. Either a tick has run early, or a stamp is over a
// minute from the recent frames and so is on another clock, as Unix time is. The queue goes on working, and gives
// such events to the next tick that can take them.
//
// A wrong stamp is reported by the first Mark after its Push, unless the stamp could be true. A stamp less than a
// year ahead may come from a poll that blocked, as while a window is dragged, so the next Mark reports it. Until
// the second Mark, any stamp since the clock's zero may date from while the game loaded.
func (s *Stamped[E]) Mark(frame takt.Frame) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	clockWentBack := s.timeline.count > 0 && frame.Stamp < s.timeline.latest().stamp-s.timeline.startDelay
	s.timeline.add(&frame)
	switch newest := s.newestWaiting(); {
	case clockWentBack:
		s.bringForward(frame.Stamp, newest)
	case newest > wide.AddSigned(frame.Stamp, longestPoll):
		s.refuse(newest)
		s.bringForward(frame.Stamp, newest)
	case s.newest > wide.AddSigned(frame.Stamp, stampTolerance):
		s.refuse(s.newest)
		s.bringForward(frame.Stamp, s.newest) // later events are judged by the next Mark
	}
	if s.timeline.count == 1 && len(s.waiting) > 0 && s.tooOld(s.waiting[0].stamp) { // Push had no frame to judge by
		s.refuse(s.waiting[0].stamp)
	}
	s.newest = s.newestWaiting()
	s.place()

	err := s.badStamp
	s.badStamp = nil
	if err == nil && frame.Early {
		return errEarlyTick
	}
	return err
}

var errEarlyTick = errors.New("input: a tick ran before it was due, so a Stamped cannot give it all of its events; set KeepJitter in the takt.Config")

func (s *Stamped[E]) refuse(stamp time.Duration) {
	if s.badStamp == nil {
		s.badStamp = fmt.Errorf("input: an event's stamp is %v, but the frame's is %v; want a time on the loop's clock, such as Loop.Now",
			stamp, s.timeline.latest().stamp)
	}
}

func (s *Stamped[E]) newestWaiting() time.Duration {
	if len(s.waiting) == 0 {
		return math.MinInt64
	}
	return s.waiting[len(s.waiting)-1].stamp
}

// bringForward moves the waiting events with stamps from now to last back to now. They would otherwise wait until
// the clock reached their stamps.
func (s *Stamped[E]) bringForward(now, last time.Duration) {
	for i, end := s.upTo(now), s.upTo(last); i < end; i++ {
		s.waiting[i].stamp = now
	}
}

// place gives a position to the events that the frames so far cover.
func (s *Stamped[E]) place() {
	for ; s.timeline.count > 0 && s.placed < len(s.waiting) && s.waiting[s.placed].stamp <= s.timeline.latest().stamp; s.placed++ {
		s.waiting[s.placed].position = s.timeline.at(s.waiting[s.placed].stamp)
	}
}

// Take returns the events of a tick, oldest first, and how many have been lost since the last
// Take. An event that was pushed after its tick had run comes at fraction 0, and is counted by [Stamped.Late].
//
// The slice is valid until the next Take. Only one goroutine may take at a time.
func (s *Stamped[E]) Take(tick takt.Tick) (events []Event[E], lost int64) {
	clear(s.taken) // so that old events do not keep what they point to alive
	s.taken = shrink(s.taken[:0], s.room)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.place()
	for _, e := range s.waiting[:s.placed] {
		if e.ticks >= tick.Index {
			break
		}
		if e.ticks+1 < tick.Index {
			e.fraction, s.late = 0, s.late+1
		}
		s.taken = append(s.taken, Event[E]{e.value, e.fraction})
	}
	s.waiting, s.placed = shrink(slices.Delete(s.waiting, 0, len(s.taken)), s.room), s.placed-len(s.taken)
	lost, s.lost = s.lost, 0
	return slices.Clip(s.taken), lost
}

// Late returns how many events have come after their ticks had run.
func (s *Stamped[E]) Late() int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.late
}
