package fleet_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/fleet"
	"github.com/takt/takt/internal/testkit/simtest"
)

// churn is goroutines and ticks that do everything to each other's loops at random.
type churn struct {
	*rig
	actors                              [64]atomic.Pointer[actor]
	ticks, added, hooks                 atomic.Int64
	accepted, ran, notRun, callsRefused atomic.Int64
}

// actor has state with no lock, so the race detector sees any two turns that overlap.
type actor struct {
	*fleet.Loop
	turns int
	ended bool
}

func (c *churn) control(random *rand.Rand, l *fleet.Loop) {
	switch random.IntN(12) {
	case 0:
		l.Pause()
	case 1, 2, 3:
		l.Resume()
	case 4:
		_ = l.SetTickRate(takt.Hz(200 + random.IntN(5000)))
	case 5:
		l.Stop()
	case 6:
		l.SleepUntil(random.Int64N(100))
	case 7:
		l.Wake()
	default:
		_, _, _, _, _ = l.Ledger(), l.Done(), l.Err(), c.Stats(), c.Costliest(2)
	}
}

// turn is a tick or a posted function, which may block or panic.
func (c *churn) turn(a *actor, luck int) {
	a.turns++
	if a.ended {
		c.t.Error("a turn came after OnStop")
	}
	switch luck {
	case 0:
		panic("churn")
	case 1:
		time.Sleep(3 * ms)
	}
}

func (c *churn) send(random *rand.Rand, a *actor) {
	luck := random.IntN(50)
	if random.IntN(4) > 0 {
		if a.Post(func() { c.ran.Add(1); c.turn(a, luck) }) == nil {
			c.accepted.Add(1)
		}
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Duration(random.IntN(2000))*us)
	defer cancel()
	var state atomic.Int32
	const ran, refused = 1, 2
	err := a.Call(ctx, func() {
		if !state.CompareAndSwap(0, ran) {
			c.t.Error("a function ran twice, or after Call said that it would not")
		}
		c.turn(a, luck)
	})
	switch {
	case err == nil && state.Load() != ran:
		c.t.Error("Call returned nil before its function ran")
	case err == nil || errors.Is(err, fleet.ErrUnfinished):
	case !state.CompareAndSwap(0, refused):
		c.t.Errorf("Call returned %v, but its function ran", err)
	case errors.Is(err, fleet.ErrStopped):
		c.callsRefused.Add(1)
	}
}

// replace reports false once the fleet has closed.
func (c *churn) replace(random *rand.Rand) bool {
	a, own, last := new(actor), rand.New(rand.NewPCG(random.Uint64(), 0)), int64(0)
	l, err := c.Add(fleet.LoopConfig{
		TickRate: takt.Hz(2000), Mailbox: 8,
		OnStop: func(error) { c.turn(a, 1+own.IntN(20)); a.ended = true; c.hooks.Add(1) },
		Tick: func(tick fleet.Tick) error {
			if tick.Index <= last {
				c.t.Errorf("tick %d came after %d", tick.Index, last)
			}
			last = tick.Index
			c.ticks.Add(1)
			c.turn(a, own.IntN(100))
			if own.IntN(25) == 0 {
				c.control(own, tick.Loop)
			}
			return nil
		},
	})
	if err != nil {
		simtest.Equal(c.t.(*testing.T), "Add", err, fleet.ErrClosed)
		return false
	}
	c.added.Add(1)
	a.Loop = l
	if old := c.actors[random.IntN(len(c.actors))].Swap(a); old != nil {
		old.Stop()
		<-old.Done()
		if !old.ended {
			c.t.Error("Done came before OnStop")
		}
	}
	return true
}

// On the real clock. TestMain looks for leaked goroutines.
func TestChurnLosesNothing(t *testing.T) {
	c := new(churn)
	report := func(incident fleet.Incident) { c.notRun.Add(int64(incident.NotRun)) }
	c.rig = newRig(t, fleet.Config{Workers: 4, MaxBlocked: 4, SlowTick: ms, Report: report})
	var running sync.WaitGroup
	running.Go(func() { simtest.Equal(t, "Run", c.Run(t.Context()), nil) })
	for seed := range uint64(4) {
		running.Go(func() {
			for random := rand.New(rand.NewPCG(seed, 0)); c.replace(random); {
				if a := c.actors[random.IntN(len(c.actors))].Load(); a != nil {
					for range random.IntN(12) {
						c.send(random, a)
					}
					c.control(random, a.Loop)
				}
			}
		})
	}
	for c.ticks.Load() < 5000 || c.added.Load() < 1000 {
		time.Sleep(ms)
	}
	simtest.Equal(t, "Shutdown, in the middle of it all", c.Shutdown(t.Context()), nil)
	running.Wait()

	stats := c.Stats()
	simtest.Equal(t, "hooks run", c.hooks.Load(), c.added.Load())
	simtest.Equal(t, "Stats.Ticks", stats.Ticks, c.ticks.Load())
	simtest.Equal(t, "loops left", [...]int{stats.Loops, stats.PausedLoops, stats.SleepingLoops, stats.BlockedLoops, stats.SlowLoops}, [5]int{})
	for began := time.Now(); c.Load() >= 1 && time.Since(began) < 5*time.Second; { // on a busy machine its ticks were late
		time.Sleep(10 * ms)
	}
	simtest.Near(t, "load", c.Load(), 0, 0.005)
	// NotRun also counts the Calls that were waiting.
	if missing := c.accepted.Load() - c.ran.Load(); missing > c.notRun.Load() || missing < c.notRun.Load()-c.callsRefused.Load() {
		t.Errorf("%d posts did not run; %d functions were reported, of which up to %d were calls", missing, c.notRun.Load(), c.callsRefused.Load())
	}
}
