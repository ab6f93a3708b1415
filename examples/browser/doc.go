// Command browser shows a takt.Stepper on a web page, driven by requestAnimationFrame.
//
//	go run ./examples/browser
//
// Built for js/wasm, it is the game: see game_js.go. Built for anything else, it
// compiles the game and serves it on loopback, so nothing but Go is needed.
package main
