package clock

import (
	"syscall/js"
	"testing"
	"time"
)

// JavaScript's callbacks run only while every goroutine is blocked.
func TestWaitsLeaveThePageAlive(t *testing.T) {
	c := NewSystem()
	if c.CanSpin() {
		t.Error("CanSpin is true")
	}
	for name, wait := range map[string]func(time.Duration){
		"Sleep": func(deadline time.Duration) { c.Sleep(deadline) },
		"Spin":  func(deadline time.Duration) { c.Spin(deadline) },
	} {
		ran := false
		callback := js.FuncOf(func(js.Value, []js.Value) any { ran = true; return nil })
		js.Global().Call("queueMicrotask", callback)
		wait(c.Now() + 200*time.Millisecond)
		if !ran {
			t.Errorf("%s kept JavaScript from running", name)
		}
		callback.Release()
	}
}
