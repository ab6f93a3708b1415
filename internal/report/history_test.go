package report_test

import (
	"bytes"
	"flag"
	"fmt"
	"html"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/capture"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/internal/measure"
	"github.com/takt/takt/internal/report"
	"github.com/takt/takt/internal/report/timeline"
	"github.com/takt/takt/internal/testkit/simtest"
	"github.com/takt/takt/stats"
)

const ms = time.Millisecond

var seeds = flag.Uint64("seeds", 60, "how many random histories to play")

// history is a game that goes through random episodes, and keeps its own account of its frames.
type history struct {
	t       *testing.T
	random  *rand.Rand
	sim     *clock.Sim
	loop    *takt.Loop
	ring    *capture.Ring
	monitor *stats.Monitor
	hosted  bool
	usualHz int

	frames []played
	told   []string // the episodes, for a failure's message
}

// played is a frame as the game saw it. Trouble is always far beyond any tolerance, so the truth needs none of the judge's rules.
type played struct {
	start   time.Duration
	hz      int  // what the game had asked for
	slow    bool // the game made the frame far too long
	load    bool
	dropped int64
}

// frame plays one frame, which takes so much longer than it should.
func (h *history) frame(hz int, extra time.Duration, load bool) {
	f := simtest.Next(h.t, h.loop)
	h.frames = append(h.frames, played{h.sim.Now(), hz, extra > 0 && !load, load, f.DroppedTicks})
	h.sim.Advance(ms)
	inWork := h.random.IntN(2) == 0
	if inWork {
		h.sim.Advance(extra)
	}
	h.loop.EndWork()
	if !inWork {
		h.sim.Advance(extra)
	}
	if load {
		h.loop.Reset()
	}
	if display := takt.Hz(h.usualHz); h.hosted {
		h.sim.Advance(display.Duration(display.Ticks(h.sim.Now())+1) - h.sim.Now())
	}
}

// run plays frames for some seconds, and looks at the live page now and then.
func (h *history) run(hz int, extra time.Duration) {
	for end := h.sim.Now() + time.Duration(1500+h.random.IntN(9000))*ms; h.sim.Now() < end; {
		h.frame(hz, extra, false)
		if h.random.IntN(2*hz) == 0 {
			h.checkLive()
		}
	}
}

// episode first changes a setting and later undoes that. An ordinary frame on each side keeps trouble from a frame that has two targets.
func (h *history) episode() {
	hz, undo := h.usualHz, func() {}
	switch setting := h.random.IntN(6); setting {
	case 0:
		hz, undo = 10, func() { h.loop.SetFocused(true) }
		h.loop.SetFocused(false)
	case 1:
		hz, undo = h.usualHz/3, h.loop.ClearFrameRate
		simtest.Must(h.t, h.loop.SetFrameRate(takt.Hz(hz)))
	case 2:
		undo = h.loop.Resume
		h.loop.Pause()
	}
	h.frame(hz, 0, false)
	h.frame(hz, 0, false)
	trouble, interval := []string{"none", "hitch", "fall", "hang", "load"}[h.random.IntN(5)], takt.Hz(hz).Interval()
	h.told = append(h.told, fmt.Sprintf("%s at %d Hz from %v", trouble, hz, h.sim.Now().Round(ms)))
	switch trouble {
	case "hitch":
		h.frame(hz, 3*interval, false)
	case "fall":
		h.run(hz, 2*interval)
	case "hang", "load":
		h.frame(hz, time.Duration(1500+h.random.IntN(40_000))*ms, trouble == "load")
	}
	h.run(hz, 0)
	undo()
	h.frame(h.usualHz, 0, false)
	h.frame(h.usualHz, 0, false)
}

// truth counts the trouble in the frames that have ended, from those that overlap the last span.
func (h *history) truth(span time.Duration) (frames, slow int, dropped int64, hung bool) {
	ended := h.frames[:len(h.frames)-2] // a frame is judged when the next has ended
	end := h.frames[len(ended)].start
	for i, f := range ended {
		if until := h.frames[i+1].start; until > end-span && !f.load {
			frames, dropped = frames+1, dropped+f.dropped
			if f.slow {
				slow, hung = slow+1, hung || until-f.start > 1200*ms
			}
		}
	}
	return frames, slow, dropped, hung
}

var (
	verdictOnPage = regexp.MustCompile(`(?s)<li class="verdict (\w*)">(.*?)</li>`)
	rateSentence  = regexp.MustCompile(`(holds|held|misses|missed) (?:its target of )?([\d.]+) frames a second[^:]*: (?:no frame was late|(\d+) of (\d+) frames? w\w+ late)(?:[^.]* average[sd] ([\d.]+\d))?`)
)

