package main

import (
	"log"
	"syscall/js"
	"time"
)

var document = js.Global().Get("document")

func find(selector string) js.Value { return document.Call("querySelector", selector) }

var listeners = js.Global().Get("AbortController").New()

func listen(event string, handle func(js.Value)) {
	document.Call("addEventListener", event, callback(handle), map[string]any{"signal": listeners.Get("signal")})
}

// stopListening must come before main returns. An event would otherwise call a program that has exited, and throw.
func stopListening() { listeners.Call("abort") }

// animate calls draw for each of the browser's frames, with its stamp, until draw wants no more.
func animate(draw func(refresh time.Duration) (more bool, err error)) error {
	done := make(chan error, 1)
	var onFrame js.Func
	onFrame = callback(func(millis js.Value) {
		if more, err := draw(time.Duration(millis.Float() * float64(time.Millisecond))); err != nil || !more {
			done <- err
			return
		}
		js.Global().Call("requestAnimationFrame", onFrame)
	})
	defer onFrame.Release()
	js.Global().Call("requestAnimationFrame", onFrame)
	return <-done
}

func callback(handle func(js.Value)) js.Func {
	return js.FuncOf(func(_ js.Value, args []js.Value) any {
		handle(args[0])
		return nil
	})
}

// durationInAddress returns how long to play if the address ends like ?duration=3s, or else 0.
func durationInAddress() time.Duration {
	query := js.Global().Get("URLSearchParams").New(js.Global().Get("location").Get("search"))
	text := query.Call("get", "duration")
	if text.IsNull() {
		return 0
	}
	duration, err := time.ParseDuration(text.String())
	if err != nil {
		log.Print(err)
	}
	return duration
}
