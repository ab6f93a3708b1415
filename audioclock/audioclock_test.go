package audioclock_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/audioclock"
	"github.com/takt/takt/internal/testkit/simtest"
)

const ms = time.Millisecond

// device plays continuously, and reports each step of sound up to 2 ms early or late.
type device struct {
	*audioclock.Clock
	random      *rand.Rand
	speed       float64
	step        time.Duration // zero for any from 10 to 40 ms
	now, played time.Duration
	stopped     bool
	next, off   time.Duration // the next report, and its error
}

func newDevice(t *testing.T, cfg audioclock.Config, seed uint64) *device {
	clock, err := audioclock.New(cfg)
	simtest.Must(t, err)
	d := &device{Clock: clock, random: rand.New(rand.NewPCG(seed, 0)), now: time.Hour}
	d.speed, d.step = []float64{1.0005, 0.9995}[seed%2], []time.Duration{10 * ms, 40 * ms, 21333 * time.Microsecond, 0}[seed/2%4]
	d.plan()
	return d
}

func (d *device) plan() {
	step := d.step
	if step == 0 {
		step = 10*ms + time.Duration(d.random.Int64N(int64(30*ms)))
	}
	d.next, d.off = d.next+step, time.Duration(d.random.Int64N(int64(4*ms)))-2*ms
}

func (d *device) pass(length time.Duration) {
	d.now += length
	if d.stopped {
		return
	}
	for d.played += time.Duration(float64(length) * d.speed); d.next+d.off <= d.played; d.plan() {
		d.Report(d.next, d.now-time.Duration(float64(d.played-d.next-d.off)/d.speed))
	}
}

// watch reads the position at 144 Hz, and returns its greatest error.
func (d *device) watch(t *testing.T, length time.Duration) (worst time.Duration) {
	t.Helper()
	last := d.Position(d.now)
	for end := d.now + length; d.now < end; {
		d.pass(6944 * time.Microsecond)
		position := d.Position(d.now)
		if position < last {
			t.Fatalf("it went back from %v to %v", last, position)
		}
		last, worst = position, max(worst, (position-d.played).Abs())
	}
	return worst
}

func TestThePositionIsWithinAMillisecondAfterFiveSeconds(t *testing.T) {
	for seed := range simtest.Seeds(64) {
		d := newDevice(t, audioclock.Config{}, seed)
		d.watch(t, 5*time.Second)
		simtest.Near(t, fmt.Sprint("seed ", seed), d.watch(t, 4*time.Minute), 0, ms)
		simtest.Near(t, "a press 30 ms ago", d.Position(d.now-30*ms), d.played-30*ms, ms)
	}
}

func TestItCopesWithPausesUnderrunsAndSeeks(t *testing.T) {
	stop := func(length time.Duration) func(*device) {
		return func(d *device) {
			d.stopped = true
			simtest.Near(t, "while stopped", d.watch(t, length), 0, 75*ms)
			d.stopped = false
		}
	}
	seek := func(by time.Duration, told bool) func(*device) {
		return func(d *device) {
			d.played, d.next = d.played+by, d.next+by
			if told {
				d.Seek(d.played)
				simtest.Equal(t, "after Seek", d.Position(d.now), d.played)
			}
			d.pass(200 * ms)
		}
	}
	for name, upset := range map[string]func(*device){
		"a pause": stop(time.Minute), "an underrun": stop(50 * ms), "a short one": stop(6 * ms),
		"a seek back": seek(-5*time.Second, true), "one ahead": seek(time.Minute, true),
		"a seek back, untold": seek(-5*time.Second, false), "one ahead, untold": seek(time.Minute, false),
		"a wild report": func(d *device) { d.Report(0, d.now) },
	} {
		for seed := range simtest.Seeds(8) {
			d := newDevice(t, audioclock.Config{}, seed)
			d.watch(t, 10*time.Second)
			upset(d)
			d.watch(t, 2*time.Second)
			simtest.Near(t, fmt.Sprint(name, ", seed ", seed), d.watch(t, 10*time.Second), 0, 3*ms/2)
		}
	}
}