// checkSentences returns the late frames and the rates that a verdict names. No figure in a sentence may contradict another.
func (h *history) checkSentences(verdict string) (late int, rates []int) {
	for _, m := range rateSentence.FindAllStringSubmatch(verdict, -1) {
		var n [4]float64
		for i := range n {
			n[i], _ = strconv.ParseFloat(m[i+2], 64) // a figure that is absent is zero
		}
		hz, lateFrames, frames, average := n[0], n[1], n[2], n[3]
		missed := 100*lateFrames > frames || average > 0 && average < 0.951*hz
		h.require(lateFrames <= frames && missed == strings.HasPrefix(m[1], "miss"), "a sentence agrees with itself", verdict)
		late, rates = late+int(lateFrames), append(rates, int(hz+0.5))
	}
	return late, rates
}

func (h *history) checkLive() {
	var page bytes.Buffer
	simtest.Must(h.t, report.WriteRecent(&page, h.ring))
	m := verdictOnPage.FindStringSubmatch(html.UnescapeString(page.String()))
	green, verdict := m[1] == "pass", m[2]
	late, rates := h.checkSentences(verdict)

	frames, slow, dropped, hung := h.truth(2 * time.Second)
	h.require(late == slow, fmt.Sprint("it counts ", slow, " late frames"), verdict)
	h.require(!green || dropped == 0 && !hung && 100*slow <= frames, "it is green only if the game is well", verdict)
	h.require(green || slow > 0 || dropped > 0 || frames == 0, "it is green if the game is well", verdict)
	if last := h.frames[max(len(h.frames)-8, 0):]; !slices.ContainsFunc(last, func(f played) bool { return f.hz != last[0].hz || f.load }) {
		h.require(len(rates) > 0 && rates[0] == last[0].hz, fmt.Sprint("it first names the rate in force, ", last[0].hz), verdict)
	}
	if _, _, _, hung := h.truth(9800 * ms); hung {
		h.require(strings.Contains(page.String(), "It hung for"), "it shows a hang for ten seconds", page.String())
	}
}

func (h *history) checkReport() {
	var file bytes.Buffer
	_, err := h.ring.WriteTo(&file)
	simtest.Must(h.t, err)
	stream, _, err := timeline.ReadRecording(&file)
	simtest.Must(h.t, err)
	summary := report.Summarise("history", stream, 0)
	verdict, green := summary.Verdict(), summary.Facts.Grade() == measure.Met
	late, _ := h.checkSentences(verdict)
	_, slow, dropped, hung := h.truth(h.sim.Now())
	var inTable int
	for _, count := range summary.Unmarked.LateFrames {
		inTable += count
	}
	h.require(late == slow && inTable == slow && h.monitor.Total().Late == int64(slow),
		fmt.Sprint("the verdict, the table and the monitor count ", slow, " late frames; the others have ", inTable, " and ", h.monitor.Total().Late), verdict)
	h.require(hung == strings.Contains(verdict, "It hung for") && dropped > 0 == strings.Contains(verdict, "It dropped"), "it names each hang and loss", verdict)
	h.require(!green || dropped == 0 && !hung && 100*slow <= len(h.frames), "it is green only if the game was well", verdict)
	h.require(green || slow > 0 || dropped > 0, "it is green if the game was well", verdict)
}

func (h *history) require(holds bool, rule, verdict string) {
	if !holds {
		h.t.Fatalf("at %v, hosted %v, after %q\nnot so: %s\n%.900s", h.sim.Now(), h.hosted, h.told, rule, verdict)
	}
}

func TestEveryVerdictAgreesWithARandomHistory(t *testing.T) {
	for seed := range simtest.Seeds(*seeds) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			h := history{t: t, random: rand.New(rand.NewPCG(seed, 1)), sim: clock.NewSim(clock.SimConfig{})}
			h.hosted, h.usualHz = h.random.IntN(2) == 0, []int{60, 120, 144}[h.random.IntN(3)]
			cfg := takt.Config{TickRate: takt.Hz(h.usualHz), Clock: h.sim, Wait: takt.WaitEco}
			if h.hosted {
				cfg.TickRate, cfg.Pacing = takt.Hz(60), takt.PaceHost
			}
			var err error
			h.ring, err = capture.NewRing(time.Hour, capture.Config{Loop: cfg})
			simtest.Must(t, err)
			h.monitor, err = stats.New(stats.Config{})
			simtest.Must(t, err)
			cfg.Observers = []takt.Observer{h.ring, h.monitor}
			h.loop = simtest.NewLoop(t, cfg)
			for range 3 * h.usualHz {
				h.frame(h.usualHz, 0, false)
			}
			for range 1 + h.random.IntN(4) {
				h.episode()
			}
			h.checkReport()
		})
	}
}
