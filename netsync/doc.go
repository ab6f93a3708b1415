// Package netsync keeps the machines of a networked game in time with each other. It sends nothing itself, so it
// works with any transport. The manual starts at docs/recipes/network.md.
//
// For a game with a server:
//
//   - [Prediction] shows a player's own inputs at once, and corrects the result by the server's state.
//   - [Inputs] keeps a player's inputs on the server until their ticks, and guesses those that do not arrive.
//   - [Snapshots] takes the server's snapshots of the other players, and gives the two to draw between.
//
// For a game with no server:
//
//   - [Rollback] runs the whole game on every peer. It guesses late inputs, and runs ticks again after a wrong guess.
//
// Those are made of parts that also work alone:
//
//   - [Client] keeps a client's ticks a little ahead of a server's, so that each input arrives just before its tick.
//   - [Sender] resends inputs until the server has them.
//   - [View] says which of the server's ticks to draw.
//   - [Peers] keeps games with no server on the same tick.
//
// A Client and a Peers work by steering, which is running the game slightly fast or slow. They use one named time
// scale, [ScaleName], which multiplies with the game's own scales. Call Steer in every frame, and send a ping when its
// status says so. The other end answers with [Read], or with a fleet match's Reading. Pass each answer to Add.
//
// Package history has teleports, and keeps a server's states for rewinding a shot.
// Package simlink is a bad network for tests.
package netsync
