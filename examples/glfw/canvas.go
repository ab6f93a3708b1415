package main

import (
	"fmt"
	"image"
	"image/color"
	"math"

	"github.com/go-gl/gl/v2.1/gl"
	"github.com/go-gl/glfw/v3.3/glfw"
	"golang.org/x/image/font/basicfont"

	"github.com/takt/takt/examples/internal/scene"
)

// glCanvas draws in OpenGL 2.1, which needs no shaders. Nothing here concerns takt.
type glCanvas struct {
	face   *basicfont.Face
	glyphs *image.Alpha // one below another, from the space on
}

func openWindow() (*glfw.Window, *glCanvas, error) {
	glfw.WindowHint(glfw.Resizable, glfw.False)
	window, err := glfw.CreateWindow(scene.Width, scene.Height, "takt with GLFW", nil, nil)
	if err != nil {
		return nil, nil, err
	}
	window.MakeContextCurrent()
	if err := gl.Init(); err != nil {
		return nil, nil, fmt.Errorf("OpenGL 2.1: %w", err)
	}
	gl.Ortho(0, scene.Width, scene.Height, 0, -1, 1)
	gl.Enable(gl.BLEND)
	gl.BlendFuncSeparate(gl.SRC_ALPHA, gl.ONE_MINUS_SRC_ALPHA, gl.ONE, gl.ONE)

	c := &glCanvas{face: basicfont.Face7x13, glyphs: basicfont.Face7x13.Mask.(*image.Alpha)}
	size := c.glyphs.Rect.Size()
	gl.PixelStorei(gl.UNPACK_ALIGNMENT, 1)
	gl.TexParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, gl.NEAREST)
	gl.TexParameteri(gl.TEXTURE_2D, gl.TEXTURE_MAG_FILTER, gl.NEAREST)
	gl.TexImage2D(gl.TEXTURE_2D, 0, gl.ALPHA, int32(size.X), int32(size.Y), 0, gl.ALPHA, gl.UNSIGNED_BYTE, gl.Ptr(c.glyphs.Pix))
	return window, c, nil
}

func (*glCanvas) begin(width, height int) { gl.Viewport(0, 0, int32(width), int32(height)) }

func (*glCanvas) Rect(x, y, width, height float64, fill color.NRGBA) {
	gl.Color4ub(fill.R, fill.G, fill.B, fill.A)
	gl.Rectd(x, y, x+width, y+height)
}

func (*glCanvas) Disc(x, y, radius float64, fill color.NRGBA) {
	gl.Color4ub(fill.R, fill.G, fill.B, fill.A)
	gl.Begin(gl.TRIANGLE_FAN)
	sides := 8 + int(radius)
	for i := range sides {
		sin, cos := math.Sincos(2 * math.Pi * float64(i) / float64(sides))
		gl.Vertex2d(x+radius*cos, y+radius*sin)
	}
	gl.End()
}

func (c *glCanvas) Text(x, y float64, text string, fill color.NRGBA) {
	width, height := float64(c.face.Width), float64(c.face.Height)
	row := height / float64(c.glyphs.Rect.Dy())
	gl.Color4ub(fill.R, fill.G, fill.B, fill.A)
	gl.Enable(gl.TEXTURE_2D)
	gl.Begin(gl.QUADS)
	for _, char := range text {
		for _, corner := range [...]struct{ x, y float64 }{{0, 0}, {1, 0}, {1, 1}, {0, 1}} {
			gl.TexCoord2d(corner.x, (float64(char-' ')+corner.y)*row)
			gl.Vertex2d(x+corner.x*width, y+corner.y*height)
		}
		x += float64(c.face.Advance)
	}
	gl.End()
	gl.Disable(gl.TEXTURE_2D)
}
