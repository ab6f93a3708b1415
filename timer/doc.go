// Package timer schedules game events by the game's own clock, so they stop in a
// pause, stretch in slow motion and replay exactly.
//
// A [Set] holds timers that carry a payload of the game's own type, not a closure,
// so that they can be saved with the game. Call [Set.Advance] first thing in every
// tick, and range over what it returns:
//
//	for fired := range timers.Advance(tick) {
//		world.Handle(fired.Payload)
//	}
//
// A timer's [Length] is in [Ticks], which go faster if the tick rate is raised, or
// in [GameTime], which keeps its length at any rate. There are four kinds:
//
//	After      once, on the first tick at or after its length
//	Every      again and again, without drift
//	Countdown  a number of times, saying how many are left
//	Timeout    once, on the first tick beyond its length; Restart puts it off
//
// [Set.Spread] shares many repeating timers among the ticks of their period.
//
// Within a tick, timers in game time fire first, earliest deadline first, and then
// timers in ticks. Equal deadlines fire in the order that the timers were made.
package timer
