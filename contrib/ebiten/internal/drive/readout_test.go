package drive

import (
	"bytes"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/capture"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/internal/report"
	"github.com/takt/takt/internal/report/timeline"
	"github.com/takt/takt/internal/testkit/simtest"
	"github.com/takt/takt/stats"
	"github.com/takt/takt/vblank"
)

// frameCosts are those of a tick, of a draw, and of a whole frame if the game's own work is less.
type frameCosts struct{ tick, draw, frame time.Duration }

// readoutRun is a hosted loop on the simulated clock, with a readout and a recording.
type readoutRun struct {
	Readout
	t        *testing.T
	sim      *clock.Sim
	loop     *takt.Loop
	recorder *capture.Recorder
	file     string
	held     bool   // the host is held back until NextPoll
	swap     func() // nil if the frame's costs include it
}

func newReadoutRun(t *testing.T) *readoutRun { return newReadoutRunOn(t, nil, takt.Rate{}) }

// newReadoutRunOn starts its frames late, unless the display is nil.
func newReadoutRunOn(t *testing.T, display takt.Display, target takt.Rate) *readoutRun {
	run := &readoutRun{t: t, held: display != nil, sim: clock.NewSim(clock.SimConfig{}), file: t.TempDir() + "/run.takt"}
	cfg := takt.Config{Pacing: takt.PaceHost, LowLatency: true, Clock: run.sim}
	cfg.Vblank.Display = display
	var err error
	run.monitor, err = stats.New(stats.Config{Target: target})
	simtest.Must(t, err)
	run.recorder, err = capture.Create(run.file, capture.Config{Loop: cfg, Target: target})
	simtest.Must(t, err)
	t.Cleanup(func() { simtest.Must(t, run.recorder.Close()) })
	cfg.Observers = []takt.Observer{run.monitor, run.recorder}
	run.loop = simtest.NewLoop(t, cfg)
	return run
}

func (run *readoutRun) play(length time.Duration, costs frameCosts) {
	for end := run.sim.Now() + length; run.sim.Now() < end; {
		frame := simtest.Next(run.t, run.loop)
		began := run.sim.Now()
		for range frame.Ticks() {
			run.sim.Advance(costs.tick)
		}
		run.sim.Advance(costs.draw)
		run.loop.EndWork()
		run.add(&frame, run.loop)
		run.sim.Advance(max(began+costs.frame-run.sim.Now(), 0))
		if run.swap != nil {
			run.swap()
		}
		if run.held {
			run.sim.Advance(max(run.loop.NextPoll()-run.sim.Now(), 0))
		}
	}
}

// report is what "takt report" makes of the run.
func (run *readoutRun) report() *report.Summary {
	simtest.Must(run.t, run.loop.Close())
	simtest.Must(run.t, run.recorder.Close())
	text, err := os.ReadFile(run.file)
	simtest.Must(run.t, err)
	stream, _, err := timeline.ReadRecording(bytes.NewReader(text))
	simtest.Must(run.t, err)
	return report.Summarise(run.file, stream, 0)
}

func (run *readoutRun) redBars(ofLast int) (count int) {
	for _, frame := range run.Frames[len(run.Frames)-ofLast:] {
		if frame.Late {
			count++
		}
	}
	return count
}

var lightFrame = frameCosts{tick: time.Millisecond, draw: 2 * time.Millisecond, frame: time.Second / 60}

