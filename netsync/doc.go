// Package netsync keeps a networked game's time. It sends nothing itself, and never
// looks inside a payload.
//
//   - [View] says which of the server's ticks to draw, from the arrivals of snapshots.
//   - [Client] keeps a client's ticks a little ahead of a server's, so that the input for
//     each tick arrives just before the server runs it.
//   - [Inputs] keeps one player's inputs until their ticks.
//   - [Peers] keeps games with no server on the same tick.
//
// A Client and Peers need about ten pings a second, on any transport. The other end answers
// each with [Read], or with a fleet match's Reading. Pass the answers to Add, and call Steer in
// every frame. Steering is one named time scale, [ScaleName], which multiplies with the game's own.
//
// To keep snapshots for drawing, or states for rewinding a shot, use package history.
package netsync
