package timer

import (
	"github.com/takt/takt"
	"github.com/takt/takt/internal/wide"
)

// rebaseError is how many nanoseconds a deadline can be moved by the rounding in the old clock and the new.
// A deadline that was on a tick would otherwise slip to the next.
const rebaseError = 2

// rebase moves the deadlines onto a clock that has started again, so that next counts as the tick after s.now.
//
// Deadlines are readings of a clock. Left as they were, they would stall every timer for as long as the
// game had run before. An overdue deadline goes back no further than zero, where a clock begins.
func (s *Set[T]) rebase(next takt.Tick) {
	index, time := max(next.Index-1, 0), int64(max(next.Time-next.Delta, 0))
	s.byTick, s.byTime, s.ready = s.byTick[:0], s.byTime[:0], s.ready[:0]
	for slot := range s.timers {
		t := &s.timers[slot]
		if t.id == 0 {
			continue
		}
		from := time
		if t.length.inTicks {
			from = index
		} else {
			t.slack = min(t.slack+rebaseError, t.length.n/2+1)
		}
		t.due = max(wide.AddSigned(from, t.due-s.reading(t)), 0)
		s.enqueue(slot)
	}
}

// call runs f. It exists to keep Advance small enough to inline: the compiler charges
// far less of its inlining budget for calling a parameter than for calling a method.
func call(f func()) { f() }
