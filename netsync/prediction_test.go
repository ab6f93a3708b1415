package netsync_test

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/testkit/simtest"
	"github.com/takt/takt/netsync"
	"github.com/takt/takt/netsync/simlink"
)

// ball depends on every input and on the tick that it ran in.
type ball struct {
	X   int64
	Sum uint64
}

func (b *ball) step(tick takt.Tick, push int64) {
	b.X += push
	b.Sum = b.Sum*31 + uint64(push*tick.Index) + uint64(tick.Time)
}

// predicted is a match whose client predicts a ball, with a new input in every tick.
type predicted struct {
	*match
	game   *netsync.Prediction[ball, int64]
	actual ball
	meddle func(takt.Tick) // runs on the server after each tick

	shown       map[int64]ball  // the client's latest state in each frame, by tick
	wrongAt     []time.Duration // when the server's state was not as shown
	correctedAt []time.Duration
	slipped     int64
	jumps       int
	margin      time.Duration
}

func newPredicted(t *testing.T, seed uint64, link simlink.Config, tickRate, frameRate int) *predicted {
	p := &predicted{match: newMatch(t, seed, link, takt.Config{TickRate: takt.Hz(tickRate)}, takt.Hz(frameRate)), shown: map[int64]ball{}}
	random := seeded(seed)
	var err error
	p.game, err = netsync.NewPrediction(p.match.game, netsync.PredictionConfig[ball, int64]{
		Step:  (*ball).step,
		Input: func(takt.Tick) int64 { return random.Int64N(100) },
		Send:  func(b netsync.Batch[int64]) { p.server.deliver(func() { p.inputs.PutBatch(b) }) },
		Ping:  func(sent time.Duration) { p.ping(sent, p.game.Add) },
		Corrected: func(was, now *ball) {
			p.correctedAt, p.slipped = append(p.correctedAt, p.sim.Now()), p.slipped+now.X-was.X
		},
	})
	simtest.Must(t, err)
	return p
}

func (p *predicted) run(until time.Duration) {
	p.play(until, func(f takt.Frame) {
		status, err := p.game.Advance(f)
		simtest.Must(p.t, err)
		if status.Jumped {
			p.jumps++
		}
		p.margin = status.Margin
		if _, latest, ok := p.game.States(); ok {
			p.shown[f.LastTick+status.Offset] = *latest
		}
	}, func(tick takt.Tick) {
		input, _ := p.inputs.Take(tick.Index)
		p.actual.step(tick, input)
		if p.meddle != nil {
			p.meddle(tick)
		}
		if shown, ok := p.shown[tick.Index]; ok && shown != p.actual {
			p.wrongAt = append(p.wrongAt, p.sim.Now())
		}
		if state, ack := p.actual, p.inputs.Ack(); tick.Index%2 == 0 {
			p.client.deliver(func() { simtest.Must(p.t, p.game.Correct(tick.Index, state, ack)) })
		}
	})
	if len(p.shown) < 30 {
		p.t.Fatalf("only %d ticks were shown", len(p.shown))
	}
}

func (p *predicted) wantRightFrom(from time.Duration) {
	p.t.Helper()
	if n := len(p.wrongAt); n > 0 && p.wrongAt[n-1] > from {
		p.t.Errorf("the prediction was wrong at %v; want it right from %v", p.wrongAt[n-1], from)
	}
}

func TestAPredictionIsNeverCorrectedUnlessTheServerDisagrees(t *testing.T) {
	t.Parallel()
	link := usualLink
	link.Duplicate = 0.05
	for _, rates := range [][2]int{{60, 60}, {30, 144}, {128, 60}, {60, 30}} {
		for seed := range *seeds {
			p := newPredicted(t, seed, link, rates[0], rates[1])
			p.inFleet = seed%2 == 1
			p.run(time.Minute)
			if len(p.correctedAt) > 0 || len(p.wrongAt) > 0 || p.jumps != 1 {
				t.Errorf("%v, seed %d: corrected at %v, after %d jumps", rates, seed, p.correctedAt, p.jumps)
			}
		}
	}
}

