package takt_test

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/internal/testkit/simtest"
)

func TestALateReaderOfReadyLosesNoTick(t *testing.T) {
	for _, keepsChannel := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			loop, inbox := simtest.NewLoop(t, takt.Config{TickRate: takt.Hz(100), Pacing: takt.PaceServer}), time.After(55*ms)
			var counts []int
			for ready := loop.Ready(); loop.Latest().LastTick < 20; {
				select {
				case <-ready:
					asked := time.Now()
					counts = append(counts, simtest.Next(t, loop).TickCount)
					simtest.Equal(t, "time that Next waited", time.Since(asked), 0)
				case <-inbox:
					time.Sleep(100 * ms)
				}
				if !keepsChannel {
					ready = loop.Ready()
				}
			}
			simtest.Equal(t, "ticks in each frame", [11]int(counts), [...]int{1, 1, 1, 1, 1, 10, 1, 1, 1, 1, 1})
			simtest.Equal(t, "time", loop.Now(), 200*ms)
		})
	}
}

func TestWaitingInASelectIsNotWork(t *testing.T) {
	for keepsChannel, draw := range map[bool]time.Duration{false: 2 * ms, true: 0} {
		synctest.Test(t, func(t *testing.T) {
			seen := new(simtest.Witness)
			loop := simtest.NewLoop(t, takt.Config{TickRate: takt.Hz(100), Observers: []takt.Observer{seen}})
			for ready := loop.Ready(); len(seen.Timings) < 3; {
				<-ready
				time.Sleep(100 * us) // the reader is a little late
				for range simtest.Next(t, loop).Ticks() {
					time.Sleep(ms)
				}
				time.Sleep(2 * ms)
				if !keepsChannel {
					ready = loop.Ready()
				}
			}
			worked := 100*us + ms + draw
			simtest.Equal(t, "timing", seen.Timings[2], takt.Timing{
				Ready: 20*ms + worked, Deadline: 30 * ms, Start: 30*ms + 100*us, End: 30*ms + worked, Interval: 10 * ms,
				Update: ms, Draw: draw, Drawn: true,
			})
			simtest.Equal(t, "stamp", seen.Frames[2].Stamp, 30*ms)
		})
	}
}

func TestReadyEndsTheWorkUnderAHostToo(t *testing.T) {
	sim := clock.NewSim(clock.SimConfig{})
	loop := simtest.NewLoop(t, takt.Config{FrameRate: takt.Hz(50), Pacing: takt.PaceHost, Clock: sim})
	for range 10 {
		<-loop.Ready()
		simtest.Next(t, loop)
		sim.Advance(4 * ms)
	}
	simtest.Near(t, "headroom", loop.Headroom(), 0.8, 1e-9)
}

func TestReadyFollowsControls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		loop := simtest.NewLoop(t, takt.Config{TickRate: takt.Every(time.Hour)})
		ready := loop.Ready()
		time.AfterFunc(time.Second, func() { simtest.Must(t, loop.SetTickRate(takt.Hz(100))) })
		<-ready
		simtest.Equal(t, "woken by a higher rate at", loop.Now(), time.Second)
		simtest.Next(t, loop)

		time.Sleep(20 * ms) // the signal is given, and not read
		simtest.Must(t, loop.SetTickRate(takt.Hz(1)))
		<-ready
		simtest.Equal(t, "put off by a lower rate until", loop.Now(), 2*time.Second)

		simtest.Must(t, loop.SetTickRate(takt.Every(time.Hour)))
		simtest.Equal(t, "a frame that Ready has announced stays due", simtest.Next(t, loop).Stamp, 2*time.Second)
	})
}

func TestNextAndFramesStillWaitOnceReadyHasBeenUsed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		loop := simtest.NewLoop(t, takt.Config{TickRate: takt.Hz(100)})
		ready := loop.Ready()
		for k := range time.Duration(3) {
			time.Sleep(ms)
			simtest.Equal(t, "stamp", simtest.Next(t, loop).Stamp, (k+1)*10*ms)
		}
		for frame := range loop.Frames(t.Context()) {
			if frame.Index == 5 {
				break
			}
		}
		<-ready
		simtest.Equal(t, "ready again at", loop.Now(), 60*ms)
	})
}

