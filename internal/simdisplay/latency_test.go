package simdisplay_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/simdisplay"
	"github.com/takt/takt/internal/testkit/simtest"
)

const (
	us = time.Microsecond
	ms = time.Millisecond
)

var (
	ntsc     = takt.Ratio(60000, 1001)
	displays = []takt.Rate{takt.Hz(50), ntsc, takt.Hz(60), takt.Hz(75), takt.Ratio(11988, 100), takt.Hz(144), takt.Hz(240)}
	loads    = map[string]func(cpu, gpu time.Duration) simdisplay.Work{"steady": simdisplay.Steady, "spiky": simdisplay.Spiky, "scenes": simdisplay.Scenes}

	hosted = takt.Config{Pacing: takt.PaceHost, LowLatency: true}
)

// sceneOn returns a game at 60 ticks a second whose longest frames fit in a refresh.
func sceneOn(display takt.Rate, load string, depth int, seed uint64) simdisplay.Scene {
	work := loads[load](3*ms, ms)
	switch hz := display.Hz(); {
	case hz > 150:
		work = loads[load](ms, 500*us)
	case hz > 61:
		work = loads[load](2*ms, ms)
	}
	return simdisplay.Scene{Ticks: takt.Hz(60), Display: display, Depth: depth, Work: work, Length: 70 * time.Second, Seed: seed}
}

func play(tb testing.TB, loop simdisplay.Loop, scene simdisplay.Scene) simdisplay.Figures {
	figures, err := loop.Play(scene)
	simtest.Must(tb, err)
	return figures
}

func playConfig(tb testing.TB, cfg takt.Config, scene simdisplay.Scene) simdisplay.Figures {
	figures, err := scene.Play(cfg)
	simtest.Must(tb, err)
	return figures
}

func TestTheMeterGivesTheLimitOfAPerfectLoop(t *testing.T) {
	const period, lead = 10 * ms, 4 * ms
	meter := simdisplay.Meter{Period: period}
	for frame := time.Duration(1); frame <= 100; frame++ {
		// A tick in every second frame, which shows half of it.
		picture := simdisplay.Picture{Polled: frame * period, Shown: frame*period + lead, Drawn: frame * period}
		if frame%2 == 1 {
			picture.FirstTick = picture.Drawn + period
		}
		meter.Add(picture)
	}
	got, _ := meter.Figures()
	simtest.Equal(t, "figures", got, simdisplay.Figures{Latency: 24 * ms, Lead: lead})
	simtest.Equal(t, "limit", simdisplay.Scene{Ticks: takt.Hz(50), Display: takt.Hz(100)}.Limit(lead), 24*ms)
}

func TestInsideAnEngineEveryLaunchIsAtTheLimit(t *testing.T) {
	for i, display := range displays {
		for seed, load := range []string{"steady", "spiky", "scenes"} {
			scene := sceneOn(display, load, seed+1, uint64(3*i+seed))
			scene.Length = 30 * time.Second
			got, what := playConfig(t, hosted, scene), fmt.Sprint(display, ", ", load, ": ")
			over := got.Latency - scene.Limit(time.Duration(scene.Depth)*display.Interval())
			simtest.Near(t, what+"over the limit", max(over, 0), 0, ms)
			simtest.Near(t, what+"motion error", got.Motion, 0, 100*us)
		}
	}
}

func TestAtSixtyOnSixtyInterpolationCostsNothing(t *testing.T) {
	for seed := range uint64(8) {
		scene := sceneOn(takt.Hz(60), "steady", 3, seed)
		scene.Length = 30 * time.Second
		simtest.Near(t, "latency", playConfig(t, hosted, scene).Latency, play(t, simdisplay.InAnEngine()[0], scene).Latency, 50*us)
	}
}

func TestWithItsOwnWindowAGameIsNearTheLimitAndSeldomMisses(t *testing.T) {
	for i, display := range simtest.Sweep(displays...) {
		for j, load := range []string{"steady", "spiky", "scenes"} {
			depth := (i + j) % 4 // 0 is 1 with no feedback
			scene := sceneOn(display, load, max(depth, 1), uint64(3*i+j))
			scene.Feedback = depth > 0
			got, what := play(t, simdisplay.Takt, scene), fmt.Sprint(display, ", ", load, ", depth ", depth, ": ")
			simtest.Near(t, what+"over the limit", max(got.Latency-scene.Limit(scene.BestLead()), 0), 0, 2*ms)
			simtest.Near(t, what+"missed", got.Missed, 0, map[bool]float64{true: 0.0005, false: 0.002}[load == "steady"])
			for _, peer := range simdisplay.Peers() {
				oneMiss := 1.5 / (60 * display.Hz()) // is chance
				if theirs := play(t, peer, scene); theirs.Lead < got.Lead && theirs.Missed < got.Missed-oneMiss {
					t.Errorf("%s%+v, and %s has %+v", what, got, peer.Name, theirs)
				}
			}
		}
	}
}