func TestTheReadoutAgreesWithTheReport(t *testing.T) {
	const ms = time.Millisecond
	for name, c := range map[string]struct {
		frameCosts
		slow, hasHeadroom bool
		target            takt.Rate
	}{
		"light":            {lightFrame, false, true, takt.Rate{}},
		"a 30 Hz display":  {frameCosts{ms, 2 * ms, time.Second / 30}, false, true, takt.Hz(30)},
		"a 24 Hz display":  {frameCosts{ms, 2 * ms, time.Second / 24}, false, true, takt.Hz(24)},
		"rendering at 30":  {frameCosts{ms, 2 * ms, time.Second / 30}, true, false, takt.Rate{}},
		"rendering at 20":  {frameCosts{ms, 2 * ms, time.Second / 20}, true, false, takt.Rate{}},
		"rendering at 15":  {frameCosts{ms, 2 * ms, time.Second / 15}, true, false, takt.Rate{}},
		"rendering at 4":   {frameCosts{ms, 2 * ms, time.Second / 4}, true, false, takt.Rate{}},
		"rendering at 3":   {frameCosts{ms, 2 * ms, time.Second / 3}, true, true, takt.Rate{}},
		"a draw of 60 ms":  {frameCosts{0, 60 * ms, time.Second / 15}, true, true, takt.Rate{}},
		"a draw of 350 ms": {frameCosts{ms, 350 * ms, 0}, true, true, takt.Rate{}},
		"a tick of 24 ms":  {frameCosts{24 * ms, ms, 0}, true, true, takt.Rate{}},
	} {
		t.Run(name, func(t *testing.T) {
			run := newReadoutRunOn(t, nil, c.target)
			run.play(30*time.Second, c.frameCosts)
			summary := run.report()
			verdict := summary.Verdict()
			t.Log(run.Figures, "|", summary.Headroom, verdict)

			simtest.Equal(t, "the report finds it slow", !strings.Contains(verdict, "It holds"), c.slow)
			simtest.Equal(t, "the readout does", run.Slow, c.slow)
			simtest.Equal(t, "its figures say so", strings.Contains(run.Figures, "slow"), c.slow)
			simtest.Equal(t, "the graph is red", run.redBars(20) == 20, c.slow)
			simtest.Equal(t, "the graph has any red", run.redBars(20) > 0, c.slow)

			var fps, headroom float64
			_, err := fmt.Sscanf(run.Figures, "%f fps", &fps)
			simtest.Must(t, err)
			simtest.Near(t, "frames a second", fps, float64(summary.AverageFPS), 0.6)
			_, figure, hasHeadroom := strings.Cut(run.Figures, "headroom ")
			simtest.Equal(t, "it gives a headroom", hasHeadroom, c.hasHeadroom)
			if hasHeadroom {
				_, err = fmt.Sscanf(figure, "%f%%", &headroom)
				simtest.Must(t, err)
				simtest.Near(t, "headroom", headroom, 100*float64(summary.Headroom), 5)
			}
		})
	}
}

func TestTheReadoutIsSlowOnlyWhileTheGameIs(t *testing.T) {
	run := newReadoutRun(t)
	run.play(3*time.Second, lightFrame)
	run.play(time.Millisecond, frameCosts{tick: 80 * time.Millisecond})
	for range 10 {
		run.play(100*time.Millisecond, lightFrame)
		simtest.Equal(t, "slow after one hitch: "+run.Figures, run.Slow, false)
	}
	simtest.Equal(t, "red bars", run.redBars(len(run.Frames)), 1)

	run.play(2*time.Second, frameCosts{frame: time.Second / 15})
	simtest.Equal(t, "slow at 15 frames a second", run.Slow, true)
	run.play(3*time.Second, lightFrame)
	simtest.Equal(t, "slow afterwards: "+run.Figures, run.Slow, false)
}

func newHeldReadoutRun(t *testing.T, target takt.Rate) *readoutRun {
	t.Setenv("DISPLAY", "") // the simulated clock has no real display
	display := vblank.Open()
	t.Cleanup(func() { simtest.Must(t, display.Close()) })
	return newReadoutRunOn(t, display, target)
}

// The loop delays some frames as it searches for the refreshes, which must not pass for a limit of the game's.
func TestTheReadoutStaysSlowWhileTheLoopSearches(t *testing.T) {
	for _, fps := range []time.Duration{15, 4} {
		run, costs := newHeldReadoutRun(t, takt.Rate{}), frameCosts{frame: time.Second / fps}
		run.play(time.Second, costs)
		for run.sim.Now() < time.Minute {
			run.play(time.Nanosecond, costs)
			simtest.Equal(t, fmt.Sprint("slow at ", run.sim.Now(), ": ", run.Figures), run.Slow, true)
			simtest.Equal(t, fmt.Sprint("red bars at ", run.sim.Now()), run.redBars(2), 2)
		}
		verdict := run.report().Verdict()
		simtest.Equal(t, verdict, strings.Contains(verdict, "It holds"), false)
	}
}

