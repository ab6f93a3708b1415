package live_test

import (
	"fmt"
	"net/http"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/capture"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/internal/testkit/simtest"
	"github.com/takt/takt/live"
)

// The classes of a verdict's colours.
const isGreen, isGrey, isRed = `class="verdict pass"`, `class="verdict "`, `class="verdict FAIL"`

// watchLoop runs a test on a loop that has been well for 12 s.
func watchLoop(t *testing.T, cfg takt.Config, test func(v viewer, loop *takt.Loop, work chan<- func())) {
	synctest.Test(t, func(t *testing.T) {
		ring, loop, work := play(t, cfg)
		time.Sleep(12*time.Second + 5*ms) // between two frames, so that the test never races with one
		test(mount(t, live.Config{Ring: ring}), loop, work)
	})
}

func TestALoopWithNoFrameIsNotJudged(t *testing.T) {
	empty, err := capture.NewRing(time.Second, capture.Config{})
	simtest.Must(t, err)
	mount(t, live.Config{Ring: empty}).want(0, "loop", isGrey, "the game is still loading")
}

func TestAHitchIsNamedAndThenGrowsOld(t *testing.T) {
	watchLoop(t, takt.Config{}, func(v viewer, loop *takt.Loop, work chan<- func()) {
		v.want(0, "loop", isGreen, "It holds its target of 60 frames a second: no frame was late.", "headroom")
		work <- func() { defer loop.Zone("ai").End(); time.Sleep(50 * ms) }
		v.want(time.Second, "loop", isGreen, "1 of 118 frames was late", `The worst hitch took 50.0 ms, until 0.9 s ago: update, zone "ai".`, "Profile the tick")
		v.want(5*time.Second, "loop", "no frame was late", "until 5.9 s ago")
		v.want(0, "report.html", `update, zone "ai"`)
	})
}

func TestALowerRateIsNamedAsTheGamesChoice(t *testing.T) {
	watchLoop(t, takt.Config{}, func(v viewer, loop *takt.Loop, _ chan<- func()) {
		simtest.Must(v.t, loop.SetFrameRate(takt.Hz(20)))
		for _, after := range []time.Duration{500 * ms, 3 * time.Second, time.Minute} {
			v.want(after, "loop", "<br>It holds 20 frames a second, a rate that the game chose")
		}
		loop.ClearFrameRate()
		loop.SetFocused(false)
		v.want(time.Second, "loop", "<br>It holds 10 frames a second, a rate that the game chose", "The game is without the focus.")
	})
}

func TestAFallIsRedAndThenHistory(t *testing.T) {
	watchLoop(t, takt.Config{}, func(v viewer, _ *takt.Loop, work chan<- func()) {
		for range 60 {
			work <- func() { time.Sleep(25 * ms) }
			time.Sleep(50 * ms)
		}
		v.want(0, "loop", isRed, "It misses its target of 60")
		body := v.want(3*time.Second, "loop", isGreen, "From 6.0 s ago until 3.0 s ago, 60 of 178 frames were late")
		simtest.Equal(v.t, "the present tense for what is over", strings.Contains(body, "misses"), false)
	})
}

func TestSpellsOfTroubleAreToldApartAndAChosenWaitIsNoHitch(t *testing.T) {
	watchLoop(t, takt.Config{}, func(v viewer, loop *takt.Loop, work chan<- func()) {
		for _, after := range []time.Duration{100 * ms, 3 * time.Second, 100 * ms, time.Second} {
			work <- func() { time.Sleep(25 * ms) }
			time.Sleep(after)
		}
		simtest.Must(v.t, loop.SetFrameRate(takt.Hz(5)))
		v.want(time.Second, "loop", "From 5.2 s ago until 5.1 s ago, 2 of", "From 2.1 s ago until 2.0 s ago, 2 of", "Its longest frame, of 200.0 ms, was not late")
	})
}

