// Package takt is the time engine of a game or a game server. It decides when a
// frame starts, how many ticks it runs and what every clock reads.
//
// A tick is one fixed step of the game. A frame runs the ticks that have fallen
// due, perhaps none, and then draws. A frame's stamp is the real time that it is made for.
// Its alpha says how far the stamp lies between two ticks, so that objects can be
// drawn between their last two positions. There are four ways to get frames:
//
//	// takt owns the loop.
//	for frame := range loop.Frames(ctx) {
//		pollInput()
//		for tick := range frame.Ticks() {
//			world.Step(tick.Delta)
//		}
//		draw(frame.Alpha)
//	}
//
//	// The same, for a Game with Update and Draw.
//	err = loop.Run(ctx, game)
//
//	// An engine, a browser or a select owns the loop. See PaceHost and Loop.Ready.
//	frame, err := loop.Next(ctx)
//
//	// You own the loop, and read the clock yourself.
//	frame := stepper.Advance(now)
//
// [New] makes a [Loop] and [NewStepper] a [Stepper], both from a [Config] whose
// zero value is a 60 Hz game.
//
// # Clocks
//
// Each [Frame] reads three clocks. Stamp is real time. GameTime moves in whole
// ticks, follows the time scale and stops in a pause: use it for the game's rules.
// UITime is unscaled and runs on in a pause: use it for menus.
//
// # Guarantees
//
//   - Time is exact. A [Rate] is a ratio, and tick k is due at k/rate however long
//     the run. The same stamps give the same ticks on every platform.
//   - No time vanishes. A game that falls too far behind drops whole ticks, and
//     the [Ledger] says how many.
//   - Noise in the stamps does not reach the pattern of ticks, and a late wake does
//     not move later frames.
//   - A clock that jumps, stalls or goes back is absorbed.
//   - A frame allocates nothing.
//
// To test a game without waiting, give its Config a clock.Sim.
package takt
