package input_test

import (
	"errors"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"strings"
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
	t     *testing.T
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
	g := &stampedGame{Stepper: stepper, t: t, queue: queue, print: format}
	g.frame(0)
	return g
}

// frame pushes the events that its poll finds.
func (g *stampedGame) frame(now time.Duration, events ...time.Duration) {
	frame := g.Advance(now)
	simtest.Must(g.t, g.queue.Mark(frame))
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
		simtest.Must(t, queue.Mark(stepper.Advance(now)))
		kept := [...]bool{queue.Push(1, now-1), queue.Push(2, now-2), queue.Push(3, now-3)}
		if events, lost := queue.Take(takt.Tick{Index: int64(now / 1e7)}); kept != [3]bool{true, true} || len(events) != 2 || events[0].Value != 2 || lost != 1 {
			t.Fatal("the wrong events were kept")
		}
	})
	simtest.Equal(t, "allocations", allocs, 0)
}

// pressWhileRunning makes 500 presses in a game whose frames come at a rate, with noise. It returns how many
// reached another tick than the one which the game was in, and the first error from Mark.
func pressWhileRunning(t *testing.T, cfg takt.Config, hz int, noise time.Duration, scale float64) (wrong int, firstErr error) {
	stepper, jitter := simtest.Started(t, cfg), simtest.Noise(1, noise+1)
	simtest.Must(t, stepper.SetScale(scale))
	queue, err := input.NewStamped[takt.Frame](input.Config{})
	simtest.Must(t, err)
	const every = 23_456_789 * time.Nanosecond
	var pressed, taken int
	var before takt.Frame
	stamps := make([]time.Duration, 0, 500)
	for i := int64(1); i < int64(13*hz); i++ {
		frame := stepper.Advance(takt.Hz(hz).Duration(i) + jitter())
		for ; pressed < 500 && time.Duration(pressed+1)*every <= frame.Stamp; pressed++ {
			stamps = append(stamps, time.Duration(pressed+1)*every)
			queue.Push(before, stamps[pressed])
		}
		if err := queue.Mark(frame); firstErr == nil {
			firstErr = err
		}
		for tick := range frame.Ticks() {
			events, _ := queue.Take(tick)
			for _, e := range events {
				// The press came just after the frame that is its value. Those pacings that bend time stay within a frame of that.
				at, ticksInFrame := float64(tick.Index-1)+e.Fraction, 60*scale*(1/float64(hz)+2*noise.Seconds())
				from := float64(e.Value.LastTick) + e.Value.Alpha
				onGrid := cfg.Pacing == takt.PaceHost || cfg.LowLatency || tick.Index == 1+int64(stamps[taken].Seconds()*60*scale)
				if !onGrid || at < from-max(ticksInFrame, 0.4) || at > from+ticksInFrame*1.1 || e.Fraction < 0 || e.Fraction >= 1 {
					wrong++
				}
				taken++
			}
		}
		before = frame
	}
	simtest.Equal(t, "presses taken", taken, 500)
	return max(wrong, int(queue.Late())), firstErr
}

func TestAPressReachesItsTickOrMarkSaysWhyNot(t *testing.T) {
	wrong, err := pressWhileRunning(t, takt.Config{}, 61, 0, 1)
	if wrong == 0 || err == nil || !strings.Contains(err.Error(), "set KeepJitter") {
		t.Errorf("with early ticks, %d presses went wrong and the error is %v", wrong, err)
	}
	for _, cfg := range []takt.Config{{}, {Pacing: takt.PaceHost}, {LowLatency: true}, {Pacing: takt.PaceHost, LowLatency: true}} {
		for _, hz := range []int{30, 59, 60, 61, 120, 144} {
			for _, noise := range []time.Duration{0, 2 * ms} {
				for _, scale := range []float64{1, 0.5, 1.003, 3} {
					for _, cfg.KeepJitter = range []bool{false, true} {
						wrong, err := pressWhileRunning(t, cfg, hz, noise, scale)
						if wrong > 0 && err == nil || cfg.KeepJitter && err != nil {
							t.Errorf("%v, LowLatency %v, KeepJitter %v, %d Hz ± %v, scale %v: %d wrong, and the error is %v",
								cfg.Pacing, cfg.LowLatency, cfg.KeepJitter, hz, noise, scale, wrong, err)
						}
					}
				}
			}
		}
	}
}

