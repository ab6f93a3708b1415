package netsync_test

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/takt/takt"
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
		return fmt.Sprint(earliness(q))
	}
	simtest.Equal(t, "too few", play(10, 3, true), "0 false")
	simtest.Equal(t, "early", play(100, 3, true), "3 true")
	simtest.Equal(t, "late", play(100, -2, true), "-2 true")
	simtest.Equal(t, "early again", play(100, 5, true), "5 true")
	simtest.Equal(t, "none lately", play(64, 0, false), "0 false")
	simtest.Equal(t, "allocations", testing.AllocsPerRun(100, func() { tick++; q.Put(tick, "x"); q.Take(tick); earliness(q) }), 0)
}

// Inputs take longer than pings if they are batched or relayed, which only the server can see.
func TestAClientSteersOnEarliness(t *testing.T) {
	t.Parallel()
	for _, extra := range []time.Duration{0, 60 * ms, 200 * ms} {
		for seed := range min(*seeds, 5) {
			w, q := newWorld(t, seed), newInputs(t, 120)
			var taken int64
			serve := func() {
				for now := w.readServer().Tick; taken < now; {
					taken = max(taken+1, now-5)
					q.Take(taken)
				}
			}
			w.deliver = func(s netsync.Sample) {
				if ticks, ok := earliness(q); ok {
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
			// A tick to spare, and on average half a frame before the input is made.
			if want := extra + w.jitter + time.Second/40; late*200 > inTime || (w.status.Margin-want).Abs() > time.Second/60 {
				t.Errorf("with inputs %v slower, %d were late and %d in time, and the margin is %v; want about %v", extra, late, inTime, w.status.Margin, want)
			}
			w.wantJumps(0)
		}
	}
	wantError(t, newWorld(t, 1).client.AddEarliness(math.NaN()), "earliness is NaN")
}

func TestATickTakenAgainAfterALongOutageHasTheHeldInput(t *testing.T) {
	q := newInputs(t, 4)
	q.Put(1, "held")
	for tick := int64(1); tick <= 22; tick++ {
		if tick >= 20 {
			q.Put(tick, "new")
			q.Put(tick+3, "early")
		}
		q.Take(tick)
	}
	simtest.Equal(t, "tick 19", fmt.Sprint(q.Take(19)), "heldfalse")
}

func TestTheInputThatWakesAMatchReachesItsTick(t *testing.T) {
	for _, slept := range []int64{120, 600, 1 << 40} {
		q := newInputs(t, 120)
		q.Take(10)
		q.Put(10+slept+2, "wake")
		q.PutBatch(netsync.Batch[string]{Run: 1, Serial: 1, First: 10 + slept + 3, Inputs: []string{"up"}})
		q.Put(1<<50+7, "absurd")
		var got string
		for tick := range int64(3) {
			got += fmt.Sprintln(q.Take(10 + slept + 1 + tick))
		}
		simtest.Equal(t, "the inputs", got, " false\nwake true\nup true\n")
		simtest.Equal(t, "stats", q.Stats(), netsync.InputStats{InTime: 2, Absurd: 1, Missing: 2})
	}
}

func TestInputsResentAfterASleepDoNotCountAsEarlyOrLate(t *testing.T) {
	q := newInputs(t, 120)
	q.Take(10)
	for serial := range uint32(20) {
		tick := 1000 + int64(serial)
		q.Take(tick)
		batch := netsync.Batch[string]{Run: 1, Serial: serial, First: tick + 4, Inputs: []string{""}}
		if serial == 0 {
			batch.First, batch.Inputs = tick+4-31, make([]string, 32)
		}
		q.PutBatch(batch)
	}
	simtest.Equal(t, "the earliness", fmt.Sprint(earliness(q)), "3 true")
}

func TestHoldForBoundsARepeatedInput(t *testing.T) {
	q := newInputs(t, 8)
	q.HoldFor(2)
	q.Put(1, "a")
	q.Put(6, "b")
	var got []string
	for _, tick := range []int64{1, 2, 3, 4, 5, 6, 7, 3, 4} {
		input, _ := q.Take(tick)
		got = append(got, input)
	}
	simtest.Equal(t, "the inputs", strings.Join(got, ","), "a,a,a,,,b,b,a,")
}

func TestConfirmedCountsFromASavedTick(t *testing.T) {
	q := newInputs(t, 128)
	for _, tick := range []int64{5002, 5001, 5004} {
		q.Put(tick, "")
	}
	simtest.Equal(t, "confirmed", q.Confirmed(), 5002)
	q = newInputs(t, 128)
	q.Put(2, "")
	simtest.Equal(t, "with tick 1 overtaken", q.Confirmed(), 0)
}

func TestInputsFromAfterAJumpBackReplaceStaleOnes(t *testing.T) {
	batch := func(run, serial uint32, first int64, inputs string) netsync.Batch[string] {
		return netsync.Batch[string]{Run: run, Serial: serial, First: first, Inputs: strings.Split(inputs, "")}
	}
	for name, jump := range map[string]func(*netsync.Inputs[string]){
		"put": func(q *netsync.Inputs[string]) {
			simtest.Equal(t, "a repeat", q.Put(6, "e"), false)
			simtest.Equal(t, "a fresh input", q.Put(6, "X"), true)
		},
		"in a batch": func(q *netsync.Inputs[string]) {
			q.PutBatch(batch(8, 3, 6, "X"))
			q.PutBatch(batch(7, 2, 6, "efghij")) // overtaken
			simtest.Equal(t, "the ack", q.Ack(), netsync.Ack{Tick: 6, Run: 8, Loss: 0.05})
		},
	} {
		q := newInputs(t, 16)
		q.Take(1)
		q.PutBatch(batch(7, 1, 2, "abcdefghi"))
		var got string
		for tick := int64(2); tick <= 10; tick++ {
			if tick == 5 {
				jump(q)
			}
			input, _ := q.Take(tick)
			got += input
		}
		simtest.Equal(t, name, got, "abcdXXXXX")
	}
}

func TestASenderRepeatsInputsUntilTheyAreAcknowledged(t *testing.T) {
	sender, err := netsync.NewSender[int64](newWorld(t, 1).client, 3)
	simtest.Must(t, err)
	var now time.Duration
	var last netsync.Batch[int64]
	next := func(after time.Duration, ticks ...int64) string {
		for _, tick := range ticks {
			sender.Put(tick, tick*10)
		}
		now += after
		batch, ok := sender.Next(takt.Frame{Stamp: now})
		if !ok {
			return "none"
		}
		last = batch
		return fmt.Sprint(batch.Serial, ": ", batch.First, batch.Inputs)
	}
	simtest.Equal(t, "at first", next(0), "none")
	simtest.Equal(t, "new inputs", next(ms, 5, 6), "1: 5 [50 60]")
	first := last
	simtest.Equal(t, "just after", next(7*ms), "none")
	simtest.Equal(t, "a resend", next(9*ms), "2: 5 [50 60]")
	simtest.Equal(t, "more than fit", next(ms, 7, 8), "3: 6 [60 70 80]")
	simtest.Must(t, sender.Acknowledge(netsync.Ack{Run: first.Run, Tick: 7}))
	simtest.Equal(t, "after an ack", next(20*ms), "4: 8 [80]")
	simtest.Equal(t, "after a jump", next(ms, 2, 3), "5: 2 [20 30]")
	simtest.Must(t, sender.Acknowledge(netsync.Ack{Run: first.Run, Tick: 3}))
	simtest.Equal(t, "after an ack from before it", next(20*ms), "6: 2 [20 30]")
	simtest.Must(t, sender.Acknowledge(netsync.Ack{Run: last.Run, Tick: 3}))
	simtest.Equal(t, "when all have come", next(20*ms), "none")
	simtest.Equal(t, "a batch that was kept", fmt.Sprint(first.Inputs), "[50 60]")

	_, err = netsync.NewSender[int](nil, 0)
	wantError(t, err, "client is nil")
}

func earliness[T any](q *netsync.Inputs[T]) (ticks float64, ok bool) {
	ack := q.Ack()
	return float64(ack.Earliness), ack.HasEarliness
}
