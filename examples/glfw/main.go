// Command glfw is a game with its own window, and the least input lag.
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
	"github.com/takt/takt/vblank"
)

// GLFW must stay on the main thread. The loop runs each frame on its caller's goroutine, so it never leaves that thread.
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

	world := scene.New()
	defer func() { fmt.Println(world.Summary()) }()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	if duration > 0 {
		time.AfterFunc(duration, stop)
	}

	glfw.SwapInterval(1)
	display := vblank.Open()
	defer display.Close()
	loop, err := takt.New(takt.Config{
		TickRate:   takt.Hz(60),
		Pacing:     takt.PaceVblank,
		Vblank:     takt.VblankConfig{Display: display},
		LowLatency: true,
	})
	if err != nil {
		return err
	}
	defer loop.Close()

	// In the background the loop draws ten frames a second, and the ticks go on.
	window.SetFocusCallback(func(_ *glfw.Window, focused bool) { loop.SetFocused(focused) })
	// PollEvents may not return while the window is dragged or resized. Do not catch up on that time.
	window.SetPosCallback(func(*glfw.Window, int, int) { loop.Reset() })
	window.SetSizeCallback(func(*glfw.Window, int, int) { loop.Reset() })

	time.AfterFunc(3*time.Second, func() { log.Print("the swap queue is ", loop.SwapQueue()) })

	window.SetCharCallback(func(_ *glfw.Window, key rune) {
		if err := world.Press(key, loop); err != nil {
			log.Print(err)
		}
	})
	draw := func(frame takt.Frame) {
		canvas.begin(window.GetFramebufferSize())
		world.Draw(canvas, frame, frame.Alpha)
		world.DrawReadout(canvas)
	}

	for frame := range loop.Frames(ctx) {
		glfw.PollEvents()
		for tick := range frame.Ticks() {
			world.Update(tick)
		}
		draw(frame)
		loop.EndWork()
		window.SwapBuffers()
		if window.ShouldClose() {
			break
		}
	}
	return loop.Err()
}
