package netsync_test

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/fleet"
	"github.com/takt/takt/internal/testkit/simtest"
	"github.com/takt/takt/netsync"
)

func reloaded[T any](t *testing.T, q *netsync.Inputs[T]) (loaded *netsync.Inputs[T]) {
	t.Helper()
	text, err := json.Marshal(q)
	simtest.Must(t, errors.Join(err, json.Unmarshal(text, &loaded)))
	return loaded
}

func TestALoadedQueueGoesOnAsTheSavedOne(t *testing.T) {
	t.Parallel()
	for seed := range 6 * *seeds {
		random := seeded(seed)
		kept, saved, tick := newInputs(t, 4), newInputs(t, 4), random.Int64N(20)
		for _, q := range []*netsync.Inputs[string]{kept, saved} { // a server that goes back over ticks
			if seed%2 == 0 {
				q.Take(tick + 3)
				q.Take(tick)
			}
		}
		tick += 3
		for i := range 200 {
			at, input := tick-3+random.Int64N(12), pick(random, "", fmt.Sprint(i))
			if seed%2 == 1 {
				at += 4
			}
			do := func(q *netsync.Inputs[string]) string { return fmt.Sprint(q.Put(at, input)) }
			if random.IntN(3) == 0 {
				tick += pick[int64](random, 1, 1, 1, 6)
				at = tick - pick[int64](random, 0, 0, 2)*int64(1-seed%2)
				do = func(q *netsync.Inputs[string]) string {
					if at < tick {
						q.Take(tick)
					}
					return fmt.Sprint(q.Take(at))
				}
			}
			saved = reloaded(t, saved)
			simtest.Equal(t, fmt.Sprint("step ", i, " of seed ", seed), fmt.Sprint(do(saved), saved.Confirmed()), fmt.Sprint(do(kept), kept.Confirmed()))
		}
	}
}

func TestVersion1OfSavedInputs(t *testing.T) {
	fixture, err := os.ReadFile("testdata/inputs-v1.json")
	simtest.Must(t, err)
	var q netsync.Inputs[string]
	simtest.Must(t, json.Unmarshal(fixture, &q))
	for naming, change := range map[string][2]string{
		"from a newer takt":            {`"version":1`, `"version":3`},
		"ahead is 99999999":            {`"ahead":4`, `"ahead":99999999`},
		"confirmed is missing":         {`"confirmed":2,`, ""},
		"inputs[1].tick is 0":          {`"tick":12`, `"tick":0`},
		"ticks 2 and 10":               {`"tick":12`, `"tick":10`},
		"input is missing":             {`,"input":"next"`, ""},
		"taken or earliest is missing": {`"taken":10,`, ""},
		"batches.loss is 5":            {"0.05", "5"},
		`unknown field "holds"`:        {"hold_for", "holds"},
	} {
		wantError(t, json.Unmarshal([]byte(strings.Replace(string(fixture), change[0], change[1], 1)), &q), naming)
	}
	for _, q := range []*netsync.Inputs[string]{reloaded(t, &q), &q} {
		simtest.Equal(t, "the ack", q.Ack(), netsync.Ack{Tick: 12, Run: 7, Loss: 0.05})
		simtest.Equal(t, "the inputs", fmt.Sprint(q.Take(11))+fmt.Sprint(q.Take(12))+fmt.Sprint(q.Take(40)), "heldfalsenexttruewaketrue")
	}
}

func TestVersion2OfSavedInputs(t *testing.T) {
	fixture, err := os.ReadFile("testdata/inputs-v2.json")
	simtest.Must(t, err)
	var q netsync.Inputs[string]
	simtest.Must(t, json.Unmarshal(fixture, &q))
	for naming, change := range map[string][2]string{
		"ahead is 99999999":              {`"ahead":4`, `"ahead":99999999`},
		"confirmed is missing":           {`"confirmed":4,`, ""},
		"taken or earliest is missing":   {`"taken":10,`, ""},
		"inputs[0] is for tick 0":        {`"ticks":[3`, `"ticks":[0`},
		"whose place tick 12 has":        {`28],"far_ahead":1`, `8]`},
		"one for each of the 3 inputs":   {`,"wake"`, ""},
		"far_ahead is 5":                 {`"far_ahead":1`, `"far_ahead":5`},
		"stats has 4":                    {`"stats":[5,`, `"stats":[`},
		"the loss in batches is 5000000": {",50000,", ",5000000,"},
		`unknown field "holds"`:          {"hold_for", "holds"},
	} {
		wantError(t, json.Unmarshal([]byte(strings.Replace(string(fixture), change[0], change[1], 1)), &q), naming)
	}
	again, err := json.Marshal(&q)
	simtest.Must(t, err)
	simtest.Equal(t, "saved again", string(again), strings.TrimSpace(string(fixture)))
	simtest.Equal(t, "the ack", q.Ack(), netsync.Ack{Tick: 12, Run: 7, Loss: 0.05})
	simtest.Equal(t, "the stats", q.Stats(), netsync.InputStats{InTime: 5, Absurd: 1, Missing: 6})
	simtest.Equal(t, "the inputs", fmt.Sprint(q.Take(11))+fmt.Sprint(q.Take(12))+fmt.Sprint(q.Take(40)), "heldfalsenexttruewaketrue")
}

type smallInput struct {
	X, Y int8
	Jump bool
}

// inPlay returns a queue after ten minutes of a new input in each tick, each sent six ticks early.
func inPlay(t testing.TB) *netsync.Inputs[smallInput] {
	q, err := netsync.NewInputs[smallInput](128)
	simtest.Must(t, err)
	for tick := range int64(36_000) {
		input := smallInput{int8(tick), int8(tick / 3), tick%7 == 0}
		q.PutBatch(netsync.Batch[smallInput]{Run: 1 << 30, Serial: uint32(tick), First: tick + 6, Interval: time.Second / 60, Inputs: []smallInput{input}})
		q.Take(tick)
	}
	return q
}

