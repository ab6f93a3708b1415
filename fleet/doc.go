// Package fleet runs many game loops, each at its own rate, on a few worker goroutines.
// It is for a server that holds thousands of matches.
//
//	f, err := fleet.New(fleet.Config{})
//	if err != nil { ... }
//	go f.Run(ctx)
//
//	loop, err := f.Add(fleet.LoopConfig{
//		TickRate: takt.Hz(64),
//		Tick:     func(tick fleet.Tick) error { return match.Step(tick.Delta) },
//	})
//	...
//	err = f.Shutdown(deadline)
//
// A loop's ticks, the functions given to [Loop.Post] and [Loop.Call], and its
// [LoopConfig.OnStop] run one at a time, so a match needs no lock. Each of those is a turn.
// A turn may block, and the other loops go on. One that is slow, fails or panics is an [Incident].
// A match with nothing to do can [Loop.SleepUntil] a later tick.
//
// [Fleet.Load] and [Fleet.Admit] tell an orchestrator how full the process is. [Fleet.Drain] empties
// it. [Loop.Suspend] and [Loop.Checkpoint] let a match go on in another. Package agones fits it to Agones.
//
// # What a worker does
//
// A worker takes the fleet's one lock, hands back the turns that it has run, and takes about 200 µs of new
// ones. It runs those without the lock. When nothing is due it sleeps, and never for less than 200 µs, so a tick
// starts a few tenths of a millisecond late. An idle fleet does not wake at all. If a turn blocks, a watchdog
// takes the rest of the batch from its worker, and starts another worker in its place.
//
// # Who goes next
//
// Cheap ticks go in the order of their due times, which the fleet spreads over the interval. A tick
// is costly if it is likely to take over a millisecond. Costly ticks go when no cheap one is due, and the
// match that has had the least time is first. A tick cannot be interrupted, so the workers that the cheap ticks
// need are never given a costly one. Posted functions go first, for up to an eighth of the time.
//
// # What happens in overload
//
// There is one rule: the costly matches lose the time that is missing, and share what is left evenly. If even the
// short ticks do not fit, then the longest of those count as costly too. A match that falls behind keeps
// a backlog of ticks to make up. It drops the ticks beyond that, and drops the backlog if it is not shrinking.
//
// # The parts
//
// This package is the API and the lock. In turn.go it joins four internal packages, none of which imports another:
//
//	schedule   who goes next
//	workers    the goroutines, blocking and the watchdog
//	match      one match's clock, mailbox and saved form
//	load       costs, the load and the figures
//
// # Testing
//
// On a [clock.Sim] a fleet has one worker and runs the same way every time. Add
// the loops, schedule the rest with Sim.At, and call Run. To test ticks that
// block, use the default clock inside a testing/synctest bubble.
package fleet