// swapIntoQueue models a display whose swap returns when fewer than three frames are unshown.
func (run *readoutRun) swapIntoQueue(period time.Duration) {
	const gpuTime = time.Millisecond
	var shownAt [3]time.Duration // newest first
	run.swap = func() {
		next := (max(run.sim.Now()+gpuTime, shownAt[0])/period + 1) * period
		shownAt = [3]time.Duration{next, shownAt[0], shownAt[1]}
		run.sim.Advance(max(shownAt[2]-run.sim.Now(), 0))
	}
}

// A check of the queue starts frames earlier and then later, while the screen gets one at every refresh.
func TestACheckOfTheQueueIsNeverLate(t *testing.T) {
	for _, c := range []struct{ hz, target int }{{60, 0}, {60, 60}, {50, 0}, {144, 0}, {144, 144}, {240, 0}, {144, 60}, {30, 30}} {
		t.Run(fmt.Sprintf("%+v", c), func(t *testing.T) {
			var target takt.Rate
			if c.target > 0 {
				target = takt.Hz(c.target)
			}
			run, costs := newHeldReadoutRun(t, target), frameCosts{tick: time.Millisecond / 2, draw: time.Millisecond / 2}
			run.swapIntoQueue(takt.Hz(c.hz).Interval())
			run.play(5*time.Second, costs)
			queues := map[string]bool{}
			for run.sim.Now() < 40*time.Second {
				run.play(100*time.Millisecond, costs)
				queues[run.Queue] = true
				simtest.Equal(t, fmt.Sprint("slow at ", run.sim.Now(), ": ", run.Figures), run.Slow, false)
			}
			simtest.Equal(t, fmt.Sprint(queues, " has an empty queue"), queues["queue empty (believed)"], true)
			simtest.Equal(t, fmt.Sprint(queues, " has a check"), len(queues) > 1, true)
			simtest.Equal(t, "late frames", run.monitor.Total().Late, 0)

			run.play(time.Nanosecond, frameCosts{draw: 150 * time.Millisecond})
			run.play(400*time.Millisecond, costs)
			simtest.Equal(t, "red bars after a hitch", run.redBars(len(run.Frames)), 1)
		})
	}
}

func TestTheReadoutAcceptsALowRateThatTheGameChose(t *testing.T) {
	for _, run := range []*readoutRun{newReadoutRun(t), newHeldReadoutRun(t, takt.Rate{})} {
		run.play(time.Second, lightFrame)
		simtest.Must(t, run.loop.SetFrameRate(takt.Hz(10)))
		run.play(5*time.Second, lightFrame)
		simtest.Equal(t, run.Figures, strings.HasPrefix(run.Figures, "10 fps  headroom"), true)
		simtest.Equal(t, "red bars", run.redBars(40), 0)
	}
}

func TestTheReadoutGivesTheSwapQueueInFewWords(t *testing.T) {
	run := newReadoutRun(t)
	run.play(time.Second, lightFrame)
	simtest.Equal(t, "with no late start", run.Queue, "queue unknown: no late start")

	for want, queue := range map[string]takt.SwapQueue{
		"queue empty (believed)":      {Certainty: takt.Believed},
		"queue holds 2 (believed)":    {Certainty: takt.Believed, Waiting: 2},
		"queue empty (known)":         {Certainty: takt.Known},
		"queue unknown: a new reason": {Why: "a new reason"},
	} {
		simtest.Equal(t, "line", queueLine(queue), want)
	}
}

// The loop does not export its list of reasons, so they are read from its source.
func TestEveryReasonForAnUnknownQueueHasAShortForm(t *testing.T) {
	source, err := os.ReadFile("../../../../swap_queue.go")
	simtest.Must(t, err)
	reasons := regexp.MustCompile(`\{Why: "(.+)"\}`).FindAllStringSubmatch(string(source), -1)
	simtest.Equal(t, "reasons", len(reasons), len(shortReasons))
	for _, reason := range reasons {
		simtest.Equal(t, reason[1]+" is shortened", shortReason(reason[1]) != reason[1], true)
	}
}
