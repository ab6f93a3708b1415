package timer_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/internal/testkit/simtest"
	"github.com/takt/takt/timer"
)

const ms = time.Millisecond

func rates() []takt.Rate {
	return []takt.Rate{
		takt.Hz(30), takt.Hz(50), takt.Hz(60), takt.Hz(144), takt.Hz(1000), takt.Hz(1_000_000),
		takt.Ratio(60000, 1001), takt.Every(33366 * time.Microsecond),
	}
}

func tickAt(rate takt.Rate, index int64) takt.Tick {
	return takt.Tick{Index: index, Time: rate.Duration(index), Delta: rate.Interval()}
}

// play runs the next n ticks, and returns a "tick:payload" for each firing.
func play[T any](set *timer.Set[T], rate takt.Rate, n int64) string {
	var log []string
	for range n {
		tick := tickAt(rate, set.Now().Index+1)
		for fired := range set.Advance(tick) {
			log = append(log, fmt.Sprintf("%d:%v", tick.Index, fired.Payload))
		}
	}
	return strings.Join(log, " ")
}

func must(id timer.ID, err error) timer.ID {
	if err != nil {
		panic(err)
	}
	return id
}

func TestEachKindInEachUnit(t *testing.T) {
	for _, length := range []timer.Length{timer.Ticks(3), timer.GameTime(50 * ms)} {
		var set timer.Set[string]
		set.After(length, "after")
		set.Timeout(length, "timeout")
		must(set.Countdown(2, length, "countdown"))
		must(set.Every(length, "every"))
		simtest.Equal(t, "what fired", play(&set, takt.Hz(60), 10), "3:after 3:countdown 3:every 4:timeout 6:countdown 6:every 9:every")
		simtest.Equal(t, "Len", set.Len(), 1)
	}
}

func TestWholeTicksOfGameTimeTakeExactlyThatManyFromAnyTick(t *testing.T) {
	for _, rate := range rates() {
		for _, n := range []int64{1, 2, 7, 60, 144} {
			for _, d := range []time.Duration{rate.Duration(n), time.Duration(n) * rate.Interval()} {
				for start := range int64(10) {
					var set timer.Set[string]
					play(&set, rate, start)
					set.After(timer.GameTime(d), "after")
					set.Timeout(timer.GameTime(d), "timeout")
					if got := play(&set, rate, n+2); got != fmt.Sprintf("%d:after %d:timeout", start+n, start+n+1) {
						t.Errorf("%v from tick %d at %v: got %s; want %d ticks", d, start, rate, got, n)
					}
				}
			}
		}
	}
}

func TestAnHourIsExactHoweverItIsWritten(t *testing.T) {
	for _, hz := range []int{60, 144, 1000, 1_000_000} {
		rate, n := takt.Hz(hz), int64(hz)*3600
		var set timer.Set[int]
		play(&set, rate, 1)
		set.After(timer.GameTime(time.Hour), 0)
		set.After(timer.GameTime(time.Duration(n)*rate.Interval()), 0)
		simtest.Equal(t, "timers that fired early", len(slices.Collect(set.Advance(tickAt(rate, n)))), 0)
		simtest.Equal(t, "timers that fired", len(slices.Collect(set.Advance(tickAt(rate, n+1)))), 2)
	}
}

func TestRepeatingDoesNotDrift(t *testing.T) {
	const ticks = 60 * 3600
	rate := takt.Hz(60)
	for period, tickOf := range map[time.Duration]func(firing int64) int64{
		time.Second:         func(k int64) int64 { return 60 * k },
		time.Second / 60:    func(k int64) int64 { return k },
		rate.Interval():     func(k int64) int64 { return k },
		7 * rate.Interval(): func(k int64) int64 { return 7 * k },
		rate.Duration(2):    func(k int64) int64 { return 2 * k },
		70 * ms:             func(k int64) int64 { return (k*21 + 4) / 5 },
		5 * ms:              func(k int64) int64 { return (k*3 + 9) / 10 },
	} {
		var set timer.Set[int]
		play(&set, rate, 1)
		must(set.Every(timer.GameTime(period), 0))
		next := int64(1)
		for since := int64(1); since <= ticks; since++ {
			for range set.Advance(tickAt(rate, since+1)) {
				if since != tickOf(next) {
					t.Fatalf("every %v: firing %d came after %d ticks; want %d", period, next, since, tickOf(next))
				}
				next++
			}
		}
		if tickOf(next) <= ticks {
			t.Errorf("every %v: firing %d never came", period, next)
		}
	}
}

