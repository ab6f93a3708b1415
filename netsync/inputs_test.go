package netsync_test

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/takt/takt/internal/testkit/simtest"
	"github.com/takt/takt/netsync"
)

func newInputs(t *testing.T, ahead int) *netsync.Inputs[string] {
	t.Helper()
	inputs, err := netsync.NewInputs[string](ahead)
	simtest.Must(t, err)
	return inputs
}

func TestEveryInputIsAccountedFor(t *testing.T) {
	q := newInputs(t, 4)
	take := func(tick int64) string { return fmt.Sprint(q.Take(tick)) }
	simtest.Equal(t, "before the first Take", q.Put(1000, "a"), true)
	simtest.Equal(t, "tick 1000", take(1000), "atrue")
	for _, c := range []struct {
		tick int64
		kept bool
	}{
		{1002, true}, {1002, false}, {1004, true}, {1005, false}, {1000, false}, {999, false}, {999, false},
		{996, false}, {0, false}, {math.MinInt64, false}, {math.MaxInt64, false},
	} {
		simtest.Equal(t, fmt.Sprint("putting ", c.tick), q.Put(c.tick, fmt.Sprint(c.tick, q.Stats().Duplicate)), c.kept)
	}
	simtest.Equal(t, "confirmed", q.Confirmed(), 1000)
	simtest.Equal(t, "a missing tick", take(1001), "afalse")
	simtest.Equal(t, "the first of two", take(1002), "1002 0true")
	simtest.Equal(t, "a late input", q.Put(1001, "late"), false)
	simtest.Equal(t, "is there for a rollback", take(1001), "latetrue")
	simtest.Equal(t, "and confirmed", q.Confirmed(), 1002)
	simtest.Equal(t, "a slot's earlier tick", take(1012), "1002 0false")
	simtest.Equal(t, "a missing tick, taken again", take(1003), "1002 0false")
	simtest.Equal(t, "stats", q.Stats(), netsync.InputStats{InTime: 3, Late: 2, Duplicate: 3, Absurd: 5, Missing: 2})

	_, err := netsync.NewInputs[int](0)
	wantError(t, err, "ahead is 0")
}

func TestEarlinessIsOfRecentInputs(t *testing.T) {
	q, tick := newInputs(t, 100), int64(0)
	play := func(ticks int, spare int64, sending bool) string {
		for range ticks {
			tick++
			q.Take(tick)
			if sending {
				q.Put(tick+1+spare, "")
			}
		}
		return fmt.Sprint(q.Earliness())
	}
	simtest.Equal(t, "too few", play(10, 3, true), "0 false")
	simtest.Equal(t, "early", play(100, 3, true), "3 true")
	simtest.Equal(t, "late", play(100, -2, true), "-2 true")
	simtest.Equal(t, "early again", play(100, 5, true), "5 true")
	simtest.Equal(t, "none lately", play(64, 0, false), "0 false")
	simtest.Equal(t, "allocations", testing.AllocsPerRun(100, func() { tick++; q.Put(tick, "x"); q.Take(tick); q.Earliness() }), 0)
}

// Inputs take longer than pings if they are batched or relayed, which only the server can see.
func TestAClientSteersOnEarliness(t *testing.T) {
	for _, extra := range []time.Duration{0, 60 * ms, 200 * ms} {
		for seed := range uint64(5) {
			w, q := newWorld(t, seed), newInputs(t, 120)
			var taken int64
			serve := func() {
				for now := w.readServer().Tick; taken < now; {
					taken = max(taken+1, now-5)
					q.Take(taken)
				}
			}
			w.deliver = func(s netsync.Sample) {
				if ticks, ok := q.Earliness(); ok {
					w.send(w.down, func() { simtest.Must(t, w.client.AddEarliness(ticks)) })
				}
				w.add(s)
			}
			sendInputs := func() {
				for tick := range w.frame.Ticks() {
					index := tick.Index + w.status.Offset
					w.send(w.up+extra, func() { serve(); q.Put(index, "") })
				}
			}
			w.run(20*time.Second, sendInputs)
			before := q.Stats()
			w.run(time.Minute, sendInputs)
			late, inTime := q.Stats().Late-before.Late, q.Stats().InTime-before.InTime
			if want := extra + w.jitter + time.Second/60; late*200 > inTime || (w.status.Margin-want).Abs() > time.Second/60 {
				t.Errorf("with inputs %v slower, %d were late and %d in time, and the margin is %v; want about %v", extra, late, inTime, w.status.Margin, want)
			}
			w.wantJumps(0)
		}
	}
	wantError(t, newWorld(t, 1).client.AddEarliness(math.NaN()), "earliness is NaN")
}
