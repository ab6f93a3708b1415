// Command glfw shows a loop that a blocking buffer swap paces.
//
//	cd examples/glfw && go run .
//
// It needs a C compiler and, on Linux, the X11 and OpenGL headers.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"runtime"
	"time"

	"github.com/go-gl/glfw/v3.3/glfw"

	"github.com/takt/takt"
	"github.com/takt/takt/examples/internal/scene"
)

// GLFW must stay on the main thread. A Loop yields on its caller's goroutine, so it does.
func init() { runtime.LockOSThread() }

func main() {
	duration := flag.Duration("duration", 0, "quit after this long; 0 for never")
	flag.Parse()
	log.SetFlags(0)
	if err := run(*duration); err != nil && !errors.Is(err, context.Canceled) {
		log.Fatal(err)
	}
}

func run(duration time.Duration) error {
	if err := glfw.Init(); err != nil {
		return err
	}
	defer glfw.Terminate()
	window, canvas, err := openWindow()
	if err != nil {
		return err
	}

	// The swap decides when frames come, and takt learns the rate from them.
	glfw.SwapInterval(1)
	loop, err := takt.New(takt.Config{TickRate: takt.Hz(scene.TickHz), Pacing: takt.PaceHost, LowLatency: true})
	if err != nil {
		return err
	}
	defer loop.Close()

	world := scene.New()
	// In the background the loop draws ten frames a second, and the ticks go on.
	window.SetFocusCallback(func(_ *glfw.Window, focused bool) { loop.SetFocused(focused) })
	window.SetCharCallback(func(_ *glfw.Window, key rune) {
		if err := world.Press(key, loop); err != nil {
			log.Print(err)
		}
	})

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	for frame := range loop.Frames(ctx) {
		glfw.PollEvents() // after the swap, so that the ticks see the freshest input
		for tick := range frame.Ticks() {
			world.Update(tick)
		}
		canvas.begin(window.GetFramebufferSize())
		world.Draw(canvas, frame, frame.Alpha)
		world.DrawReadout(canvas)
		loop.EndWork() // time blocked in the swap is the host's, not the game's
		window.SwapBuffers()

		if window.ShouldClose() || duration > 0 && frame.UITime >= duration {
			break
		}
	}
	fmt.Printf("%s, with %.0f%% headroom\n", world.Summary(), 100*loop.Headroom())
	return loop.Err()
}
