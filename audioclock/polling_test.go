package audioclock_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/takt/takt/audioclock"
	"github.com/takt/takt/internal/testkit/simtest"
)

func seconds(s float64) time.Duration { return time.Duration(s * 1e9) }

// player is polled for a position that moves in steps. Lengths are in seconds.
type player struct {
	step, rate, drift float64
	phase             float64 // of the first poll, as a part of a step
	jitter            float64 // steps come up to this early or late, and polls up to half of it late
	lostAt, lost      float64 // an underrun
}

// worst returns the position's greatest error from one time to another.
func (p player) worst(t *testing.T, from, to float64) (worst time.Duration) {
	clock, err := audioclock.New(audioclock.Config{})
	simtest.Must(t, err)
	random := rand.New(rand.NewPCG(uint64(p.step*1e6), uint64(p.phase*1e6)))
	steps, off := 0.0, 0.0
	for poll := range int(to * p.rate) {
		now := float64(poll)/p.rate + p.phase*p.step + random.Float64()*p.jitter/2
		played := (now - min(max(now-p.lostAt, 0), p.lost)) * (1 + p.drift)
		for (steps+1)*p.step+off <= played {
			steps, off = steps+1, (2*random.Float64()-1)*p.jitter
		}
		clock.Report(seconds(steps*p.step), seconds(now))
		miss := clock.Position(seconds(now)) - seconds(played)
		if now >= from {
			worst = max(worst, miss.Abs())
		}
	}
	return worst
}

// unknown returns how much of the position polls cannot tell. A step and an interval that are nearly
// multiples of one length hide half of it. If each poll sees as many steps as the last, they hide a step.
func (p player) unknown() time.Duration {
	for parts := 1.0; parts <= 12; parts++ {
		common := p.step / parts
		inPoll := 1 / p.rate / common
		if math.Abs(inPoll/math.Round(inPoll)-1) > 0.015 {
			continue
		}
		if parts == 1 {
			return seconds(common)
		}
		return seconds(common / 2)
	}
	return 0
}

func eachPlayer(test func(player)) {
	random := rand.New(rand.NewPCG(1, 0))
	steps := []float64{256 / 48e3, 512 / 44.1e3, 800 / 48e3, 1024 / 48e3, 1024 / 44.1e3, 1600 / 48e3, 2048 / 48e3, 2048 / 44.1e3}
	for step := 5.0; step <= 50; step++ {
		steps = append(steps, step/1e3)
	}
	for _, step := range steps {
		for _, rate := range simtest.Sweep(30, 50, 59.94, 60, 75, 90, 120, 144, 240) {
			for _, drift := range []float64{0, 500e-6, -500e-6, (random.Float64() - 0.5) * 400e-6} {
				test(player{step: step, rate: rate, drift: drift, phase: random.Float64()})
			}
		}
	}
}

func TestAPolledPositionIsAsExactAsThePollsAllow(t *testing.T) {
	eachPlayer(func(p player) {
		simtest.Near(t, fmt.Sprintf("%+v", p), p.worst(t, 5, 20), 0, max(3*ms, p.unknown()+ms/10))
	})
}

func TestAPolledPositionWithJitter(t *testing.T) {
	eachPlayer(func(p player) {
		p.jitter = 2e-3
		simtest.Near(t, fmt.Sprintf("%+v", p), p.worst(t, 5, 15), 0, max(5*ms, p.unknown()+3*ms))
	})
}

func TestStepsOf23MillisecondsPolledAt60Hertz(t *testing.T) {
	for _, step := range []float64{0.023, 1024 / 44.1e3} {
		for i := range 20 {
			p := player{step: step, rate: []float64{60, 59.94}[i%2], drift: float64(i-10) * 50e-6, phase: float64(i) / 20}
			simtest.Near(t, fmt.Sprintf("%+v", p), p.worst(t, 5, 60), 0, ms)
		}
	}
}

func TestAPolledPositionRecoversFromAnUnderrun(t *testing.T) {
	for _, step := range []float64{256 / 44.1e3, 512 / 44.1e3, 0.023, 2048 / 44.1e3} {
		for _, lost := range []float64{0.003, 0.006, 0.012, 0.05, 3} {
			for i := range 8 {
				p := player{step: step, rate: []float64{60, 144}[i%2], drift: 200e-6, phase: float64(i) / 8, lostAt: 10, lost: lost}
				simtest.Near(t, fmt.Sprintf("%+v", p), p.worst(t, 12+lost, 25), 0, 3*ms)
			}
		}
	}
}

func TestACallbackThatRepeatsItselfIsNotTakenForAPoll(t *testing.T) {
	clock, err := audioclock.New(audioclock.Config{})
	simtest.Must(t, err)
	for now := 20 * ms; now < 10*time.Second; now += 20 * ms {
		clock.Report(now, now)
		if now%time.Second == 0 {
			clock.Report(now, now+10*ms)
		}
		simtest.Near(t, fmt.Sprint("at ", now), clock.Position(now+10*ms), now+10*ms, ms/10)
	}
}

func TestUnevenPolls(t *testing.T) {
	for _, step := range []time.Duration{5 * ms, 10 * ms, 23 * ms, 46 * ms} {
		clock, err := audioclock.New(audioclock.Config{})
		simtest.Must(t, err)
		random := rand.New(rand.NewPCG(uint64(step), 0))
		for now := time.Duration(0); now < 2*time.Minute; now += 8*ms + time.Duration(random.Int64N(int64(25*ms))) {
			clock.Report(now.Truncate(step), now)
			position := clock.Position(now)
			if now > 5*time.Second {
				simtest.Near(t, "the position", position, now, 2*ms)
			}
		}
	}
}

func TestAPlayerThatChangesFromPollsToACallback(t *testing.T) {
	clock, err := audioclock.New(audioclock.Config{})
	simtest.Must(t, err)
	const step = 40 * ms
	for now := time.Duration(0); now < 100*step; now += 7 * ms {
		clock.Report(now.Truncate(step), now)
	}
	for now := 100 * step; now <= 200*step; now += step {
		clock.Report(now, now)
	}
	simtest.Near(t, "the position", clock.Position(200*step), 200*step, ms/10)
}
