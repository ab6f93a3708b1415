// Command browser shows a takt.Loop on a web page, driven by requestAnimationFrame,
// and compares its motion with that of a plain accumulator.
//
//	go run ./examples/browser
//
// Built for js/wasm, it is the game: see game_js.go. Built for anything else, it
// compiles the game and serves it on loopback, so nothing but Go is needed.
package main
