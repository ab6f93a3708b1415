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

// deck plays a song on a device that is 300 ppm fast, for a game with a frame every 17 ms.
type deck struct {
	*audioclock.Clock
	t      *testing.T
	random *rand.Rand
	deckKind
	delay time.Duration

	speed, wanted float64
	paused        bool
	places        []time.Duration // in the song, at each millisecond
	intoStep      time.Duration
	stepPlace     time.Duration // where the latest step began
	last          time.Duration // the latest position
}

type deckKind struct {
	step, jitter time.Duration
	polled       bool
	changesLate  bool // a new speed starts with the next step
}

const (
	deckFrame = 17 * ms
	deckDrift = 1.0003
)

var deckKinds = []deckKind{
	{step: 10 * ms}, {step: 10 * ms, jitter: 2 * ms}, {step: 40 * ms, jitter: 2 * ms},
	{step: 23 * ms, polled: true}, {step: 10 * ms, polled: true},
}

func newDeck(t *testing.T, kind deckKind, delay time.Duration, speed float64) *deck {
	clock, err := audioclock.New(audioclock.Config{Delay: delay})
	simtest.Must(t, err)
	d := &deck{Clock: clock, t: t, random: rand.New(rand.NewPCG(uint64(speed*100), uint64(kind.step))), deckKind: kind, delay: delay}
	d.speed, d.places, d.last = speed, []time.Duration{0}, math.MinInt64
	d.setSpeed(speed)
	return d
}

func (d *deck) setSpeed(speed float64) {
	simtest.Must(d.t, d.SetSpeed(speed))
	d.wanted = speed
}

func (d *deck) now() time.Duration { return time.Duration(len(d.places)-1) * ms }

func (d *deck) place() time.Duration { return d.places[len(d.places)-1] }

func (d *deck) heard(at time.Duration) time.Duration { return d.places[max((at-d.delay)/ms, 0)] }

func (d *deck) millisecond() {
	if !d.changesLate || d.intoStep == 0 {
		d.speed = d.wanted
	}
	if d.paused {
		d.places = append(d.places, d.place())
		return
	}
	d.places = append(d.places, d.place()+time.Duration(float64(ms)*d.speed*deckDrift))
	d.intoStep = (d.intoStep + ms) % d.step
	if d.intoStep != 0 {
		return
	}
	d.stepPlace = d.place()
	if !d.polled {
		d.Report(d.stepPlace, d.now()+time.Duration((2*d.random.Float64()-1)*float64(d.jitter)))
	}
}

func (d *deck) frame() {
	for range deckFrame / ms {
		d.millisecond()
	}
	if d.polled {
		d.Report(d.stepPlace, d.now())
	}
}

func (d *deck) jump(to time.Duration) {
	d.places[len(d.places)-1], d.stepPlace, d.intoStep, d.last = to, to, 0, math.MinInt64
}

// watch plays frames. It returns the greatest error of the position, and of its move in a frame, in real time.
func (d *deck) watch(length time.Duration) (worst, worstMove time.Duration) {
	d.t.Helper()
	for end := d.now() + length; d.now() < end; {
		d.frame()
		position := d.Position(d.now())
		if position < d.last {
			d.t.Fatalf("it went back from %v to %v", d.last, position)
		}
		if d.delay >= 0 {
			moved := d.heard(d.now()) - d.heard(d.now()-deckFrame)
			worst, worstMove = max(worst, (position-d.heard(d.now())).Abs()), max(worstMove, (position-d.last-moved).Abs())
		}
		d.last = position
	}
	return time.Duration(float64(worst) / d.speed), time.Duration(float64(worstMove) / d.speed)
}

func TestASongIsFollowedAtAnySpeed(t *testing.T) {
	for _, kind := range deckKinds {
		for _, speed := range []float64{0.1, 0.25, 0.75, 1, 1.5, 4, 10} {
			d, what := newDeck(t, kind, 150*ms, speed), fmt.Sprintf("%+v at %v", kind, speed)
			d.watch(5 * time.Second)
			worst, worstMove := d.watch(20 * time.Second)
			simtest.Near(t, what, worst, 0, ms)
			simtest.Near(t, what+", a move", worstMove, 0, ms/5)
		}
	}
}

func TestTheSpeedChangesInMidSong(t *testing.T) {
	for _, kind := range deckKinds {
		for _, speeds := range [][2]float64{{1, 1.5}, {1.5, 1}, {1, 0.5}, {0.25, 4}, {4, 0.25}, {1, 1.05}} {
			for _, late := range []bool{false, true} {
				kind.changesLate = late
				d, what := newDeck(t, kind, 150*ms, speeds[0]), fmt.Sprintf("%+v at %v", kind, speeds)
				d.watch(10 * time.Second)
				d.setSpeed(speeds[1])
				worst, _ := d.watch(time.Second)
				at := d.now() - 2*time.Second
				simtest.Near(t, what+", before the change", d.Position(at), d.heard(at), time.Duration(speeds[0]*float64(ms)))
				if !late {
					inSong := time.Duration(float64(worst) * speeds[1] / max(speeds[0], speeds[1]))
					simtest.Near(t, what+", at once", inSong, 0, ms)
					for _, ago := range []time.Duration{30 * ms, 900 * ms} {
						at := d.now() - ago
						simtest.Near(t, fmt.Sprint(what, ", ", ago, " ago"), d.Position(at), d.heard(at), time.Duration(max(speeds[0], speeds[1])*float64(ms)))
					}
				}
				worst, _ = d.watch(5 * time.Second)
				simtest.Near(t, what, worst, 0, 2*ms)
			}
		}
	}
}