func TestAPlayerThatIsAskedInEveryFrame(t *testing.T) {
	clock, err := audioclock.New(audioclock.Config{Delay: 150 * ms})
	simtest.Must(t, err)
	for now := time.Duration(0); now < 30*time.Second; now += takt.Hz(60).Interval() {
		clock.Report(now.Truncate(42667*time.Microsecond), now)
		if position := clock.Position(now); now > 5*time.Second {
			simtest.Near(t, fmt.Sprint("at ", now), position, now-150*ms, 2*ms)
		}
	}
}

// hold runs a game for an hour beside a device, and checks that the buffer between them is never empty or over its size.
func hold(t *testing.T, d *device, size time.Duration, frame func(ratio float64) (took, sound time.Duration)) {
	t.Helper()
	written, ratio := size*2/3, 1.0
	for end := d.now + time.Hour; d.now < end; {
		took, sound := frame(ratio)
		d.pass(took)
		if waiting := written - d.played; waiting <= 0 || waiting+sound > size {
			t.Fatalf("after %v, %v is waiting", time.Hour-(end-d.now), waiting)
		}
		written += sound
		ratio = d.Ratio(written, d.now)
		if math.Abs(ratio-1) > 0.005+1e-12 {
			t.Fatalf("the ratio is %v", ratio)
		}
	}
}

func TestAsATimeScaleTheRatioHoldsASmallBuffer(t *testing.T) {
	for seed := range simtest.Seeds(8) {
		hold(t, newDevice(t, audioclock.Config{Level: 21 * ms}, seed), 32*ms, func(ratio float64) (took, sound time.Duration) {
			return time.Duration(float64(10*ms) / ratio), 10 * ms
		})
	}
}

func TestAnEmulatorRunsOneTickAFrameOnADisplayOfAnotherRate(t *testing.T) {
	for seed := range simtest.Seeds(4) {
		game, err := takt.NewStepper(takt.Config{TickRate: takt.Ratio(600988, 10000), Policy: takt.OnePerFrame, Pacing: takt.PaceHost})
		simtest.Must(t, err)
		d := newDevice(t, audioclock.Config{Level: 40 * ms}, seed)
		game.Advance(d.now)
		hold(t, d, 64*ms, func(ratio float64) (took, sound time.Duration) {
			frame := game.Advance(d.now + takt.Hz(60).Interval())
			if frame.TickCount != 1 {
				t.Fatalf("a frame has %d ticks", frame.TickCount)
			}
			return frame.Delta, time.Duration(float64(frame.GameDelta) * ratio)
		})
	}
}

func TestBadConfigurationIsNamed(t *testing.T) {
	for want, cfg := range map[string]audioclock.Config{"audioclock: Level is -1ms": {Level: -ms}, "audioclock: Delay is 1m0s": {Delay: time.Minute}} {
		_, err := audioclock.New(cfg)
		simtest.Equal(t, "the error", fmt.Sprintf("%.*s", len(want), err), want)
	}
}

func TestAStallThatRunsTheDeviceDryLeavesThePositionRight(t *testing.T) {
	clock, err := audioclock.New(audioclock.Config{Level: 80 * ms})
	simtest.Must(t, err)
	for now := time.Duration(0); now <= 2000*ms; now += 16 * ms {
		clock.Report(now, now)
		clock.Position(now)
	}
	for now := 2400 * ms; now < 3000*ms; now += 16 * ms {
		clock.Report(now-320*ms, now)
		simtest.Near(t, fmt.Sprint("at ", now), clock.Position(now), now-320*ms, ms)
	}
}

func TestAsATimeScaleTheRatioLeavesTicksEven(t *testing.T) {
	for seed := range simtest.Seeds(16) {
		game, err := takt.NewStepper(takt.Config{KeepJitter: true})
		simtest.Must(t, err)
		d := newDevice(t, audioclock.Config{Level: []time.Duration{60 * ms, 0}[seed/8%2]}, seed)
		written, uneven := d.Level(), 0
		game.Advance(d.now)
		for i := range 36_000 {
			d.pass(takt.Hz(60).Interval())
			frame := game.Advance(d.now)
			for tick := range frame.Ticks() {
				written += tick.Delta
				simtest.Must(t, game.SetScale(d.Ratio(written, frame.Due(tick))))
			}
			if i > 1800 && frame.TickCount != 1 {
				uneven++
			}
		}
		simtest.Near(t, fmt.Sprint("seed ", seed, ": frames without one tick; 500 ppm alone needs 17"), uneven, 17, 10)
	}
}
