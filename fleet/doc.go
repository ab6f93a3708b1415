// Package fleet runs many game loops, each with its own rate and policy, on a few
// worker goroutines. It is for a server that holds thousands of matches.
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
// Each loop is a [takt.Stepper]. The fleet spreads their phases, so that loops of
// one rate do not fall due together. It serves them in the order of their due times, except
// that a loop with unusually costly ticks waits until no other is due. It never
// sleeps for less than 200 µs, so ticks run in batches and start a few tenths
// of a millisecond late. An idle fleet does not wake at all.
//
// A loop's ticks, the functions given to [Loop.Post] and [Loop.Call], and its
// [LoopConfig.OnStop] run one at a time, so a match needs no lock. Any of them may
// block, and the other loops go on. One that is slow, fails or panics is an [Incident].
// A match with nothing to do can [Loop.SleepUntil] a later tick.
//
// [Fleet.Load] and [Fleet.Admit] tell an orchestrator how full the process is. [Fleet.Drain] empties
// it, and [Loop.Suspend] lets a match go on in another. Package agones fits it to Agones.
//
// # Testing
//
// On a [clock.Sim] a fleet has one worker and runs the same way every time. Add
// the loops, schedule the rest with Sim.At, and call Run. To test ticks that
// block, use the default clock inside a testing/synctest bubble.
package fleet
