package interp_test

import (
	"fmt"
	"math"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/interp"
)

func Example() {
	stepper, _ := takt.NewStepper(takt.Config{TickRate: takt.Hz(10)})
	x := 80.0
	var shown interp.Float
	for now := time.Duration(0); now <= 400*time.Millisecond; now += 50 * time.Millisecond {
		frame := stepper.Advance(now)
		for tick := range frame.Ticks() {
			x += 8
			if x >= 100 { // the world wraps
				x -= 100
				shown.Shift(-100)
			}
			shown.Set(tick, x)
		}
		if frame.LastTick > 0 {
			fmt.Print(shown.At(frame), ";")
		}
	}
	// Output: 88;88;88;92;-4;0;4;
}

// halfway is a frame that lies half a tick past the second.
var halfway = takt.Frame{LastTick: 2, Alpha: 0.5}

func ExamplePoint() {
	var ship interp.Point
	ship.Set(takt.Tick{Index: 1}, 0, 0)
	ship.Set(takt.Tick{Index: 2}, 10, 4)
	fmt.Println(ship.At(halfway))
	fmt.Println(ship.Ahead(halfway)) // for the player's own ship

	ship.Teleport(100, 100)
	fmt.Println(ship.At(halfway))
	// Output:
	// 5 2
	// 15 6
	// 100 100
}

func ExampleAngle() {
	const degree = math.Pi / 180
	var heading interp.Angle
	heading.Set(takt.Tick{Index: 1}, 350*degree)
	heading.Set(takt.Tick{Index: 2}, 30*degree)
	fmt.Printf("%.0f degrees\n", heading.At(halfway)/degree)
	// Output: 10 degrees
}

func ExampleValue() {
	type tint struct{ red, blue float64 }
	blend := func(from, to tint, share float64) tint {
		return tint{from.red + (to.red-from.red)*share, from.blue + (to.blue-from.blue)*share}
	}
	var sky interp.Value[tint]
	sky.Set(takt.Tick{Index: 1}, tint{red: 1})
	sky.Set(takt.Tick{Index: 2}, tint{blue: 1})
	fmt.Printf("%+v\n", sky.At(halfway, blend))
	// Output: {red:0.5 blue:0.5}
}
