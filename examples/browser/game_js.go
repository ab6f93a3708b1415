package main

import (
	"fmt"
	"log"
	"syscall/js"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/examples/internal/scene"
)

func main() {
	stepper, err := takt.NewStepper(takt.Config{TickRate: takt.Hz(scene.TickHz)})
	if err != nil {
		log.Fatal(err)
	}
	window, world := js.Global(), scene.New()
	document := window.Get("document")
	canvas := newCanvas(document.Call("querySelector", "canvas"))

	document.Call("addEventListener", "keydown", callback(func(event js.Value) {
		key := []rune(event.Get("key").String())
		if len(key) != 1 || event.Get("ctrlKey").Bool() || event.Get("metaKey").Bool() {
			return
		}
		if err := world.Press(key[0], stepper); err != nil {
			log.Print(err)
		}
	}))
	// A hidden tab gets no frames. Forgive that time, or it would come as a burst of ticks.
	document.Call("addEventListener", "visibilitychange", callback(func(js.Value) { stepper.Reset() }))

	duration, done := durationInAddress(), make(chan struct{})
	var onFrame js.Func
	onFrame = callback(func(millis js.Value) {
		// The browser's own stamp is the frame's start, which is steadier than reading a clock here.
		frame := stepper.Advance(time.Duration(millis.Float() * float64(time.Millisecond)))
		for tick := range frame.Ticks() {
			world.Update(tick)
		}
		world.Draw(canvas, frame)

		if duration > 0 && frame.UITime >= duration {
			close(done)
			return
		}
		window.Call("requestAnimationFrame", onFrame)
	})
	window.Call("requestAnimationFrame", onFrame)

	<-done // callbacks need main to be alive
	fmt.Println(world.Summary())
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