func TestTheSpeedChangesAgainAndAgain(t *testing.T) {
	for _, kind := range deckKinds {
		for _, every := range []time.Duration{deckFrame, 500 * ms} {
			d := newDeck(t, kind, 150*ms, 1)
			d.watch(5 * time.Second)
			for i := range int(40 * time.Second / every) {
				speed := 1.25 + 0.75*math.Sin(float64(i)*every.Seconds()*4)
				d.setSpeed(speed)
				worst, worstMove := d.watch(every)
				simtest.Near(t, fmt.Sprintf("%+v every %v, a move", kind, every), time.Duration(float64(worstMove)*speed), 0, ms)
				simtest.Near(t, fmt.Sprintf("%+v every %v, in the song", kind, every), time.Duration(float64(worst)*speed), 0, 2*ms)
			}
		}
	}
}

func TestTheSpeedWithPausesAndSeeks(t *testing.T) {
	for name, upset := range map[string]func(*deck){
		"a change in a pause": func(d *deck) {
			d.paused = true
			worst, _ := d.watch(time.Second)
			simtest.Near(t, "in the pause", worst, 0, 75*ms)
			before := d.Position(d.now())
			d.setSpeed(0.5)
			simtest.Equal(t, "after the change", d.Position(d.now()), before)
			d.watch(time.Second)
			d.paused = false
		},
		"a seek": func(d *deck) {
			d.setSpeed(2)
			d.watch(time.Second)
			d.jump(3 * time.Second)
			d.Seek(d.place())
			simtest.Equal(t, "after Seek", d.Position(d.now()), 3*time.Second)
		},
		"a seek, untold": func(d *deck) {
			d.setSpeed(2)
			d.watch(time.Second)
			d.jump(3 * time.Second)
			for range 12 {
				d.frame()
			}
		},
	} {
		for _, kind := range deckKinds {
			d := newDeck(t, kind, 0, 1.5)
			d.watch(10 * time.Second)
			upset(d)
			d.watch(2 * time.Second)
			worst, _ := d.watch(5 * time.Second)
			simtest.Near(t, fmt.Sprintf("%s, %+v", name, kind), worst, 0, 3*ms/2)
		}
	}
}

func TestANegativeDelayDoesNotGoBackWhenTheSongSlows(t *testing.T) {
	d := newDeck(t, deckKinds[0], -100*ms, 2)
	d.watch(5 * time.Second)
	d.setSpeed(0.5)
	d.watch(time.Second)
	simtest.Near(t, "the position", d.last, d.place()+50*ms, ms)
	simtest.Must(t, d.SetDelay(0))
	simtest.Near(t, "with no delay", d.Position(d.now()), d.place(), ms)
}

func TestTheLevelIsRealTimeAtAnySpeed(t *testing.T) {
	for _, speed := range []float64{0.25, 1.5, 4} {
		d, written, ratio := newDeck(t, deckKinds[1], 0, speed), time.Duration(0), 1.0
		for d.now() < time.Minute {
			d.frame()
			written += time.Duration(float64(deckFrame) * speed * ratio)
			ratio = d.Ratio(written, d.now())
		}
		simtest.Near(t, "the real time that is waiting", time.Duration(float64(written-d.place())/speed), d.Level(), ms)
		simtest.Near(t, "the ratio", ratio, deckDrift, 1e-4)
	}
}

func TestABadSpeedIsNamedAndChangesNothing(t *testing.T) {
	d := newDeck(t, deckKinds[0], 0, 1.5)
	for _, speed := range []float64{0, -1, 0.09, 11, math.NaN(), math.Inf(1)} {
		simtest.Equal(t, "the error", fmt.Sprint(d.SetSpeed(speed)), fmt.Sprintf("audioclock: the speed is %v; want from 0.1 to 10", speed))
	}
	d.watch(time.Second)
	simtest.Near(t, "the position", d.last, d.place(), ms)
}

func TestNothingIsAllocated(t *testing.T) {
	simtest.Equal(t, "allocations", simtest.Allocations(func() func() {
		clock, err := audioclock.New(audioclock.Config{})
		simtest.Must(t, err)
		return func() {
			clock.Seek(0)
			for now := time.Duration(0); now < time.Minute; now += deckFrame {
				clock.Report(now.Truncate(23*ms), now)
				clock.Ratio(clock.Position(now), now)
				simtest.Must(t, clock.SetSpeed(1+now.Seconds()/1e4))
			}
		}
	}), 0)
}