func TestTimersFollowTheLoopsControls(t *testing.T) {
	for name, c := range map[string]struct {
		atOneSecond      func(*takt.Loop) error
		seconds, inTicks time.Duration
	}{
		"nothing":     {func(*takt.Loop) error { return nil }, 5 * time.Second, 5 * time.Second},
		"double rate": {func(l *takt.Loop) error { return l.SetTickRate(takt.Hz(60)) }, 5 * time.Second, 3 * time.Second},
		"half speed":  {func(l *takt.Loop) error { return l.SetScale(0.5) }, 9 * time.Second, 9 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			loop, err := takt.New(takt.Config{TickRate: takt.Hz(30), Clock: clock.NewSim(clock.SimConfig{})})
			simtest.Must(t, err)
			var set timer.Set[time.Duration]
			set.After(timer.GameTime(5*time.Second), c.seconds)
			set.After(timer.Ticks(150), c.inTicks)
			for frame := range loop.Frames(t.Context()) {
				for tick := range frame.Ticks() {
					for fired := range set.Advance(tick) {
						simtest.Equal(t, "the stamp", frame.Stamp, fired.Payload)
					}
				}
				if frame.Stamp == time.Second {
					simtest.Must(t, c.atOneSecond(loop))
				}
				if frame.Stamp > 10*time.Second {
					break
				}
			}
			simtest.Equal(t, "Len", set.Len(), 0)
		})
	}
}

func TestOrderWithinATick(t *testing.T) {
	var set timer.Set[string]
	set.After(timer.Ticks(1), "tick-a")
	must(set.Every(timer.GameTime(50*ms), "50s"))
	set.After(timer.GameTime(100*ms), "100")
	set.After(timer.GameTime(70*ms), "70")
	set.After(timer.Ticks(1), "tick-b")
	simtest.Equal(t, "what fired", play(&set, takt.Hz(10), 1), "1:50s 1:70 1:50s 1:100 1:tick-a 1:tick-b")
}

func TestChangesMadeWhileFiring(t *testing.T) {
	for _, length := range []timer.Length{timer.Ticks(1), timer.GameTime(ms)} {
		var set timer.Set[string]
		first := must(set.Every(length, "first"))
		cancelled, restarted := set.After(length, "cancelled"), set.After(length, "restarted")
		for fired := range set.Advance(tickAt(takt.Hz(60), 1)) {
			simtest.Equal(t, "the timer", fired, timer.Fired[string]{ID: first, Payload: "first", Left: -1})
			simtest.Equal(t, "whether all were found", set.Cancel(first) && set.Cancel(cancelled) && set.Restart(restarted), true)
			set.After(timer.Ticks(0), "zero")
			set.After(timer.GameTime(-ms), "negative")
		}
		simtest.Equal(t, "what fired", play(&set, takt.Hz(60), 5), "2:negative 2:restarted 2:zero")
		simtest.Equal(t, "whether any was found", set.Cancel(first) || set.Restart(restarted) || set.Cancel(0), false)
	}
}

func TestFiringsNotRangedOverAreKept(t *testing.T) {
	var set timer.Set[string]
	set.After(timer.GameTime(ms), "a")
	set.After(timer.GameTime(ms), "b")
	set.After(timer.Ticks(1), "c")
	for range set.Advance(tickAt(takt.Hz(60), 1)) {
		break
	}
	simtest.Equal(t, "what fired", play(&set, takt.Hz(60), 1), "2:b 2:c")
}

func TestRestartPutsOffATimeoutAndRefillsACountdown(t *testing.T) {
	var set timer.Set[string]
	rate := takt.Hz(30)
	silent, count := set.Timeout(timer.Ticks(5), "silent"), must(set.Countdown(2, timer.Ticks(4), "count"))
	simtest.Equal(t, "what fired", play(&set, rate, 5), "4:count")
	set.Restart(silent)
	set.Restart(count)
	left, _ := set.Remaining(silent)
	simtest.Equal(t, "the time left", left, timer.Ticks(5))
	simtest.Equal(t, "what fired", play(&set, rate, 20), "9:count 11:silent 13:count")
	_, ok := set.Remaining(silent)
	simtest.Equal(t, "whether it was found", ok, false)
}

func TestRemainingCountsDownInWholeTicks(t *testing.T) {
	var set timer.Set[int]
	rate := takt.Hz(60)
	play(&set, rate, 1)
	id := set.After(timer.GameTime(time.Second), 0)
	for n := int64(60); n > 0; n-- {
		left, _ := set.Remaining(id)
		simtest.Equal(t, "ticks rounded up", left.InTicks(rate, timer.Up), n)
		simtest.Equal(t, "ticks rounded down", left.InTicks(rate, timer.Down), n)
		play(&set, rate, 1)
	}
}

func TestLongestLengthsDoNotWrapRound(t *testing.T) {
	var set timer.Set[int]
	play(&set, takt.Hz(60), 1)
	for _, length := range []timer.Length{timer.Ticks(math.MaxInt64), timer.GameTime(math.MaxInt64)} {
		set.After(length, 0)
		set.Timeout(length, 0)
		must(set.Every(length, 0))
	}
	simtest.Equal(t, "what fired", play(&set, takt.Hz(60), 5), "")
}

