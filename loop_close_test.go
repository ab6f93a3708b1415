package takt_test

import (
	"bytes"
	"context"
	"fmt"
	"runtime"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/capture"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/internal/testkit/simtest"
)

func TestCloseRacingNextObservesEveryFrameOnce(t *testing.T) {
	for range 200 {
		seen := new(simtest.Witness)
		loop := simtest.NewLoop(t, takt.Config{Clock: clock.NewSim(clock.SimConfig{}), Observers: []takt.Observer{seen}})
		var closer sync.WaitGroup
		closer.Go(func() { _ = loop.Close() })
		made := 0
		for _, err := loop.Next(t.Context()); err == nil; _, err = loop.Next(t.Context()) {
			made++
			if made%16 == 0 {
				runtime.Gosched()
			}
		}
		simtest.Equal(t, "frames observed", len(seen.Frames), made)
		closer.Wait()
	}
}

func TestCancelThenCloseKeepsTheContextsError(t *testing.T) {
	loop := simtest.NewLoop(t, takt.Config{Clock: clock.NewSim(clock.SimConfig{})})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	for range loop.Frames(ctx) {
		cancel()
		simtest.Must(t, loop.Close())
	}
	simtest.Equal(t, "Err", loop.Err(), context.Canceled)
	simtest.Must(t, loop.Close())
	simtest.Equal(t, "Err after another Close", loop.Err(), context.Canceled)
}

// closeElsewhere calls Close on another goroutine, and returns once that has returned or is waiting.
func closeElsewhere(t *testing.T, loop *takt.Loop, then func()) {
	go func() {
		simtest.Must(t, loop.Close())
		then()
	}()
	synctest.Wait()
}

func TestCloseFromASignalHandlerLetsAFrameFromNextFinish(t *testing.T) {
	simtest.SkipWithoutStacks(t) // a browser has no signals, and no frame runs beside another callback
	for name, c := range map[string]struct {
		beforeTicks, handlerClosesRecorder, gameCloses bool
		tickCost                                       time.Duration
	}{
		"in a tick":                        {},
		"in a long tick":                   {tickCost: time.Minute},
		"before the ticks":                 {beforeTicks: true, tickCost: time.Minute},
		"the handler closes the recorder":  {handlerClosesRecorder: true, tickCost: 10 * ms},
		"the game closes, and has no Next": {gameCloses: true, tickCost: time.Minute},
	} {
		synctest.Test(t, func(t *testing.T) {
			var file bytes.Buffer
			recorder, err := capture.NewRecorder(&file, capture.Config{})
			simtest.Must(t, err)
			loop := simtest.NewLoop(t, takt.Config{Observers: []takt.Observer{recorder}})
			signal := func() {
				closeElsewhere(t, loop, func() {
					if c.handlerClosesRecorder {
						simtest.Must(t, recorder.Close())
					}
				})
				time.Sleep(c.tickCost)
			}
			for frame, err := loop.Next(t.Context()); err == nil; frame, err = loop.Next(t.Context()) {
				if frame.Index == 5 && c.beforeTicks {
					signal()
				}
				for tick := range frame.Ticks() {
					if frame.Index == 5 && !c.beforeTicks {
						signal()
					}
					simtest.Must(t, recorder.Input(tick.Index, []byte{'0' + byte(tick.Index)}))
				}
				if frame.Index == 5 && c.gameCloses {
					simtest.Must(t, loop.Close())
					break
				}
			}
			simtest.Must(t, recorder.Close())

			reader, err := capture.NewReader(&file)
			simtest.Must(t, err)
			var inputs []byte
			for frame := range reader.Replay() {
				inputs = append(inputs, reader.Input(frame.LastTick)...)
			}
			simtest.Equal(t, name, fmt.Sprintf("%s %v", inputs, reader.Err()), "12345 <nil>")
		})
	}
}

// An engine runs the game on a goroutine of its own, and main closes the loop once that has stopped.
func TestCloseEndsTheFrameOfAGoroutineThatHasStopped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		seen := new(simtest.Witness)
		loop := simtest.NewLoop(t, takt.Config{Observers: []takt.Observer{seen}})
		var engine sync.WaitGroup
		engine.Go(func() {
			for range 3 {
				for range simtest.Next(t, loop).Ticks() {
					time.Sleep(ms)
				}
			}
		})
		engine.Wait()
		simtest.Must(t, loop.Close())
		simtest.Equal(t, "frames observed", len(seen.Frames), 3)
	})
}

func TestCloseOnTheGamesGoroutineDoesNotWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		seen := new(simtest.Witness)
		loop := simtest.NewLoop(t, takt.Config{TickRate: takt.Hz(100), Observers: []takt.Observer{seen}})
		for range simtest.Next(t, loop).Ticks() {
			simtest.Must(t, loop.Close())
			simtest.Equal(t, "frames observed, and the time", fmt.Sprint(len(seen.Frames), loop.Now()), "1 10ms")
		}
	})
}
