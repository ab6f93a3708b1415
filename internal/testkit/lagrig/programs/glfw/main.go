// Command glfw is the manual's recipe for a game with its own window, or under -plain a loop that only vsync paces.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"runtime"

	"github.com/go-gl/gl/v2.1/gl"
	"github.com/go-gl/glfw/v3.3/glfw"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/testkit/lagrig/programs/load"
	"github.com/takt/takt/vblank"
)

func init() { runtime.LockOSThread() }

func main() {
	flag.Parse()
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	if err := glfw.Init(); err != nil {
		return err
	}
	defer glfw.Terminate()
	window, err := glfw.CreateWindow(64, 64, "lag", nil, nil)
	if err != nil {
		return err
	}
	window.MakeContextCurrent()
	if err := gl.Init(); err != nil {
		return err
	}
	glfw.SwapInterval(1)

	var brightness float32
	window.SetKeyCallback(func(_ *glfw.Window, _ glfw.Key, _ int, action glfw.Action, _ glfw.ModifierKey) {
		if action == glfw.Press {
			brightness = 1 - brightness
		}
	})
	play := func() {
		glfw.PollEvents()
		load.Work()
		gl.ClearColor(brightness, brightness, brightness, 1)
		gl.Clear(gl.COLOR_BUFFER_BIT)
	}
	if !*load.Plain {
		return withTakt(window, play)
	}
	for !load.Over() {
		play()
		window.SwapBuffers()
	}
	return nil
}

func withTakt(window *glfw.Window, play func()) error {
	display := vblank.Open()
	defer display.Close()
	loop, err := takt.New(takt.Config{Pacing: takt.PaceVblank, Vblank: takt.VblankConfig{Display: display}, LowLatency: true})
	if err != nil {
		return err
	}
	defer loop.Close()
	for range loop.Frames(context.Background()) {
		play()
		loop.EndWork()
		window.SwapBuffers()
		if load.Over() {
			break
		}
	}
	fmt.Println("the swap queue is", loop.SwapQueue())
	return loop.Err()
}