func TestAPredictionConvergesAndSaysHowFarOffItWas(t *testing.T) {
	t.Parallel()
	for seed := range 3 * *seeds {
		p := newPredicted(t, seed, usualLink, 60, 144)
		p.meddle = func(tick takt.Tick) {
			if tick.Index == 301 {
				p.actual.X -= 1000
			}
		}
		p.run(10 * time.Second)
		simtest.Equal(t, "corrections", len(p.correctedAt), 1)
		simtest.Equal(t, "the error", p.slipped, -1000)
		p.wantRightFrom(p.wrongAt[0] + 350*ms)
	}
}

func TestAPredictionStartsAfreshAfterTrouble(t *testing.T) {
	t.Parallel()
	for name, trouble := range map[string]func(p *predicted, length time.Duration){
		"the client stalls": func(p *predicted, length time.Duration) { p.client.stalledUntil = p.sim.Now() + length },
		"the server stalls": func(p *predicted, length time.Duration) { p.sim.Advance(length) },
		"the link is down":  func(p *predicted, length time.Duration) { p.client.link.Outage(length); p.server.link.Outage(length) },
	} {
		for _, length := range []time.Duration{100 * ms, 400 * ms, 2 * time.Second, 20 * time.Second} {
			t.Run(fmt.Sprint(name, " for ", length), func(t *testing.T) {
				for seed := range *seeds {
					p, ended := newPredicted(t, seed, usualLink, 60, 60), time.Duration(0)
					p.inFleet = seed%2 == 1
					p.meddle = func(tick takt.Tick) {
						if tick.Index == 240 {
							ended = p.sim.Now() + length
							trouble(p, length)
						}
					}
					p.run(9*time.Second + length)
					p.wantRightFrom(ended + time.Second + 300*ms) // a second for inputs, and then a state must come back
				}
			})
		}
	}
}

func TestAPredictionOutlastsARestart(t *testing.T) {
	t.Parallel()
	for seed := range *seeds {
		p := newPredicted(t, seed, usualLink, 60, 60)
		p.run(10 * time.Second)
		var err error
		p.inputs, err = netsync.NewInputs[int64](120)
		simtest.Must(t, err)
		p.actual, p.shown = ball{}, map[int64]ball{}
		p.run(15 * time.Second)
		p.wantRightFrom(11 * time.Second)
		simtest.Equal(t, "jumps", p.jumps, 2)
	}
}

func TestTheLeadForResendingFollowsTheLoss(t *testing.T) {
	t.Parallel()
	for loss, want := range map[float64]time.Duration{0: 22 * ms, 0.01: 44 * ms, 0.05: 66 * ms, 0.2: 121 * ms} {
		p := newPredicted(t, 1, simlink.Config{Delay: 40 * ms, Loss: loss}, 60, 60)
		p.run(90 * time.Second)
		simtest.Near(t, fmt.Sprint("the margin at a loss of ", loss), p.margin, want, 12*ms)
	}
}

// offline returns a Prediction that is synced to a steady server, and a function that runs a frame.
func offline[S any](t testing.TB, cfg netsync.PredictionConfig[S, int64]) (p *netsync.Prediction[S, int64], frame func() (newest int64)) {
	game, now := newStepper(t, takt.Config{}), time.Duration(0)
	cfg.Input, cfg.Send, cfg.Ping = func(takt.Tick) int64 { return 1 }, func(netsync.Batch[int64]) {}, func(time.Duration) {}
	p, err := netsync.NewPrediction(game, cfg)
	simtest.Must(t, err)
	for n := range int64(4) {
		simtest.Must(t, p.Add(steadySample(n)))
	}
	frame = func() int64 {
		now += time.Second / 60
		f := game.Advance(now)
		status, err := p.Advance(f)
		if err != nil {
			t.Fatal(err)
		}
		return f.LastTick + status.Offset
	}
	for range 60 {
		frame()
	}
	return p, frame
}

