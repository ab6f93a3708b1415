package recipes

import (
	"context"
	"syscall/js"
	"testing"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/internal/testkit/simtest"
)

func inABrowser(loop *takt.Loop, play func(takt.Frame)) {
	var onFrame js.Func
	onFrame = js.FuncOf(func(js.Value, []js.Value) any {
		if frame, err := loop.Next(context.Background()); err == nil {
			play(frame) // poll, tick and draw
			loop.EndWork()
			js.Global().Call("requestAnimationFrame", onFrame)
		}
		return nil
	})
	js.Global().Call("requestAnimationFrame", onFrame)

	forgive := js.FuncOf(func(js.Value, []js.Value) any { loop.Reset(); return nil })
	js.Global().Get("document").Call("addEventListener", "visibilitychange", forgive)
}

// The test stands in for the browser. internal/testkit/browsertest runs examples/browser in a real one.
func TestInABrowser(t *testing.T) {
	global := js.Global()
	global.Call("eval", `globalThis.document = new EventTarget(); globalThis.requestAnimationFrame = f => { globalThis.nextFrame = f }`)
	sim := clock.NewSim(clock.SimConfig{})
	loop := newLoop(t, takt.Config{TickRate: takt.Hz(50), Pacing: takt.PaceHost, LowLatency: true, Clock: sim})
	ticks := 0
	inABrowser(loop, func(frame takt.Frame) { ticks += frame.TickCount })
	for i := range 101 {
		if i == 50 {
			sim.Advance(5000 * ms)
			global.Call("eval", `document.dispatchEvent(new Event("visibilitychange"))`)
		}
		global.Call("nextFrame")
		sim.Advance(10 * ms)
	}
	simtest.Equal(t, "ticks", ticks, 50)
	simtest.Equal(t, "dropped", loop.Ledger().DroppedTicks, 0)
}
