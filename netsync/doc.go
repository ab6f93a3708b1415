// Package netsync keeps a networked game's time. It sends nothing itself, and never
// looks inside a payload.
//
//   - [Snapshots] takes the server's snapshots, and gives the two to draw between.
//   - [Prediction] shows a player's own inputs at once, and corrects them by the server's state.
//   - [Inputs] keeps one player's inputs on the server until their ticks, and guesses those that do not come: see [Guesser].
//   - [Rollback] runs one game on peers with no server, in lockstep or on guesses.
//
// Those are made of parts that also serve alone:
//
//   - [View] says which of the server's ticks to draw, from the arrivals of snapshots.
//   - [Client] keeps a client's ticks a little ahead of a server's, so that the input for
//     each tick arrives just before the server runs it.
//   - [Sender] says which inputs to put in each packet.
//   - [Peers] keeps games with no server on the same tick.
//
// A Client and Peers need pings, on any transport, and their status says when. The other end answers
// each with [Read], or with a fleet match's Reading. Pass the answers to Add, and call Steer in
// every frame. Steering is one named time scale, [ScaleName], which multiplies with the game's own.
//
// Package history has teleports, and keeps a server's states for rewinding a shot.
// Package simlink is a bad network for tests.
package netsync
