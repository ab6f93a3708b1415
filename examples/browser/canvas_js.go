package main

import (
	"fmt"
	"image/color"
	"math"
	"syscall/js"
)

// canvas draws on an HTML canvas. Nothing here concerns takt.
type canvas struct {
	context js.Value
	fill    color.NRGBA
}

func newCanvas(element js.Value, width, height float64) *canvas {
	density := js.Global().Get("devicePixelRatio").Float()
	element.Set("width", width*density)
	element.Set("height", height*density)
	context := element.Call("getContext", "2d")
	context.Call("scale", density, density)
	context.Set("font", "13px ui-monospace, monospace")
	context.Set("textBaseline", "top")
	return &canvas{context, color.NRGBA{A: 255}}
}

// use sets only what has changed, because every call into JavaScript is dear.
func (c *canvas) use(fill color.NRGBA) {
	if fill.R != c.fill.R || fill.G != c.fill.G || fill.B != c.fill.B {
		c.context.Set("fillStyle", fmt.Sprintf("#%02x%02x%02x", fill.R, fill.G, fill.B))
	}
	if fill.A != c.fill.A {
		c.context.Set("globalAlpha", float64(fill.A)/255)
	}
	c.fill = fill
}

func (c *canvas) clear(width, height float64) { c.context.Call("clearRect", 0, 0, width, height) }

func (c *canvas) Rect(x, y, width, height float64, fill color.NRGBA) {
	c.use(fill)
	c.context.Call("fillRect", x, y, width, height)
}

func (c *canvas) Disc(x, y, radius float64, fill color.NRGBA) {
	c.use(fill)
	c.context.Call("beginPath")
	c.context.Call("arc", x, y, radius, 0, 2*math.Pi)
	c.context.Call("fill")
}

func (c *canvas) Text(x, y float64, text string, fill color.NRGBA) {
	c.use(fill)
	c.context.Call("fillText", text, x, y)
}
