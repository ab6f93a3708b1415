// Package timekind is the one place that decides whether time is simulated.
package timekind

import "time"

// Kind says what makes a clock's time pass.
type Kind uint8

const (
	// Actual time passes while code works, and while it is blocked.
	Actual Kind = iota
	// Simulated time, as on a clock.Sim, passes when the code says that it has worked.
	Simulated
	// Bubbled time, in a testing/synctest bubble, passes only while the code is blocked.
	Bubbled
)

// Of returns the kind of a clock's time, as the calling goroutine sees it. The clock may be nil.
func Of(clock interface{ Now() time.Duration }) Kind {
	if _, ok := clock.(interface{ Advance(time.Duration) }); ok {
		return Simulated
	}
	if InBubble() {
		return Bubbled
	}
	return Actual
}

// InBubble reports whether the calling goroutine is in a testing/synctest bubble.
func InBubble() bool {
	now := time.Now()
	return now == now.Round(0) //nolint:staticcheck // == sees that a bubble's time has no monotonic reading
}

// WakeOn makes a simulated clock end its sleep at the very event that closes done. A wake from
// another goroutine would come at a different simulated time in each run. Other clocks are left alone.
func WakeOn(clock interface{ Now() time.Duration }, done <-chan struct{}) {
	if simulated, ok := clock.(interface{ WakeOn(<-chan struct{}) }); ok {
		simulated.WakeOn(done)
	}
}