func TestBadRepeatsAreNamed(t *testing.T) {
	var set timer.Set[int]
	_, err := set.Every(timer.Ticks(0), 0)
	simtest.Equal(t, "the error", fmt.Sprint(err), "timer: period is 0 ticks; want at least 1 tick or 1µs")
	_, err = set.Countdown(3, timer.GameTime(5), 0)
	simtest.Equal(t, "the error", fmt.Sprint(err), "timer: period is 5ns; want at least 1 tick or 1µs")
	_, err = set.Countdown(0, timer.Ticks(1), 0)
	simtest.Equal(t, "the error", fmt.Sprint(err), "timer: count is 0; want 1 or more")
	simtest.Equal(t, "Len", set.Len(), 0)
}

func TestRounding(t *testing.T) {
	rate := takt.Hz(60)
	for d, upDownNearest := range map[time.Duration][3]int64{
		-ms: {}, 0: {}, ms: {1, 0, 0}, 24 * ms: {2, 1, 1}, 25 * ms: {2, 1, 2}, 125 * ms: {8, 7, 8}, 33 * ms: {2, 1, 2},
		time.Second: {60, 60, 60}, time.Second / 60: {1, 1, 1}, 600 * rate.Interval(): {600, 600, 600},
	} {
		for i, rounding := range []timer.Rounding{timer.Up, timer.Down, timer.Nearest} {
			if got := timer.GameTime(d).InTicks(rate, rounding); got != upDownNearest[i] {
				t.Errorf("%v with rounding %d is %d ticks; want %d", d, rounding, got, upDownNearest[i])
			}
		}
	}
	for _, rate := range rates() {
		for n := range int64(500) {
			for _, d := range []time.Duration{timer.Ticks(n).InTime(rate), time.Duration(n) * rate.Interval()} {
				simtest.Equal(t, "ticks rounded up", timer.GameTime(d).InTicks(rate, timer.Up), n)
				simtest.Equal(t, "ticks rounded down", timer.GameTime(d).InTicks(rate, timer.Down), n)
			}
		}
	}
	simtest.Equal(t, "ticks at no rate", timer.GameTime(time.Second).InTicks(takt.Hz(0), timer.Up), 0)
}

func TestSteadyUseAllocatesNothing(t *testing.T) {
	var set timer.Set[int]
	must(set.Every(timer.GameTime(5*ms), 0))
	rate := takt.Hz(60)
	simtest.Equal(t, "allocations", testing.AllocsPerRun(1000, func() {
		for fired := range set.Advance(tickAt(rate, set.Now().Index+1)) {
			set.Cancel(set.After(timer.Ticks(9), fired.Payload))
		}
		set.After(timer.Ticks(3), 1)
	}), 0)
}

// BenchmarkTick is a tick among idle timers, half of them in each unit.
func BenchmarkTick(b *testing.B) {
	for _, firing := range []int{0, 1} {
		for _, idle := range []int64{0, 10_000, 1_000_000} {
			b.Run(fmt.Sprintf("firing=%d/idle=%d", firing, idle), func(b *testing.B) {
				var set timer.Set[int]
				play(&set, takt.Hz(1000), 1)
				for i := range idle / 2 {
					set.After(timer.Ticks(1<<60+i), 0)
					set.After(timer.GameTime(time.Duration(1<<60+i)), 0)
				}
				for range firing {
					must(set.Every(timer.GameTime(ms), 0))
				}
				tick, fired := set.Now(), 0
				b.ReportAllocs()
				for b.Loop() {
					tick.Index, tick.Time = tick.Index+1, tick.Time+ms
					fired += countFirings(&set, tick)
				}
				if fired != firing*b.N {
					b.Fatalf("%d firings in %d ticks", fired, b.N)
				}
			})
		}
	}
}

// countFirings is apart from the benchmark because b.Loop forbids inlining in its body.
func countFirings(set *timer.Set[int], tick takt.Tick) (n int) {
	for range set.Advance(tick) {
		n++
	}
	return n
}

func TestNextDueIsNeverLateAndAtMostATickEarly(t *testing.T) {
	var empty timer.Set[int]
	simtest.Equal(t, "NextDue", empty.NextDue(), math.MaxInt64)
	for _, rate := range rates() {
		for _, length := range []timer.Length{timer.Ticks(0), timer.Ticks(7), timer.GameTime(0), timer.GameTime(rate.Duration(9)), timer.GameTime(rate.Duration(500) + 1)} {
			var set timer.Set[int]
			play(&set, rate, 3)
			set.After(timer.Ticks(1000), 0)
			set.After(length, 1)
			due := set.NextDue()
			if early := play(&set, rate, due-4); early != "" || !strings.HasSuffix(play(&set, rate, 2), ":1") {
				t.Errorf("at %v, a timer of %v is said to be due on tick %d; before that came %q", rate, length, due, early)
			}
		}
	}
}