func TestASaveHasOnlyWhatIsStillNeeded(t *testing.T) {
	text, err := json.Marshal(inPlay(t))
	simtest.Must(t, err)
	if len(text) >= 500 {
		t.Errorf("%d bytes; want under 500: %s", len(text), text)
	}
	q := reloaded(t, inPlay(t))
	q.Put(35_990, smallInput{})
	simtest.Equal(t, "an input that was left out, and is sent again", q.Stats(), netsync.InputStats{InTime: 36_000, Duplicate: 1, Missing: 5})
}

func BenchmarkSavedInputs(b *testing.B) {
	q := inPlay(b)
	text, err := json.Marshal(q)
	simtest.Must(b, err)
	for name, do := range map[string]func() error{
		"save": func() error { _, err := json.Marshal(q); return err },
		"load": func() error { return json.Unmarshal(text, new(netsync.Inputs[smallInput])) },
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				err = cmp.Or(err, do())
			}
			simtest.Must(b, err)
			b.ReportMetric(float64(len(text)), "bytes")
		})
	}
}

func TestNoInputStopsASave(t *testing.T) {
	type order struct {
		Aim  float64
		Say  string
		Tags map[string]int
		At   time.Time
	}
	for name, bad := range map[string]order{
		"NaN": {Aim: math.NaN()}, "infinity": {Aim: math.Inf(1)}, "not UTF-8": {Say: "\xff"},
		"a key": {Tags: map[string]int{"\xff": 1}}, "two keys": {Tags: map[string]int{"\xff": 1, "\xfe": 2}},
		"a year": {At: time.Date(10_000, 1, 1, 0, 0, 0, 0, time.UTC)},
	} {
		q, err := netsync.NewInputs[order](8)
		simtest.Must(t, err)
		q.Put(1, bad)
		q.Put(2, order{Aim: 2})
		q = reloaded(t, q)
		simtest.Equal(t, name, fmt.Sprint(q.Take(1)), fmt.Sprint(order{}, true))
		simtest.Equal(t, "the input after "+name, fmt.Sprint(q.Take(2)), fmt.Sprint(order{Aim: 2}, true))
	}
	q, err := netsync.NewInputs[float32](8)
	simtest.Must(t, err)
	q.Put(1, float32(math.NaN()))
	simtest.Equal(t, "a plain NaN", fmt.Sprint(reloaded(t, q).Take(1)), "0 true")
}

// missedIn returns the inputs that a client loses while its match is away for a time: stalled, or on its way to
// a fleet with another clock. Either way, packets wait for it.
func missedIn(t *testing.T, seed uint64, away time.Duration, moved bool) (missed int64, jumps int) {
	p := newPredicted(t, seed, usualLink, 60, 60)
	const leaves = 5 * time.Second
	every(p.sim, time.Second, time.Second/60, func() {
		status, err := p.game.Advance(p.match.game.Advance(p.sim.Now()))
		simtest.Must(t, err)
		if status.Jumped {
			jumps++
		}
	})
	cfg := fleet.LoopConfig{Tick: func(tick fleet.Tick) error {
		if _, came := p.inputs.Take(tick.Index); !came && p.sim.Now() > leaves {
			missed++
		}
		ack := p.inputs.Ack()
		p.client.deliver(func() { simtest.Must(t, p.game.Correct(tick.Index, ball{}, ack)) })
		return nil
	}, TickRate: takt.Hz(60)}

	run := func(until time.Duration, atEnd func(*fleet.Loop)) {
		f, err := fleet.New(fleet.Config{Clock: p.sim, Report: func(fleet.Incident) {}})
		simtest.Must(t, err)
		loop, err := f.Add(cfg)
		simtest.Must(t, err)
		ctx, cancel := context.WithCancel(t.Context())
		p.read = loop.Reading
		p.sim.At(until, func() { atEnd(loop); cancel() })
		_ = f.Run(ctx)
	}
	if !moved {
		p.sim.At(leaves, func() { p.server.stalledUntil = leaves + away; p.sim.Advance(away) })
		run(10*time.Second, func(*fleet.Loop) {})
		return missed, jumps
	}
	run(leaves, func(loop *fleet.Loop) {
		var err error
		cfg.Resume, err = loop.Suspend(t.Context())
		simtest.Must(t, err)
		p.inputs, p.server.stalledUntil = reloaded(t, p.inputs), leaves+away
	})
	p.sim.Advance(leaves + away - p.sim.Now())
	run(10*time.Second, func(*fleet.Loop) {})
	return missed, jumps
}

func TestAMoveCostsAClientNoMoreThanAStall(t *testing.T) {
	t.Parallel()
	for _, away := range []time.Duration{20 * ms, 200 * ms, 400 * ms} {
		for seed := range 3 * *seeds {
			want, _ := missedIn(t, seed, away, false)
			if missed, jumps := missedIn(t, seed, away, true); missed > want || jumps != 1 {
				t.Errorf("seed %d, away for %v: %d inputs missed, and %d jumps; want at most %d, and only the first", seed, away, missed, jumps, want)
			}
		}
	}
}

func TestSavingInputsNamesAFieldThatWouldBeLost(t *testing.T) {
	type pad struct{ buttons int }
	q, err := netsync.NewInputs[pad](8)
	simtest.Must(t, err)
	q.Put(1, pad{buttons: 3})
	if _, err := json.Marshal(q); err == nil || !strings.Contains(err.Error(), "pad.buttons is unexported") {
		t.Errorf("got %v; want the field's name", err)
	}
}
