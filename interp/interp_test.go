package interp_test

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/testkit/simtest"
	"github.com/takt/takt/interp"
)

func tick(index int64) takt.Tick { return takt.Tick{Index: index} }

// after is a frame that is a quarter of a tick past this one.
func after(index int64) takt.Frame { return takt.Frame{LastTick: index, Alpha: 0.25} }

func TestWhatIsDrawn(t *testing.T) {
	for name, c := range map[string]struct {
		play      func(*interp.Float)
		at, ahead float64
	}{
		"a first value":            {func(f *interp.Float) { f.Set(tick(9), 100) }, 100, 100},
		"a first value, set twice": {func(f *interp.Float) { f.Set(tick(9), 0); f.Set(tick(9), 100) }, 100, 100},
		"a move":                   {func(f *interp.Float) { f.Set(tick(8), 100); f.Set(tick(9), 108) }, 102, 110},
		"a move, set twice":        {func(f *interp.Float) { f.Set(tick(8), 100); f.Set(tick(9), 50); f.Set(tick(9), 108) }, 102, 110},
		"a move after a rest":      {func(f *interp.Float) { f.Set(tick(2), 0); f.Set(tick(3), 100); f.Set(tick(9), 108) }, 102, 110},
		"not set in the last tick": {func(f *interp.Float) { f.Set(tick(7), 0.3); f.Set(tick(8), 0.1) }, 0.1, 0.1},
		"a teleport, then a Set":   {func(f *interp.Float) { f.Set(tick(8), 0); f.Teleport(100); f.Set(tick(9), 108) }, 102, 110},
		"a Set, then a teleport":   {func(f *interp.Float) { f.Set(tick(8), 0); f.Set(tick(9), 8); f.Teleport(100) }, 100, 100},
		"placed before any tick":   {func(f *interp.Float) { f.Teleport(100); f.Set(tick(9), 108) }, 102, 110},
		"a world that wraps":       {func(f *interp.Float) { f.Set(tick(8), 636); f.Shift(-640); f.Set(tick(9), 4) }, -2, 6},
	} {
		var f interp.Float
		c.play(&f)
		simtest.Equal(t, name, [2]float64{f.At(after(9)), f.Ahead(after(9))}, [2]float64{c.at, c.ahead})
	}
}

func TestAPointMovesOnBothAxes(t *testing.T) {
	var p interp.Point
	p.Teleport(10, 476)
	p.Shift(0, -480)
	p.Set(tick(1), 18, 4)
	simtest.Equal(t, "at", fmt.Sprint(p.At(after(1))), "12 -2")
	simtest.Equal(t, "ahead", fmt.Sprint(p.Ahead(after(1))), "20 6")
}

func TestAnAngleTurnsTheShorterWay(t *testing.T) {
	const degree = math.Pi / 180
	for _, c := range [][4]float64{{350, 10, -5, 15}, {10, 350, 365, 345}, {-170, 170, 185, 165}, {10, 750, 735, 755}, {0, 160, 40, 200}} {
		var a interp.Angle
		a.Teleport(c[0] * degree)
		a.Set(tick(1), c[1]*degree)
		simtest.Near(t, fmt.Sprint(c, " at"), a.At(after(1))/degree, c[2], 1e-9)
		simtest.Near(t, fmt.Sprint(c, " ahead"), a.Ahead(after(1))/degree, c[3], 1e-9)
	}
}

func TestAVariableStepIsDrawnWhole(t *testing.T) {
	stepper := simtest.Started(t, takt.Config{Policy: takt.Variable})
	var f interp.Float
	for ms := 7.0; ms < 50; ms += 7 {
		frame := stepper.Advance(time.Duration(ms) * time.Millisecond)
		for tick := range frame.Ticks() {
			f.Set(tick, ms)
		}
		simtest.Equal(t, "at and ahead", [2]float64{f.At(frame), f.Ahead(frame)}, [2]float64{ms, ms})
	}
}

func TestExtrapolationTrailsNoMoreThanAnEnginesOwnLoopAndDoesNotJudder(t *testing.T) {
	const frames = 144 * 20
	stepper, noise := simtest.Started(t, takt.Config{Pacing: takt.PaceHost, LowLatency: true}), simtest.Noise(1, 300*time.Microsecond)
	var x interp.Float // in ms of game time, so that the truth is the clock
	var last, trail, enginesTrail float64
	for k := range int64(frames) {
		now := takt.Hz(144).Duration(k + 1)
		frame := stepper.Advance(now + noise())
		for tick := range frame.Ticks() {
			x.Set(tick, tick.Time.Seconds()*1000)
		}
		drawn, truth := x.Ahead(frame), now.Seconds()*1000
		if k >= frames/2 {
			simtest.Near(t, "step", drawn-last, 1000.0/144, 0.05)
			trail += (truth - drawn) / (frames / 2)
			enginesTrail += math.Abs(truth-math.Round(truth*0.06)/0.06) / (frames / 2)
		}
		last = drawn
	}
	simtest.Near(t, "ms behind", trail, 0, 0.05)
	simtest.Near(t, "ms that the engine's own loop is off", enginesTrail, 4.2, 0.1)
}

type vector struct{ x, y, z float64 }

func (a vector) lerp(b vector, t float64) vector {
	return vector{a.x + (b.x-a.x)*t, a.y + (b.y-a.y)*t, a.z + (b.z-a.z)*t}
}

func TestAValueOfTheUsersTypeAllocatesNothing(t *testing.T) {
	var v interp.Value[vector]
	origin := 640.0
	simtest.Equal(t, "allocations", testing.AllocsPerRun(10, func() {
		v.Teleport(vector{636, 0, 4})
		v.Shift(func(at vector) vector { return vector{at.x - origin, at.y, at.z} })
		v.Set(tick(1), vector{4, 4, 0})
		if v.At(after(1), vector.lerp) != (vector{-2, 1, 3}) || v.Ahead(after(1), vector.lerp) != (vector{6, 5, -1}) {
			t.Fatal(v)
		}
	}), 0)
}

// BenchmarkSetAndRead moves and draws 1,024 entities. An op is one Set and one At.
func BenchmarkSetAndRead(b *testing.B) {
	const count = 1024
	var entities [count]struct {
		float interp.Float
		point interp.Point
		angle interp.Angle
		value interp.Value[vector]
		drawn float64
	}
	for name, move := range map[string]func(takt.Tick, takt.Frame, float64){
		"Float": func(t takt.Tick, f takt.Frame, x float64) {
			for i := range entities {
				entities[i].float.Set(t, x)
				entities[i].drawn = entities[i].float.At(f)
			}
		},
		"Point": func(t takt.Tick, f takt.Frame, x float64) {
			for i := range entities {
				entities[i].point.Set(t, x, x)
				entities[i].drawn = math.Abs(real(complex(entities[i].point.At(f))))
			}
		},
		"Angle": func(t takt.Tick, f takt.Frame, x float64) {
			for i := range entities {
				entities[i].angle.Set(t, x)
				entities[i].drawn = entities[i].angle.At(f)
			}
		},
		"Value": func(t takt.Tick, f takt.Frame, x float64) {
			for i := range entities {
				entities[i].value.Set(t, vector{x, x, x})
				entities[i].drawn = entities[i].value.At(f, vector.lerp).z
			}
		},
	} {
		b.Run(name, func(b *testing.B) {
			for index := range int64(b.N/count + 1) {
				move(tick(index), after(index), float64(index%7))
			}
		})
	}
}
