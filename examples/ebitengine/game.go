package main

import (
	"encoding/json"
	"hash/crc32"
	"math"
	"math/rand/v2"
	"time"

	"github.com/hajimehoshi/ebiten/v2"
	"github.com/hajimehoshi/ebiten/v2/inpututil"

	taktebiten "github.com/takt/takt/contrib/ebiten"
	"github.com/takt/takt/interp"
)

const width, height, margin = 640, 400, 40

// body moves in pixels a second. What is exported is the game's state, and the rest is for the picture.
type body struct {
	X, Y, DX, DY, Heading float64

	place interp.Point
	angle interp.Angle
}

type game struct {
	Ship  body
	Rocks [9]body

	duration time.Duration
}

func (g *game) start(seed uint64) {
	random := rand.New(rand.NewPCG(seed, 0))
	g.Ship = body{X: width / 2, Y: height / 2}
	for i := range g.Rocks {
		g.Rocks[i] = body{X: width * random.Float64(), Y: height * random.Float64(), DX: 90 * random.NormFloat64(), DY: 90 * random.NormFloat64()}
	}
}

func (g *game) Update() error {
	if g.duration > 0 && taktebiten.Tick().Time > g.duration {
		return ebiten.Termination
	}
	dt := 1 / float64(ebiten.TPS())
	g.Ship.steer(dt)
	g.Ship.move(dt)
	for i := range g.Rocks {
		g.Rocks[i].Heading += dt
		g.Rocks[i].move(dt)
	}
	if inpututil.IsKeyJustPressed(ebiten.KeyH) {
		findPaths()
	}
	return togglePause()
}

func togglePause() error {
	if !inpututil.IsKeyJustPressed(ebiten.KeyP) {
		return nil
	}
	if taktebiten.Frame().Paused {
		taktebiten.Loop().Resume()
	} else {
		taktebiten.Loop().Pause()
	}
	return nil
}

func (b *body) steer(dt float64) {
	if ebiten.IsKeyPressed(ebiten.KeyArrowLeft) {
		b.Heading -= 4 * dt
	}
	if ebiten.IsKeyPressed(ebiten.KeyArrowRight) {
		b.Heading += 4 * dt
	}
	if ebiten.IsKeyPressed(ebiten.KeyArrowUp) {
		b.DX, b.DY = b.DX+300*dt*math.Cos(b.Heading), b.DY+300*dt*math.Sin(b.Heading)
	}
	if inpututil.IsMouseButtonJustPressed(ebiten.MouseButtonLeft) {
		x, y := ebiten.CursorPosition()
		b.X, b.Y = float64(x), float64(y)
		b.place.Teleport(b.X, b.Y)
	}
}

func (b *body) move(dt float64) {
	b.X, b.Y = b.X+b.DX*dt, b.Y+b.DY*dt
	dx, dy := wrap(b.X, width), wrap(b.Y, height)
	b.X, b.Y = b.X+dx, b.Y+dy
	b.place.Shift(dx, dy)
	b.place.Set(taktebiten.Tick(), b.X, b.Y)
	b.angle.Set(taktebiten.Tick(), b.Heading)
}

// wrap returns what brings a body that has left the screen back on its other side.
func wrap(at, size float64) float64 {
	around := size + 2*margin
	return -around * math.Floor((at+margin)/around)
}

// findPaths stands for slow code.
func findPaths() {
	for began := time.Now(); time.Since(began) < 80*time.Millisecond; {
		continue
	}
}

func (g *game) save() []byte {
	state, _ := json.Marshal(g) // it holds only finite numbers
	return state
}

func (g *game) load(state []byte) error { return json.Unmarshal(state, g) }

func (g *game) checksum() uint64 { return uint64(crc32.ChecksumIEEE(g.save())) }

func (*game) Layout(int, int) (int, int) { return width, height }