func TestAHangIsShownWhileItLastsAndAfterwards(t *testing.T) {
	watchLoop(t, takt.Config{}, func(v viewer, loop *takt.Loop, work chan<- func()) {
		work <- func() { defer loop.Zone("save").End(); time.Sleep(11 * time.Second) }
		body := v.want(3100*ms, "loop", isRed, "A frame has not ended for 3 s")
		simtest.Equal(v.t, "a loop that is stuck has a headroom", strings.Contains(body, "headroom"), false)
		v.want(0, "report.html", isRed, "the game hung after its last frame, for 3 s or more")
		v.want(9*time.Second, "loop", isRed, `It hung for 11.0 s, until 1.1 s ago: update, zone "save".`, "It dropped", "is cut off")
		v.want(8*time.Second, "loop", isGreen, "It hung for 11.0 s, until 9.1 s ago")
	})
}

func TestAFastLoopIsShownForTenSeconds(t *testing.T) {
	watchLoop(t, takt.Config{TickRate: takt.Hz(240)}, func(v viewer, _ *takt.Loop, work chan<- func()) {
		work <- func() { time.Sleep(30 * ms) }
		v.want(9500*ms, "loop", "The last 10 s", "The worst hitch took 30.0 ms, until 9.5 s ago")
	})
}

func TestWhatTheGameIsDoingIsSaid(t *testing.T) {
	watchLoop(t, takt.Config{}, func(v viewer, loop *takt.Loop, work chan<- func()) {
		simtest.Must(v.t, loop.SetScale(0.25))
		v.want(time.Second, "loop", "The game is in slow motion.")
		simtest.Must(v.t, loop.SetScale(1))
		work <- func() { time.Sleep(3 * time.Second); loop.Reset() }
		body := v.want(4*time.Second, "loop", isGreen, "It was loading or away for 3.00 s")
		simtest.Equal(v.t, "a load is a hang", strings.Contains(body, "hung"), false)
		loop.Pause()
		v.want(3*time.Second, "loop", "The game is paused.")
		simtest.Must(v.t, loop.Close())
		v.want(3*time.Second, "loop", isGrey, "the loop has ended")
	})
}

func TestALoadingScreenIsNotJudged(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ring, err := capture.NewRing(time.Minute, capture.Config{})
		simtest.Must(t, err)
		loop := simtest.NewLoop(t, takt.Config{Observers: []takt.Observer{ring}})
		for range 30 {
			simtest.Next(t, loop)
			time.Sleep(100 * ms)
			loop.Reset()
		}
		mount(t, live.Config{Ring: ring}).want(0, "loop", isGrey, "The game is loading.")
	})
}

func TestASavedRecordingKeepsThePagesTarget(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ring, loop, _ := play(t, takt.Config{})
		v := mount(t, live.Config{Ring: ring, Target: takt.Hz(144)})
		v.want(3*time.Second, "loop", isRed, "It misses its target of 144")
		v.want(0, "report.html", "It misses its target of 144")
		reader, err := capture.NewReader(v.get("recording.takt").Body)
		simtest.Must(t, err)
		simtest.Equal(t, "the recording's target", fmt.Sprint(reader.Target()), "144Hz")

		loop.SetFocused(false) // and a rate that the game chose is no evidence for that target
		v.want(3*time.Second, "loop", isGrey, "It holds 10 frames a second")
	})
}

// BenchmarkSavingAReport gives the memory that the report of a full ring takes from the game's process, as a multiple of the ring's.
func BenchmarkSavingAReport(b *testing.B) {
	heap := func() float64 {
		var memory runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&memory)
		return float64(memory.HeapAlloc)
	}
	before := heap()
	ring, err := capture.NewRing(24*time.Hour, capture.Config{})
	simtest.Must(b, err)
	noisy := clock.NewSim(simtest.Oversleeping(50*time.Microsecond, 80*time.Microsecond, 61*time.Microsecond))
	loop := simtest.NewLoop(b, takt.Config{Clock: noisy, Wait: takt.WaitEco, Observers: []takt.Observer{ring}})
	for heap()-before < 32<<20 {
		for range 50_000 {
			simtest.Next(b, loop)
		}
	}
	ringBytes, v := heap()-before, mount(b, live.Config{Ring: ring})
	var start, end runtime.MemStats
	runtime.ReadMemStats(&start)
	for b.Loop() {
		simtest.Equal(b, "the status", v.get("report.html").Code, http.StatusOK)
	}
	runtime.ReadMemStats(&end)
	b.ReportMetric(ringBytes/1e6, "ring-MB")
	b.ReportMetric(float64(end.TotalAlloc-start.TotalAlloc)/float64(b.N)/ringBytes, "allocated/ring")
}