func TestWithADeepQueueAndNoFeedbackAGameIsNearTheLimitToo(t *testing.T) {
	for i, display := range displays {
		scene := sceneOn(display, "spiky", 2+i%2, uint64(i))
		scene.Length = 5 * time.Minute
		got := play(t, simdisplay.Takt, scene)
		simtest.Near(t, fmt.Sprint(display, ": over the limit"), max(got.Latency-scene.Limit(scene.BestLead()), 0), 0, 2*ms)
		simtest.Near(t, fmt.Sprint(display, ": missed"), got.Missed, 0, 0.002)
	}
}

// troubled is steady work, but for a spell from 10 s on.
func troubled(spell time.Duration, trouble simdisplay.Work) simdisplay.Work {
	return func(random *rand.Rand, at time.Duration) (time.Duration, time.Duration) {
		if at >= simdisplay.WarmUp && at < simdisplay.WarmUp+spell {
			return trouble(random, at)
		}
		return simdisplay.Steady(3*ms, ms)(random, at)
	}
}

func TestARiseInTheLoadCostsAFewMissesWhateverItsSize(t *testing.T) {
	for _, load := range [][2]time.Duration{{9 * ms, ms}, {3 * ms, 2 * ms}, {3 * ms, 5 * ms}, {3 * ms, 10 * ms}, {6 * ms, 6 * ms}} {
		for depth := range 4 {
			scene := sceneOn(takt.Hz(60), "steady", max(depth, 1), uint64(depth))
			scene.Work, scene.Feedback, scene.Length = troubled(time.Hour, simdisplay.Steady(load[0], load[1])), depth > 0, 40*time.Second
			got, what := play(t, simdisplay.Takt, scene), fmt.Sprint(load, " at depth ", depth, ": ")
			simtest.Near(t, what+"misses", got.Missed*1800, 0, 6.5)
			simtest.Near(t, what+"lead", got.Lead, scene.BestLead(), 2*ms)
		}
	}
}

func TestAFrameThatDoesNotFitIsNotStartedLate(t *testing.T) {
	for _, load := range [][2]time.Duration{{20 * ms, ms}, {14 * ms, 8 * ms}, {3 * ms, 20 * ms}} {
		for depth := range 4 {
			scene := sceneOn(takt.Hz(60), "steady", max(depth, 1), 1)
			scene.Work, scene.Feedback, scene.Length = simdisplay.Steady(load[0], load[1]), depth > 0, 30*time.Second
			got, host := play(t, simdisplay.Takt, scene), playConfig(t, hosted, scene)
			if got.Missed > host.Missed+0.01 || got.Latency > host.Latency+2*ms {
				t.Errorf("%v at depth %d: %+v, and PaceHost has %+v", load, depth, got, host)
			}
		}
	}
}

func TestTheLeadComesBackAfterABadSpell(t *testing.T) {
	erratic := func(random *rand.Rand, _ time.Duration) (time.Duration, time.Duration) {
		return 3 * ms, time.Duration(random.Int64N(int64(40 * ms)))
	}
	for name, trouble := range map[string]simdisplay.Work{"a slow CPU": simdisplay.Steady(40*ms, ms), "a slow GPU": simdisplay.Steady(3*ms, 25*ms), "an erratic GPU": erratic} {
		for depth := range 4 {
			scene := sceneOn(takt.Hz(60), "steady", max(depth, 1), uint64(depth))
			scene.Work, scene.Feedback, scene.Length = troubled(3*time.Second, trouble), depth > 0, 70*time.Second
			// The mean includes the spell. With no trouble it would be 4.5 ms.
			simtest.Near(t, fmt.Sprint(name, " at depth ", depth, ": lead"), play(t, simdisplay.Takt, scene).Lead, 0, 10*ms)
		}
	}
}

// BenchmarkLatency prints the manual's table. Its figures are of simulated time, so -benchtime 1x is enough.
func BenchmarkLatency(b *testing.B) {
	for _, c := range []struct {
		display takt.Rate
		depth   int
	}{{takt.Hz(60), 1}, {takt.Hz(60), 3}, {ntsc, 3}, {takt.Hz(120), 2}, {takt.Hz(144), 3}} {
		for _, load := range []string{"steady", "spiky", "scenes"} {
			for _, loop := range slices.Concat(simdisplay.InAnEngine(), []simdisplay.Loop{simdisplay.Takt}, simdisplay.Peers()) {
				b.Run(fmt.Sprintf("%.4gHz-depth%d/%s/%s", c.display.Hz(), c.depth, load, strings.ReplaceAll(loop.Name, ",", "")), func(b *testing.B) {
					const launches = 8
					var sum simdisplay.Figures
					for b.Loop() {
						sum = simdisplay.Figures{}
						for seed := range uint64(launches) {
							scene := sceneOn(c.display, load, c.depth, seed)
							scene.Feedback = c.depth > 1
							got := play(b, loop, scene)
							sum.Latency, sum.Lead, sum.Missed = sum.Latency+got.Latency, sum.Lead+got.Lead, sum.Missed+got.Missed
						}
					}
					b.ReportMetric(sum.Latency.Seconds()*1000/launches, "ms-latency")
					b.ReportMetric(sum.Lead.Seconds()*1000/launches, "ms-lead")
					b.ReportMetric(sum.Missed*100/launches, "%-missed")
					b.ReportMetric(0, "ns/op")
				})
			}
		}
	}
}
