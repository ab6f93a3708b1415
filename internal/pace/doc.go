// Package pace decides when a loop's next frame starts, and waits until then.
//
// A [Pacer] chooses the deadline: by a timer, by a display's refreshes, or at once. The loop tells it the time, so it
// has no clock, lock or goroutine. A [Waiter] then sleeps and spins on a clock until that deadline. For each frame the
// loop calls Plan, waits, calls Stamp and Started, runs the frame, and calls Ended.
//
// # Following a display
//
// A grid is a row of evenly spaced times. A display's grid is its refreshes, and its period is the time between two of
// them. The interval is the time between two frames, which is one period unless a divisor skips refreshes.
//
//		refreshes  │                                  │
//		           slot                               target
//		           ├──────────── interval ────────────┤
//		                         ├─────── lead ───────┤
//		                         [  work  ][ reserve  ]
//		                         deadline
//
//	  - The target is the refresh that is meant to show the frame.
//	  - The slot is one interval before the target. Game time follows the slots, so motion is as even as the refreshes.
//	  - The lead is how long before its target the frame starts. Without a late start, the lead is the interval.
//	  - The work is the frame's ticks and drawing, up to EndWork. The swap comes after the work.
//	  - The reserve is time left for the GPU and the compositor.
//	  - The slack is the time that was really left between the end of the work and the target.
//	  - The depth is how many frames the swap queue holds when it is full.
//	  - A show time is the time at which a frame reached the screen. Only some games can report show times.
//
// # Files
//
//	pacer.go     the choice of a deadline, and pacing by timer
//	vblank.go    pacing by a display's grid
//	queue.go     how the swap queue is emptied and checked; read this one first
//	search.go    finding the grid from the swaps; probe.go finds a swap that is hidden in the work
//	late.go      the lead; reserve.go learns the GPU's part of it
//	feedback.go  what all of those learn from each frame
//	screen.go    show times; stamps.go rejects false ones
//	reading.go   the state of the queue, for Loop.SwapQueue
//	cap.go       an even frame cap under PaceHost
//	divisor.go   a steady 30 in place of an uneven 45
//	gap.go       controls that arrive between two frames
//	fit.go       how many ticks fit in a frame
//	waiter.go    sleeping and spinning; watch.go ends a sleep when a context ends
package pace
