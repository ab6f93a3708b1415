package timer_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/testkit/simtest"
	"github.com/takt/takt/timer"
)

func reloaded[T any](t *testing.T, set *timer.Set[T]) *timer.Set[T] {
	t.Helper()
	data, err := json.Marshal(set)
	simtest.Must(t, err)
	loaded := new(timer.Set[T])
	simtest.Must(t, json.Unmarshal(data, loaded))
	return loaded
}

// firingsUnder runs the set for 200 ticks of a new stepper, and counts those ticks from one.
func firingsUnder(t *testing.T, cfg takt.Config, set *timer.Set[int]) (log []string) {
	t.Helper()
	stepper, err := takt.NewStepper(cfg)
	simtest.Must(t, err)
	for frame := range int64(201) {
		for tick := range stepper.Advance(cfg.TickRate.Duration(frame)).Ticks() {
			for fired := range set.Advance(tick) {
				log = append(log, fmt.Sprint(tick.Index-cfg.SavedTick.Index, fired))
			}
		}
	}
	return log
}

func TestLoadedTimersFireAlikeWithAndWithoutSavedTick(t *testing.T) {
	// At a million ticks a second, a deadline may lie by chance within the few nanoseconds that count as a tick.
	everyday := slices.DeleteFunc(rates(), func(rate takt.Rate) bool { return rate.Hz() > 1000 })
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 0))
		rate := everyday[random.IntN(len(everyday))]
		var set timer.Set[int]
		set.Advance(tickAt(rate, 1+random.Int64N(1_000_000)))
		for i := range 5 {
			n := 1 + random.Int64N(100)
			for _, length := range []timer.Length{timer.Ticks(n), timer.GameTime(rate.Duration(n)), timer.GameTime(rate.Duration(n) + rate.Interval()/997*373)} {
				set.After(length, i)
				set.Timeout(length, i)
				set.Spread(must(set.Every(length, i)))
				must(set.Countdown(3, length, i))
			}
		}
		play(&set, rate, 1+random.Int64N(50))

		want := firingsUnder(t, takt.Config{TickRate: rate, SavedTick: set.Now()}, reloaded(t, &set))
		got := firingsUnder(t, takt.Config{TickRate: rate}, reloaded(t, &set))
		if len(want) == 0 || !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
			t.Fatalf("seed %d at %v: the firings are\n%v\nwant\n%v", seed, rate, got, want)
		}
	}
}

func TestTimersKeepTheirLengthsWhenEitherClockGoesBack(t *testing.T) {
	const step = 10 * ms
	for name, c := range map[string]struct {
		tick   takt.Tick
		passed int64
	}{
		"a new loop's first tick":       {takt.Tick{Index: 1, Time: step, Delta: step}, 1},
		"a new match's LastTick":        {takt.Tick{}, 0},
		"only the index goes back":      {takt.Tick{Index: 5, Time: time.Hour, Delta: step}, 1},
		"SavedTick with only its Index": {takt.Tick{Index: 601, Time: time.Second, Delta: step}, 1},
		"the same tick again":           {takt.Tick{Index: 600, Time: 600 * step, Delta: step}, 0},
		"a sleep":                       {takt.Tick{Index: 620, Time: 620 * step, Delta: step}, 20},
	} {
		var set timer.Set[int]
		set.Advance(takt.Tick{Index: 600, Time: 600 * step, Delta: step})
		inTicks, inTime := set.After(timer.Ticks(30), 0), set.After(timer.GameTime(30*step), 0)
		set.Advance(c.tick) // with no range, as a posted function does
		for _, set := range []*timer.Set[int]{&set, reloaded(t, &set)} {
			left, _ := set.Remaining(inTicks)
			simtest.Equal(t, name, left, timer.Ticks(30-c.passed))
			left, _ = set.Remaining(inTime)
			simtest.Equal(t, name, left, timer.GameTime(time.Duration(30-c.passed)*step))
		}
	}
}

func TestOverdueTimersSurviveAClockThatStartsAgain(t *testing.T) {
	rate := takt.Hz(60)
	var set timer.Set[string]
	set.After(timer.Ticks(5), "ticks")
	set.Timeout(timer.GameTime(time.Second), "time")
	set.Advance(tickAt(rate, 600))
	set.Advance(takt.Tick{})
	simtest.Equal(t, "firings after a load", play(reloaded(t, &set), rate, 2), "1:time 1:ticks")
	simtest.Equal(t, "firings", play(&set, rate, 2), "1:time 1:ticks")
}