func TestAStampOnAnotherClockIsAnErrorAndItsEventIsKept(t *testing.T) {
	const start = 10 * time.Minute
	for name, stamp := range map[string]time.Duration{
		"Unix time": time.Duration(time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC).UnixNano()), "time since boot": start + time.Hour,
		"milliseconds as nanoseconds": start / ms, "the least": math.MinInt64, "the greatest": math.MaxInt64,
	} {
		g := newStampedGame(t, takt.Config{TickRate: takt.Hz(10)}, "%v")
		for now := 100 * ms; now <= start; now += 100 * ms {
			g.frame(now)
		}
		g.queue.Push(1, stamp)
		first, second := g.queue.Mark(g.Advance(start+100*ms)), g.queue.Mark(g.Advance(start+200*ms))
		if err := errors.Join(first, second); err == nil || !strings.Contains(err.Error(), fmt.Sprint("stamp is ", stamp)) {
			t.Errorf("%s: got %v; want an error with the stamp", name, err)
		}
		g.frame(start + 300*ms)
		simtest.Equal(t, name+": events taken", len(g.log), 1)
	}
}

func TestMarkReportsAWrongStampAsSoonAsAFrameShowsIt(t *testing.T) {
	const unix = 57 * 365 * 24 * time.Hour
	for _, c := range []struct {
		offset time.Duration
		from   int    // the first frame with an event
		want   string // E for each frame with an error
	}{
		{unix, 0, "EEEEEE"}, {unix, 3, "...EEE"}, {-unix, 0, "EEEEEE"}, {-unix, 1, ".EEEEE"},
		{2 * time.Minute, 0, ".EEEEE"}, {-2 * time.Minute, 0, "..EEEE"}, {-2 * time.Minute, 4, "....EE"}, {-30 * time.Second, 0, "......"},
	} {
		stepper, _ := takt.NewStepper(takt.Config{KeepJitter: true})
		queue, _ := input.NewStamped[int](input.Config{})
		got := []byte("......")
		for i := range got {
			now := time.Hour + time.Duration(i)*20*ms
			if i >= c.from {
				queue.Push(i, now+c.offset)
			}
			if queue.Mark(stepper.Advance(now)) != nil {
				got[i] = 'E'
			}
		}
		simtest.Equal(t, fmt.Sprint(c.offset, " off, from frame ", c.from), string(got), c.want)
	}
}

func TestALongLoadOrABlockedPollIsNoError(t *testing.T) {
	stepper, _ := takt.NewStepper(takt.Config{KeepJitter: true})
	queue, _ := input.NewStamped[int](input.Config{})
	simtest.Must(t, queue.Mark(stepper.Advance(time.Hour)))
	queue.Push(1, time.Second) // while the game loaded
	frame := stepper.Advance(time.Hour + 16*ms)
	queue.Push(2, 2*time.Hour) // the window was dragged for an hour
	simtest.Must(t, queue.Mark(frame))
	simtest.Must(t, queue.Mark(stepper.Advance(2*time.Hour+ms)))
}

func TestAStampedQueueLosesNothingInAPauseOfTenMinutes(t *testing.T) {
	stepper := simtest.Started(t, takt.Config{KeepJitter: true})
	queue, _ := input.NewStamped[int](input.Config{})
	stepper.Pause()
	const pause = 600_000
	for i := 1; i <= pause; i++ {
		queue.Push(i, time.Duration(i)*ms)
		if i%16 == 0 {
			simtest.Must(t, queue.Mark(stepper.Advance(time.Duration(i)*ms)))
		}
	}
	stepper.Resume()
	simtest.Must(t, queue.Mark(stepper.Advance((pause+20)*ms)))
	events, lost := queue.Take(takt.Tick{Index: 1})
	simtest.Equal(t, "taken, lost and the last", fmt.Sprint(len(events), lost, events[len(events)-1].Value), fmt.Sprint(pause, 0, pause))
}

func ExampleStamped() {
	stepper, _ := takt.NewStepper(takt.Config{TickRate: takt.Hz(50), KeepJitter: true})
	keys, _ := input.NewStamped[string](input.Config{})
	stepper.Advance(0)

	keys.Push("left", 10*time.Millisecond)
	keys.Push("jump", 95*time.Millisecond)
	frame := stepper.Advance(100 * time.Millisecond) // a hitch of five ticks
	if err := keys.Mark(frame); err != nil {
		log.Fatal(err)
	}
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