func TestReadyRepeatsExactlyOnASimulatedClock(t *testing.T) {
	sim := clock.NewSim(clock.SimConfig{})
	loop := simtest.NewLoop(t, takt.Config{TickRate: takt.Hz(100), Clock: sim})
	sim.At(10005*ms, func() { simtest.Must(t, loop.Close()) })
	for k := time.Duration(1); ; k++ {
		<-loop.Ready()
		if _, err := loop.Next(t.Context()); err != nil {
			simtest.Equal(t, "the end", [2]bool{err == takt.ErrClosed, k == 1001}, [2]bool{true, true}) //nolint:errorlint // it is not wrapped
			break
		}
		runtime.Gosched()
		sim.Advance(3 * ms)
		simtest.Equal(t, "the time after a frame", sim.Now(), k*10*ms+3*ms)
	}
}

func TestAKeptChannelDeliversOnASimulatedClock(t *testing.T) {
	loop := simtest.NewLoop(t, takt.Config{Clock: clock.NewSim(clock.SimConfig{})})
	for ready := loop.Ready(); loop.Latest().Index < 600; simtest.Next(t, loop) {
		<-ready
	}
	simtest.Equal(t, "ticks", loop.Latest().LastTick, 600)
}

func TestOnlyReadyStartsAGoroutineAndCloseEndsIt(t *testing.T) {
	before := goleak.IgnoreCurrent()
	loop := simtest.NewLoop(t, takt.Config{TickRate: takt.Hz(500)})
	simtest.Next(t, loop)
	simtest.Must(t, goleak.Find(before, jsEventLoop))

	ready := loop.Ready()
	simtest.Must(t, loop.Close())
	for range ready { // ends when the channel is closed
		continue
	}
	_, err := loop.Next(t.Context())
	simtest.Equal(t, "error", err, takt.ErrClosed)
	simtest.Must(t, goleak.Find(before, jsEventLoop))

	closed := simtest.NewLoop(t, takt.Config{})
	simtest.Must(t, closed.Close())
	<-closed.Ready()
}

// On the real clock, for the race detector. A failure is a hang, or a frame that goes unobserved.
func TestReadyUnderAStormOfControls(t *testing.T) {
	for range 20 {
		seen := new(simtest.Witness)
		loop := simtest.NewLoop(t, takt.Config{TickRate: takt.Hz(5000), Observers: []takt.Observer{seen}})
		var storm sync.WaitGroup
		storm.Go(func() {
			for k := 0; loop.Latest().Index < 30; k++ {
				simtest.Must(t, loop.SetTickRate(takt.Hz(2000+k%2*3000)))
				time.Sleep(50 * us)
			}
			simtest.Must(t, loop.Close())
		})
		made := 0
		for k := 0; ; k++ {
			if k%3 > 0 {
				<-loop.Ready()
			}
			if _, err := loop.Next(context.Background()); err != nil {
				break
			}
			made++
		}
		storm.Wait()
		simtest.Equal(t, "frames observed", len(seen.Frames), made)
	}
}

// sharedInstant is instant for two goroutines. A real sleep would allocate on js/wasm.
type sharedInstant struct{ now atomic.Int64 }

func (c *sharedInstant) Now() time.Duration                  { return time.Duration(c.now.Load()) }
func (c *sharedInstant) Sleep(until time.Duration) bool      { c.Spin(until); return true }
func (c *sharedInstant) Spin(to time.Duration) time.Duration { c.now.Store(int64(to)); return to }
func (c *sharedInstant) Wake()                               {}

func TestReadyAllocatesNothing(t *testing.T) {
	loop := simtest.NewLoop(t, takt.Config{Clock: new(sharedInstant)})
	simtest.Equal(t, "allocations", testing.AllocsPerRun(50, func() {
		<-loop.Ready()
		_, _ = loop.Next(context.Background())
	}), 0)
}
