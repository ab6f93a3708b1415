// Command glfw shows takt owning the loop of a GLFW window.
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

	loop, err := takt.New(takt.Config{TickRate: takt.Hz(scene.TickHz), FrameRate: refreshRate()})
	if err != nil {
		return err
	}
	defer loop.Close()
	if loop.WantsVsync() {
		glfw.SwapInterval(1)
	} else {
		glfw.SwapInterval(0)
	}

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
		glfw.PollEvents() // after the wait, so that the ticks see the freshest input
		for tick := range frame.Ticks() {
			world.Update(tick)
		}
		canvas.begin(window.GetFramebufferSize())
		world.Draw(canvas, frame)
		loop.EndWork() // time blocked in the swap is not work
		window.SwapBuffers()

		if window.ShouldClose() || duration > 0 && frame.UITime >= duration {
			break
		}
	}
	fmt.Printf("%s, with %.0f%% headroom\n", world.Summary(), 100*loop.Headroom())
	return loop.Err()
}

// refreshRate is the primary monitor's, or 60 Hz if it will not say.
func refreshRate() takt.Rate {
	if monitor := glfw.GetPrimaryMonitor(); monitor != nil {
		if mode := monitor.GetVideoMode(); mode != nil && mode.RefreshRate > 0 {
			return takt.Hz(mode.RefreshRate)
		}
	}
	return takt.Hz(60)
}