func TestAPredictionUsesOnlyStatesThatItCanPlace(t *testing.T) {
	p, frame := offline(t, netsync.PredictionConfig[[]int64, int64]{
		History: 16,
		Step:    func(s *[]int64, _ takt.Tick, push int64) { (*s)[0] += push },
		Copy:    func(to, from *[]int64) { *to = append((*to)[:0], *from...) },
		Same:    func(a, b *[]int64) bool { return math.Abs(float64((*a)[0]-(*b)[0])) <= 1 },
	})
	after := func(back, x int64) string {
		simtest.Must(t, p.Correct(frame()+1-back, []int64{x}, netsync.Ack{}))
		frame()
		previous, latest, ok := p.States()
		if !ok {
			return "none"
		}
		return fmt.Sprint(slices.Concat(*previous, *latest))
	}
	simtest.Equal(t, "too old", after(16, 100), "none")
	simtest.Equal(t, "the oldest", after(15, 100), "[114 115]")
	simtest.Equal(t, "near enough", after(5, 113), "[116 117]")
	simtest.Equal(t, "overtaken", after(8, 0), "[118 119]")
	simtest.Equal(t, "from the future", after(-1, 0), "[120 121]")
	simtest.Equal(t, "different", after(3, 0), "[2 3]")

	wantError(t, p.Correct(-1, nil, netsync.Ack{}), "tick is -1")
	wantError(t, p.Correct(1, nil, netsync.Ack{Loss: 2}), "Loss is 2")
	wantError(t, p.Correct(1, nil, netsync.Ack{Earliness: 1e9, HasEarliness: true}), "earliness is 1e+09")
}

func TestABadPredictionConfigIsNamed(t *testing.T) {
	type world struct{ Players [2]struct{ Items []int } }
	type config = netsync.PredictionConfig[world, int]
	for naming, spoil := range map[string]func(*config){
		"Ping is nil":      func(c *config) { c.Ping = nil },
		"History is 1":     func(c *config) { c.History = 1 },
		"batch size is -1": func(c *config) { c.BatchSize = -1 },
		"Margin is -1ms":   func(c *config) { c.Client.Margin = -ms },

		"world.Players[i].Items, of type []int": func(*config) {},
	} {
		cfg := config{
			Step: func(*world, takt.Tick, int) {}, Input: func(takt.Tick) int { return 0 },
			Send: func(netsync.Batch[int]) {}, Ping: func(time.Duration) {},
		}
		spoil(&cfg)
		_, err := netsync.NewPrediction(newStepper(t, takt.Config{}), cfg)
		wantError(t, err, naming)
	}
}

func TestAPredictionRefusesAVariableStep(t *testing.T) {
	p, _ := offline(t, netsync.PredictionConfig[ball, int64]{Step: (*ball).step})
	game := newStepper(t, takt.Config{Policy: takt.Variable})
	game.Advance(0)
	_, err := p.Advance(game.Advance(ms))
	wantError(t, err, "Policy is Variable")
}

// correctedFrame returns a frame in which the server's state for 8 ticks ago comes, and is wrong or right.
func correctedFrame(t testing.TB, wrong bool) func() {
	p, frame := offline(t, netsync.PredictionConfig[int64, int64]{
		Step: func(x *int64, _ takt.Tick, push int64) { *x += push }, Corrected: func(_, _ *int64) {},
		Blend: func(from, to int64, fraction float64) int64 { return from + int64(float64(to-from)*fraction) },
	})
	newest := frame()
	return func() {
		x := newest
		if wrong {
			x = -x
		}
		_ = p.Correct(newest-7, x, netsync.Ack{})
		newest = frame()
		p.Shown()
	}
}

func TestACorrectionAllocatesNothing(t *testing.T) {
	simtest.Equal(t, "allocations", simtest.Allocations(func() func() {
		frame := correctedFrame(t, true)
		return func() {
			for range 200 {
				frame()
			}
		}
	}), 0)
}

// BenchmarkPrediction times a whole frame, the Stepper's part included.
func BenchmarkPrediction(b *testing.B) {
	for name, wrong := range map[string]bool{"right": false, "8 ticks again": true} {
		b.Run(name, func(b *testing.B) {
			frame := correctedFrame(b, wrong)
			b.ReportAllocs()
			for b.Loop() {
				frame()
			}
		})
	}
}
