package history_test

import (
	"fmt"
	"math"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/history"
	"github.com/takt/takt/internal/testkit/simtest"
)

const ms = time.Millisecond

func newBuffer(t *testing.T, capacity int) *history.Buffer[float64] {
	buffer, err := history.New[float64](capacity)
	simtest.Must(t, err)
	return buffer
}

func blend(from, to, fraction float64, ok bool) float64 {
	if !ok {
		return -1
	}
	return from + (to-from)*fraction
}

func TestASecondGoroutineDrawsEvenly(t *testing.T) {
	const delay = 50 * ms // a frame, and three ticks
	for _, frameRate := range []takt.Rate{{}, takt.Hz(144)} {
		synctest.Test(t, func(t *testing.T) {
			loop, err := takt.New(takt.Config{TickRate: takt.Hz(30), FrameRate: frameRate, KeepJitter: true})
			simtest.Must(t, err)
			states := newBuffer(t, 16)
			states.Put(0, 0)
			var game sync.WaitGroup
			game.Go(func() {
				for frame := range loop.Frames(t.Context()) {
					for tick := range frame.Ticks() {
						time.Sleep(5 * ms)
						states.Put(tick.Index, float64(tick.Index))
					}
					states.Mark(frame)
				}
			})
			drawn := drawThroughControls(t, loop, func() float64 { return blend(states.At(loop.Now() - delay)) })
			simtest.Must(t, loop.Close())
			game.Wait()
			simtest.Near(t, "ticks drawn", drawn, 30*(1+0.3+3+1)-1-30*delay.Seconds(), 3)
		})
	}
}

// drawThroughControls draws at 144 Hz, for a second at each speed.
func drawThroughControls(t *testing.T, loop *takt.Loop, draw func() float64) (last float64) {
	const settling = 13 // frames: the delay, and a frame of the loop
	previous := 1.0
	for second, speed := range []float64{1, 0.3, 0, 3, 1} {
		loop.Resume()
		if speed == 0 {
			loop.Pause()
		} else {
			simtest.Must(t, loop.SetScale(speed))
		}
		for k := range 144 {
			time.Sleep(takt.Hz(144).Interval())
			now, what := draw(), fmt.Sprint("second ", second, ", frame ", k)
			switch step := (now - last) * 144 / 30; {
			case second == 0 && k < 2*settling:
			case k >= settling:
				simtest.Near(t, what, step, speed, 1e-4)
			default:
				simtest.Near(t, what, step, (speed+previous)/2, math.Abs(speed-previous)/2+1e-4)
			}
			last = now
		}
		previous = speed
	}
	return last
}

func TestTicksMayComeWithGapsAndOutOfOrder(t *testing.T) {
	states := newBuffer(t, 3)
	simtest.Equal(t, "empty", blend(states.AtTick(1)), -1)
	for _, tick := range []int64{10, 20, 4, 14, 2, 20} { // 4 is forgotten, and 2 is too early
		states.Put(tick, float64(tick*tick))
	}
	for tick, want := range map[float64]float64{
		4: 100, 10: 100, 11: 124, 14: 196, 18.5: 349, 20: 400, 99: 400, math.Inf(1): 400, math.Inf(-1): 100, math.NaN(): -1,
	} {
		simtest.Equal(t, fmt.Sprint("tick ", tick), blend(states.AtTick(tick)), want)
	}
}

func TestMarksCoverASecondAtAnyFrameRateAndSurviveAClockThatGoesBack(t *testing.T) {
	states := newBuffer(t, 128)
	stepper, err := takt.NewStepper(takt.Config{TickRate: takt.Hz(100), KeepJitter: true})
	simtest.Must(t, err)
	play := func(from, to time.Duration) {
		for now := from; now <= to; now += 50 * time.Microsecond {
			frame := stepper.Advance(now)
			states.Put(frame.LastTick, float64(frame.LastTick))
			states.Mark(frame)
		}
	}
	simtest.Equal(t, "with no mark", blend(states.At(0)), -1)
	play(0, 3*time.Second)
	simtest.Near(t, "a second ago", blend(states.At(2005*ms)), 199.5, 1e-9)
	simtest.Equal(t, "the future", blend(states.At(time.Hour)), 299)
	play(-time.Hour, -time.Hour+100*ms)
	simtest.Near(t, "after a jump", blend(states.At(-time.Hour+50*ms)), 304, 1e-9)
}

func TestNothingIsAllocated(t *testing.T) {
	states, tick := newBuffer(t, 4), int64(0)
	simtest.Equal(t, "allocations", testing.AllocsPerRun(100, func() {
		tick++
		states.Put(tick, 1)
		states.Mark(takt.Frame{Stamp: time.Duration(tick) * ms, LastTick: tick})
		states.At(time.Duration(tick) * ms)
	}), 0)
}

func TestABadCapacityIsNamed(t *testing.T) {
	_, err := history.New[int](1)
	simtest.Equal(t, "error", fmt.Sprint(err), "history: the capacity is 1; want from 2 to 1048576")
}

func TestARewindKeepsWithinItsLimit(t *testing.T) {
	states := newBuffer(t, 64)
	simtest.Equal(t, "empty", blend(states.Rewind(1, 12)), -1)
	for tick := int64(1); tick <= 100; tick++ {
		states.Put(tick, float64(tick))
	}
	for claim, want := range map[float64]float64{93.25: 93.25, 88: 88, 87.9: 88, -1e300: 88, math.Inf(-1): 88, 101: 100, math.Inf(1): 100} {
		simtest.Equal(t, fmt.Sprint("a claim of ", claim), blend(states.Rewind(claim, 12)), want)
	}
	simtest.Equal(t, "NaN", blend(states.Rewind(math.NaN(), 12)), -1)
	states.Clear()
	states.Put(3, 3)
	simtest.Equal(t, "after Clear", blend(states.Rewind(100, 12)), 3)
}

func TestVariableStepsAreDrawnEvenly(t *testing.T) {
	stepper := simtest.Started(t, takt.Config{Policy: takt.Variable})
	states, err := history.New[time.Duration](8)
	simtest.Must(t, err)
	for _, now := range []time.Duration{10, 20, 50, 55, 80} {
		frame := stepper.Advance(now * time.Millisecond)
		states.Put(frame.LastTick, frame.GameTime)
		states.Mark(frame)
	}
	for now := 10 * time.Millisecond; now <= 80*time.Millisecond; now += 7 * time.Millisecond {
		from, to, fraction, _ := states.At(now)
		simtest.Near(t, "the game time drawn", from+time.Duration(fraction*float64(to-from)), now, 1)
	}
}
