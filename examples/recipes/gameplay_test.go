package recipes

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/input"
	"github.com/takt/takt/internal/testkit/simtest"
	"github.com/takt/takt/interp"
	"github.com/takt/takt/job"
	"github.com/takt/takt/timer"
)

const worldWidth = 100

type Ship struct {
	x, y, speed float64
	shown       interp.Point
}

func moveShip(ship *Ship, tick takt.Tick) {
	ship.x += ship.speed * tick.Delta.Seconds()
	if ship.x >= worldWidth {
		ship.x -= worldWidth
		ship.shown.Shift(-worldWidth, 0)
	}
	ship.shown.Set(tick, ship.x, ship.y)
}

func TestDrawObjectsBetweenTicks(t *testing.T) {
	ship, last := Ship{speed: 144}, 0.0
	for _, frame := range simtest.New(t, takt.Config{FrameRate: takt.Hz(144)}, clock.SimConfig{}).Play(3 * time.Second) {
		for tick := range frame.Ticks() {
			moveShip(&ship, tick)
		}
		x, _ := ship.shown.At(frame.Frame)
		if frame.LastTick > 2 {
			simtest.Near(t, "step", math.Remainder(x-last, worldWidth), 1, 1e-3)
		}
		last = x
	}
}

type Key rune

// keyboard reports one key in each poll.
type keyboard struct{ last Key }

func (k *keyboard) PollKeys(pressed func(Key)) {
	k.last++
	pressed(k.last)
}

func giveEachKeyToOneTick(ctx context.Context, loop *takt.Loop, window *keyboard, step func(takt.Tick, []Key)) error {
	keys, err := input.NewBuffer[Key](input.Config{})
	if err != nil {
		return err
	}
	for frame := range loop.Frames(ctx) {
		window.PollKeys(func(key Key) { keys.Push(key) })
		for tick := range frame.Ticks() {
			pressed, _ := keys.Take() // the second result counts keys lost to a full buffer
			step(tick, pressed)
		}
	}
	return loop.Err()
}

func TestGiveEachKeyToOneTick(t *testing.T) {
	runFor(t, 100*ms, func(ctx context.Context, t *testing.T) {
		var got string
		loop := newLoop(t, takt.Config{TickRate: takt.Hz(20), FrameRate: takt.Hz(50), KeepJitter: true})
		timedOut(t, giveEachKeyToOneTick(ctx, loop, new(keyboard), func(tick takt.Tick, keys []Key) { got += fmt.Sprint(tick.Index, keys) }))
		simtest.Equal(t, "the ticks and their keys", got, "1 [1 2 3]2 [4 5]")
	})
}

func stampKeys(ctx context.Context, loop *takt.Loop, onKey func(func(Key)), step func(takt.Tick, []input.Event[Key])) error {
	keys, err := input.NewStamped[Key](input.Config{})
	if err != nil {
		return err
	}
	onKey(func(key Key) { keys.Push(key, loop.Now()) }) // on any goroutine
	for frame := range loop.Frames(ctx) {
		keys.Mark(frame)
		for tick := range frame.Ticks() {
			events, _ := keys.Take(tick) // each has a Value and a Fraction of the tick
			step(tick, events)
		}
	}
	return loop.Err()
}

func TestStampKeys(t *testing.T) {
	runFor(t, 100*ms, func(ctx context.Context, t *testing.T) {
		var got string
		loop := newLoop(t, takt.Config{TickRate: takt.Hz(30), FrameRate: takt.Hz(10), KeepJitter: true})
		onKey := func(pressed func(Key)) { time.AfterFunc(50*ms, func() { pressed(7) }) }
		timedOut(t, stampKeys(ctx, loop, onKey, func(_ takt.Tick, events []input.Event[Key]) { got += fmt.Sprintf("%.3v", events) }))
		simtest.Equal(t, "each tick's events", got, "[][{007 0.5}][]")
	})
}

func runTimers(ctx context.Context, loop *takt.Loop, handle func(string)) error {
	var timers timer.Set[string]
	timers.After(timer.GameTime(3*time.Second), "explode")
	for frame := range loop.Frames(ctx) {
		for tick := range frame.Ticks() {
			for fired := range timers.Advance(tick) {
				handle(fired.Payload)
			}
		}
	}
	return loop.Err()
}

func TestRunTimers(t *testing.T) {
	runFor(t, 10*time.Second, func(ctx context.Context, t *testing.T) {
		loop, got := newLoop(t, takt.Config{}), ""
		simtest.Must(t, loop.SetScale(0.5))
		timedOut(t, runTimers(ctx, loop, func(event string) { got += fmt.Sprint(event, " at ", loop.Latest().UITime) }))
		simtest.Equal(t, "what fired", got, "explode at 6s")
	})
}

type savedGame struct{ Timers timer.Set[string] }

func loadAGame(saved []byte, game *savedGame) (*takt.Loop, error) {
	if err := json.Unmarshal(saved, game); err != nil { // game.Timers is a timer.Set
		return nil, err
	}
	return takt.New(takt.Config{SavedTick: game.Timers.Now(), LowLatency: true})
}

func TestLoadAGame(t *testing.T) {
	runFor(t, time.Second, func(ctx context.Context, t *testing.T) {
		var before, after savedGame
		before.Timers.Advance(takt.Tick{Index: 600, Time: 10 * time.Second})
		before.Timers.After(timer.Ticks(30), "explode")
		saved, err := json.Marshal(before)
		simtest.Must(t, err)
		loop, err := loadAGame(saved, &after)
		simtest.Must(t, err)
		defer loop.Close()
		var firedOn int64
		for frame := range loop.Frames(ctx) {
			for tick := range frame.Ticks() {
				for range after.Timers.Advance(tick) {
					firedOn = tick.Index
				}
			}
		}
		simtest.Equal(t, "the tick", firedOn, 630)
	})
}

func loadInTheBackground(ctx context.Context, loop *takt.Loop, loadNearby func(context.Context, float64) error, camera float64) error {
	streaming, err := job.New(loadNearby, job.Config{MinGap: 15 * time.Millisecond})
	if err != nil {
		return err
	}
	for frame := range loop.Frames(ctx) {
		if _, err := streaming.Start(frame.Stamp, camera); err != nil { // the last run's error
			return err
		}
	}
	return streaming.Close()
}

func TestLoadInTheBackground(t *testing.T) {
	runFor(t, time.Second, func(ctx context.Context, t *testing.T) {
		runs := 0
		load := func(context.Context, float64) error { runs++; time.Sleep(45 * ms); return nil }
		simtest.Must(t, loadInTheBackground(ctx, newLoop(t, takt.Config{TickRate: takt.Hz(100)}), load, 0))
		simtest.Equal(t, "runs", runs, 20)
	})
}
