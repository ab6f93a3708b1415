// Package netsync keeps a client's ticks a little ahead of a server's, so that the
// input for each tick arrives just before the server runs it.
//
// It sends nothing itself. Ping the server about ten times a second on any
// transport, and then:
//
//   - on the server, answer each ping with [Read];
//   - on the client, pass each answer to [Client.Add];
//   - on the client, call [Client.Steer] in every frame, before its ticks.
//
// The client aims to lead the server by half the round trip plus a margin for
// jitter. It gets there by running up to 5% fast or slow. A local tick's Index
// never changes, so the server's number for it is Index + [Status.Offset]; when
// the client is too far off to steer back, the offset jumps, and [Status.Jumped]
// says so.
//
// Steering is one named time scale, [ScaleName], which multiplies with the game's
// own. The server's tick stays the target whatever those are, so slow motion or a
// pause that is meant to last must be applied at both ends.
package netsync
