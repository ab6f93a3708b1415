package timer_test

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/testkit/simtest"
	"github.com/takt/takt/timer"
)

// firingsOf runs so many more ticks, and returns the timers that fired in each.
func firingsOf(timers *timer.Set[int], rate takt.Rate, ticks int) [][]timer.ID {
	firings := make([][]timer.ID, ticks)
	for i := range firings {
		index := timers.Now().Index + 1
		for fired := range timers.Advance(takt.Tick{Index: index, Time: rate.Duration(index), Delta: rate.Interval()}) {
			firings[i] = append(firings[i], fired.ID)
		}
	}
	return firings
}

// addSpread makes spread timers, each after so many others that never fire.
func addSpread(t *testing.T, timers *timer.Set[int], count, others int, period timer.Length) {
	for i := range count {
		for range others {
			timers.Cancel(timers.After(period, 0))
		}
		id, err := timers.Every(period, i)
		simtest.Must(t, err)
		simtest.Equal(t, "it was spread", timers.Spread(id), true)
	}
}

func TestSpreadTimersShareTheTicksAndKeepTheirPeriod(t *testing.T) {
	const count = 10_000
	for _, c := range []struct {
		rate           takt.Rate
		period         timer.Length
		others, madeAt int
	}{
		{takt.Hz(20), timer.GameTime(time.Second), 0, 0},
		{takt.Hz(20), timer.Ticks(20), 0, 7},
		{takt.Hz(20), timer.Ticks(20), 19, 0},
		{takt.Hz(20), timer.GameTime(time.Second), 7, 33},
		{takt.Hz(60), timer.GameTime(time.Second), 1, 1},
		{takt.Hz(60), timer.GameTime(30 * takt.Hz(60).Interval()), 2, 100},
	} {
		var timers timer.Set[int]
		firingsOf(&timers, c.rate, c.madeAt)
		addSpread(t, &timers, count, c.others, c.period)
		period := int(c.period.InTicks(c.rate, timer.Up))
		firings := firingsOf(&timers, c.rate, 3*period)
		first := slices.Concat(firings[:period]...)
		slices.Sort(first)
		simtest.Equal(t, "firings, and timers, in the first period", [2]int{len(first), len(slices.Compact(first))}, [2]int{count, count})
		for i, fired := range firings {
			if share := count / period; len(fired) < share-10 || len(fired) > share+10 {
				t.Fatalf("%+v: %d fired in tick %d; want about %d", c, len(fired), i+1, share)
			}
			if i >= period && !slices.Equal(fired, firings[i-period]) {
				t.Fatalf("%+v: tick %d fired other timers than a period before", c, i+1)
			}
		}
	}
}

func TestSpreadTimersFireAlikeAfterALoadOrARollback(t *testing.T) {
	rate, period := takt.Hz(60), timer.GameTime(time.Second)
	for _, savedAt := range []int{0, 25, 70} {
		var timers, loaded, rolledBack timer.Set[int]
		addSpread(t, &timers, 300, 0, period)
		firingsOf(&timers, rate, savedAt)
		text, err := json.Marshal(timers)
		simtest.Must(t, err)
		simtest.Must(t, json.Unmarshal(text, &loaded))
		rolledBack.CopyFrom(&timers)
		goOn := func(timers *timer.Set[int]) string {
			addSpread(t, timers, 300, 0, period)
			return fmt.Sprint(firingsOf(timers, rate, 150))
		}
		want := goOn(&timers)
		simtest.Equal(t, "the firings after a load are the same", goOn(&loaded) == want, true)
		simtest.Equal(t, "the firings after a rollback are the same", goOn(&rolledBack) == want, true)
	}
}

// A replay of a stored recording needs the same places in every release.
func TestThePlacesOfSpreadTimersNeverChange(t *testing.T) {
	var timers timer.Set[int]
	addSpread(t, &timers, 5, 0, timer.Ticks(10))
	simtest.Equal(t, "firings", fmt.Sprint(firingsOf(&timers, takt.Hz(20), 10)), "[[] [2] [] [4] [] [1] [] [3] [] [5]]")
}

func TestSpreadingATimerAsItFiresChangesNothing(t *testing.T) {
	for _, period := range []timer.Length{timer.Ticks(1), timer.Ticks(7), timer.GameTime(time.Second)} {
		var timers, untouched timer.Set[int]
		addSpread(t, &timers, 100, 0, period)
		untouched.CopyFrom(&timers)
		rate := takt.Hz(20)
		for i, want := range firingsOf(&untouched, rate, 50) {
			var got []timer.ID
			for fired := range timers.Advance(takt.Tick{Index: int64(i + 1), Time: rate.Duration(int64(i + 1)), Delta: rate.Interval()}) {
				if got = append(got, fired.ID); len(got) > len(want) {
					break
				}
				timers.Spread(fired.ID)
			}
			simtest.Equal(t, "firings", fmt.Sprint(got), fmt.Sprint(want))
		}
	}
}

func TestOnlyARepeatingTimerIsSpread(t *testing.T) {
	var timers timer.Set[int]
	length := timer.Ticks(10)
	countdown, err := timers.Countdown(2, length, 0)
	simtest.Must(t, err)
	once, timeout := timers.After(length, 0), timers.Timeout(length, 0)
	simtest.Equal(t, "spread", [...]bool{timers.Spread(countdown), timers.Spread(once), timers.Spread(timeout), timers.Spread(99)}, [...]bool{true, false, false, false})
	firings := firingsOf(&timers, takt.Hz(20), 30)
	simtest.Equal(t, "ticks 6, 10, 11 and 16", fmt.Sprint(firings[5], firings[9], firings[10], firings[15], timers.Len()), "[1] [2] [3] [1] 0")
}

func TestTheLongestPeriodCanBeSpreadAndSaved(t *testing.T) {
	var timers, loaded timer.Set[int]
	timers.Advance(takt.Tick{Index: 1 << 62, Time: 1 << 62, Delta: time.Millisecond})
	addSpread(t, &timers, 10, 0, timer.Ticks(math.MaxInt64))
	addSpread(t, &timers, 10, 0, timer.GameTime(math.MaxInt64))
	simtest.Equal(t, "nothing is due soon", timers.NextDue() > 1<<62+1000, true)
	text, err := json.Marshal(timers)
	simtest.Must(t, err)
	simtest.Must(t, json.Unmarshal(text, &loaded))
}
