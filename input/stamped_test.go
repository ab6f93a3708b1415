package input_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/input"
	"github.com/takt/takt/internal/testkit/simtest"
)

const milli = time.Millisecond

// stampedGame gives each event its own stamp as its value.
type stampedGame struct {
	*takt.Stepper
	queue *input.Stamped[time.Duration]
	log   []string
	print string
}

func newStampedGame(t *testing.T, cfg takt.Config, format string) *stampedGame {
	cfg.KeepJitter, cfg.MaxBacklog = true, takt.NoBacklogLimit
	stepper, err := takt.NewStepper(cfg)
	simtest.Must(t, err)
	queue, err := input.NewStamped[time.Duration](input.Config{})
	simtest.Must(t, err)
	g := &stampedGame{Stepper: stepper, queue: queue, print: format}
	g.frame(0)
	return g
}

// frame pushes the events that its poll finds.
func (g *stampedGame) frame(now time.Duration, events ...time.Duration) {
	frame := g.Advance(now)
	g.queue.Mark(frame)
	for _, stamp := range events {
		g.queue.Push(stamp, stamp)
	}
	for tick := range frame.Ticks() {
		events, _ := g.queue.Take(tick)
		for _, e := range events {
			g.log = append(g.log, fmt.Sprintf("%v:%d+"+g.print, e.Value, tick.Index, e.Fraction))
		}
	}
}

func TestEachEventReachesTheTickInWhichItHappened(t *testing.T) {
	g := newStampedGame(t, takt.Config{TickRate: takt.Hz(50)}, "%.2f")
	g.frame(100*milli, 90*milli, 10*milli, 50*milli, 105*milli) // a hitch, and one from after the stamp
	g.frame(110 * milli)
	g.Pause()
	g.frame(500*milli, 300*milli)
	g.Resume()
	simtest.Must(t, g.SetScale(0.5))
	g.frame(510*milli, 504*milli)
	simtest.Must(t, g.Freeze(100*milli))
	g.frame(640*milli, 550*milli, 630*milli, 95*milli)
	g.frame(700 * milli)
	simtest.Equal(t, "stamp:tick+fraction", fmt.Sprint(g.log),
		"[10ms:1+0.50 50ms:3+0.50 90ms:5+0.50 95ms:6+0.00 105ms:6+0.25 300ms:6+0.50 504ms:6+0.60 550ms:6+0.75 630ms:7+0.25]")
	simtest.Equal(t, "late", g.queue.Late(), 1)
}

func TestAnyFrameRateGivesTheSameTicksAndFractions(t *testing.T) {
	for scale, format := range map[float64]string{1: "%v", 0.3: "%.4f", 8: "%v"} {
		var want string
		for i, hz := range []int{30, 144, 1000, 60} {
			g, random := newStampedGame(t, takt.Config{TickRate: takt.Ratio(60000, 1001)}, format), rand.New(rand.NewPCG(1, 1))
			simtest.Must(t, g.SetScale(scale))
			next := time.Duration(0)
			for frame := int64(1); frame <= int64(11*hz); frame++ {
				if now := takt.Hz(hz).Duration(frame); i < 3 || frame%40 < 20 { // the last has hitches
					var events []time.Duration
					for ; next <= min(now, 10*time.Second); next += time.Duration(random.Int64N(int64(60 * milli))) {
						events = append(events, next)
					}
					g.frame(now, events...)
				}
			}
			if got := fmt.Sprint(g.log); i == 0 {
				want = got
			} else if got != want || len(g.log) < 300 || g.queue.Late() > 0 {
				t.Errorf("at a scale of %v and %d frames a second:\n got %.300s\nwant %.300s", scale, hz, got, want)
			}
		}
	}
}

func TestTicksThatNoClockCallsForShareTheirFrame(t *testing.T) {
	g := newStampedGame(t, takt.Config{Policy: takt.OnePerFrame}, "%.2f")
	g.frame(40*milli, 10*milli)
	g.frame(50*milli, 45*milli)
	simtest.Equal(t, "stamp:tick+fraction", fmt.Sprint(g.log), "[10ms:1+0.25 45ms:2+0.50]")
}

func TestAStampedQueueIsBoundedAndAllocatesNothing(t *testing.T) {
	queue, err := input.NewStamped[int](input.Config{Capacity: 2})
	simtest.Must(t, err)
	stepper, _ := takt.NewStepper(takt.Config{TickRate: takt.Hz(100)})
	stepper.Advance(0)
	var now time.Duration
	allocs := testing.AllocsPerRun(500, func() {
		now += 10 * milli
		queue.Mark(stepper.Advance(now))
		kept := [...]bool{queue.Push(1, now-1), queue.Push(2, now-2), queue.Push(3, now-3)}
		if events, lost := queue.Take(takt.Tick{Index: int64(now / 1e7)}); kept != [3]bool{true, true} || len(events) != 2 || events[0].Value != 2 || lost != 1 {
			t.Fatal("the wrong events were kept")
		}
	})
	simtest.Equal(t, "allocations", allocs, 0)
}

func ExampleStamped() {
	stepper, _ := takt.NewStepper(takt.Config{TickRate: takt.Hz(50)})
	keys, _ := input.NewStamped[string](input.Config{})
	keys.Mark(stepper.Advance(0))

	keys.Push("left", 10*time.Millisecond)
	keys.Push("jump", 95*time.Millisecond)
	frame := stepper.Advance(100 * time.Millisecond) // a hitch of five ticks
	keys.Mark(frame)
	for tick := range frame.Ticks() {
		events, _ := keys.Take(tick)
		for _, event := range events {
			fmt.Println(event.Value, "in tick", tick.Index, "at", event.Fraction)
		}
	}
	// Output:
	// left in tick 1 at 0.5
	// jump in tick 5 at 0.75
}
