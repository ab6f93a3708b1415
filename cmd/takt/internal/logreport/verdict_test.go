package logreport

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/capture"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/internal/report"
	"github.com/takt/takt/internal/simdisplay"
	"github.com/takt/takt/internal/testkit/simtest"
	"github.com/takt/takt/stats"
)

const milli = time.Millisecond

// scene is a recorded run on the simulated clock. Each hook may be nil.
type scene struct {
	cfg                 takt.Config
	faults              clock.SimConfig
	frames              int64
	tick, draw, present func(*takt.Loop, *clock.Sim, takt.Frame)
}

func (s scene) record(t *testing.T) (path string, monitored stats.Summary) {
	t.Helper()
	path, sim := filepath.Join(t.TempDir(), "run.takt"), clock.NewSim(s.faults)
	recorder, err := capture.Create(path, capture.Config{Loop: s.cfg, Lossless: true})
	simtest.Must(t, err)
	monitor, err := stats.New(stats.Config{IgnoreGC: true})
	simtest.Must(t, err)
	s.cfg.Clock, s.cfg.Observers = sim, []takt.Observer{recorder, monitor}
	s.cfg.Vblank.Display = simdisplay.New(sim, takt.Hz(60), 3*milli)
	loop, err := takt.New(s.cfg)
	simtest.Must(t, err)
	for frame := range loop.Frames(t.Context()) {
		call := func(hook func(*takt.Loop, *clock.Sim, takt.Frame)) {
			if hook != nil {
				hook(loop, sim, frame)
			}
		}
		for range frame.Ticks() {
			call(s.tick)
		}
		call(s.draw)
		loop.EndWork()
		call(s.present)
		if frame.Index == s.frames {
			break
		}
	}
	simtest.Must(t, errors.Join(loop.Close(), recorder.Close()))
	return path, monitor.Total()
}

// costs returns a hook that takes usual, or in some frames another time.
func costs(usual time.Duration, others map[int64]time.Duration) func(*takt.Loop, *clock.Sim, takt.Frame) {
	return func(loop *takt.Loop, sim *clock.Sim, f takt.Frame) {
		if length, ok := others[f.Index]; ok {
			defer loop.Zone("<odd>").End()
			sim.Advance(length)
		} else {
			sim.Advance(usual)
		}
	}
}

// vsync is a hook that waits for a 60 Hz display.
func vsync(_ *takt.Loop, sim *clock.Sim, _ takt.Frame) {
	sim.Advance(takt.Hz(60).Duration(takt.Hz(60).Ticks(sim.Now())+1) - sim.Now())
}

func verdictOf(t *testing.T, args ...string) string {
	t.Helper()
	first, _, _ := strings.Cut(mustRun(t, args...), "\n")
	return first
}

func TestLateFramesAndCausesAreTheMonitors(t *testing.T) {
	for _, pacing := range []takt.Pacing{takt.PaceCapped, takt.PaceVblank, takt.PaceServer, takt.PaceUncapped, takt.PaceHost} {
		path, monitored := scene{
			cfg: takt.Config{Pacing: pacing}, frames: 400,
			faults:  clock.SimConfig{Oversleep: append(make([]time.Duration, 150), 9*milli, 0, 0, 0, 0, 0, 0, 0, 45*milli)},
			tick:    costs(2*milli, map[int64]time.Duration{40: 70 * milli, 200: 31 * milli}),
			draw:    costs(4*milli, map[int64]time.Duration{90: 50 * milli}),
			present: costs(milli, map[int64]time.Duration{260: 40 * milli}),
		}.record(t)
		var got struct {
			Streams []struct {
				LateFrames map[stats.Cause]int64 `json:"late_frames"`
				Worst      []report.WorstFrame   `json:"worst_frames"`
			}
		}
		simtest.Must(t, json.Unmarshal([]byte(mustRun(t, path, "--json")), &got))
		for _, cause := range stats.Causes() {
			simtest.Equal(t, fmt.Sprint(pacing, ": late by ", cause), got.Streams[0].LateFrames[cause], monitored.LateBy(cause))
		}
		want, found := map[int64]string{}, 0
		for _, late := range monitored.LastLate {
			want[late.Index-1] = late.Cause.String() + late.Zone
		}
		for _, w := range got.Streams[0].Worst {
			if w.Cause != nil {
				found++
				simtest.Equal(t, fmt.Sprint(pacing, ": frame ", w.Frame), *w.Cause+w.Zone, want[w.Frame])
			}
		}
		if found < 2 || found != min(len(want), 10) {
			t.Errorf("%v: %d of the worst frames have a cause; the monitor has %v", pacing, found, want)
		}
	}
}

func TestTheVerdictOfARecording(t *testing.T) {
	for want, s := range map[string]scene{
		"It holds its target of 60 frames a second: no frame was late.": {frames: 100},
		`It holds its target of 50 frames a second: 1 of 200 frames was late. The worst hitch took 24.0 ms, at 0.98 s (frame 50): update, zone "<odd>".`: {
			cfg: takt.Config{TickRate: takt.Hz(50)}, frames: 200, tick: costs(0, map[int64]time.Duration{50: 9 * milli}), draw: costs(15*milli, nil),
		},
		"It misses its target of 144 frames a second: 99 of 100 frames were late (mostly vsync), and it averages 60.2": {
			cfg: takt.Config{FrameRate: takt.Hz(144)}, frames: 100, present: vsync,
		},
	} {
		path, _ := s.record(t)
		simtest.Equal(t, "the verdict", fmt.Sprintf("%.*s", len(want), verdictOf(t, path)), want)
		if page := exported(t, "--html", path); strings.Contains(page, "Worst frames") != strings.Contains(want, "worst hitch") || strings.Contains(page, "<odd>") {
			t.Errorf("the page for %q has the wrong sections, or a raw name", want)
		}
	}
	simtest.Equal(t, "a whole game", verdictOf(t, "../../../../capture/testdata/game.takt"),
		"It misses its target of 60 frames a second: 1 of 10 frames was late (mostly update), and it averages 50.00. "+
			`The worst hitch took 61.0 ms, at 0.08 s (frame 8): update, zone "=path, \"find\"\n€", in capture.findPath, waiting (sleep).`)
}

func TestASmallHitchThatComesOftenIsListedBesideTheWorst(t *testing.T) {
	often, rare := map[int64]time.Duration{}, map[int64]time.Duration{}
	for i := range int64(12) {
		often[20*i+10], rare[20*i+20] = time.Duration(22+i)*milli, 80*milli
	}
	delete(rare, 240)
	path, _ := scene{frames: 300, tick: costs(0, rare), draw: costs(0, often)}.record(t)
	const want = `Late frames by cause
      11, the longest    80.0 ms,    696.7 ms lost  update, zone "<odd>"
      12, the longest    33.0 ms,    130.0 ms lost  draw, zone "<odd>"
`
	if table := mustRun(t, path); !strings.Contains(table, want) {
		t.Errorf("want\n%s\nin\n%s", want, table)
	}
	page := exported(t, "--html", path)
	simtest.Equal(t, "it is listed on the page", strings.Contains(page, `<td>12</td><td>33.0 ms</td><td>130 ms</td><td class="words">draw, zone &#34;&lt;odd&gt;`), true)
	simtest.Equal(t, "its close-ups", strings.Count(page, `<b>draw, zone`), 1)
	simtest.Equal(t, "the verdict has both", strings.Contains(verdictOf(t, path), "(mostly draw, but update lost the most time)"), true)
}

func TestAFrameThatCatchesUpIsNotListedUnderItsOrdinaryWork(t *testing.T) {
	for want, hitches := range map[bool]map[int64]time.Duration{true: {50: 240 * milli, 90: 240 * milli}, false: {50: 30 * milli, 51: 30 * milli, 90: 30 * milli}} {
		path, _ := scene{frames: 200, tick: costs(4*milli, hitches)}.record(t)
		table := mustRun(t, path)
		simtest.Equal(t, table, strings.Contains(table, "Late frames by cause"), true)
		simtest.Equal(t, table, strings.Contains(table, "lost  update, catching up after a longer frame"), want)
	}
}

func TestWorkThatOverrunsAGivenTargetIsItsCause(t *testing.T) {
	for want, s := range map[string]scene{"update": {tick: costs(12*milli, nil)}, "draw": {draw: costs(12*milli, nil)}} {
		s.frames = 100
		path, _ := s.record(t)
		simtest.Equal(t, want, strings.Contains(verdictOf(t, path, "--target=144"), "(mostly "+want+")"), true)
	}
}

func TestJSONSaysWhatAHitchWasWaitingFor(t *testing.T) {
	if worst := string(streamsOf(t, "../../../../capture/testdata/game.takt")[0]["worst_frames"]); !strings.Contains(worst, `"state": "sleep"`) {
		t.Errorf("no state in %s", worst)
	}
}

func TestAFlagGivesOtherLogsATarget(t *testing.T) {
	list := hitches(t)
	simtest.Equal(t, "at 100", verdictOf(t, list, "--target=100"), "It holds its target of 100 frames a second: 2 of 200 frames were late. The worst hitch took 50.0 ms, at 0.99 s (frame 100).")
	stream := streamsOf(t, list, "--target=144")[0]
	simtest.Equal(t, "at 144", string(stream["target_fps"])+strings.Join(strings.Fields(string(stream["late_frames"])), ""), `144{"unknown":200}`)
	stream = streamsOf(t, list)[0]
	simtest.Equal(t, "with none", string(stream["target_fps"])+string(stream["late_frames"]), "nullnull")
}

func TestLoadsAndLowerRatesAreMarkedAndPassGates(t *testing.T) {
	run := func(hitchWhileAway time.Duration) string {
		path, _ := scene{frames: 700, draw: func(loop *takt.Loop, sim *clock.Sim, f takt.Frame) {
			switch sim.Advance(milli); f.Index {
			case 100:
				sim.Advance(5 * time.Second)
				loop.Reset()
			case 200, 650:
				loop.SetFocused(f.Index == 650)
			case 300:
				sim.Advance(hitchWhileAway)
			}
		}}.record(t)
		return path
	}
	path := run(0)
	simtest.Equal(t, "the verdict", verdictOf(t, path, "--max-frame=100ms", "--max-p99=17ms", "--min-fps=59", "--max-stutters=0", "--min-headroom=90%", "--min-frames=700"),
		"It holds its target of 60 frames a second: no frame was late. For 45.0 s it held 10 frames a second, a rate that the game chose: no frame was late. "+
			"It was without the focus for 44.92 s. It was loading or away for 5.00 s, which is not judged.")
	stream := streamsOf(t, path)[0]
	checkFigures(t, stream, map[string]float64{"frames": 700, "max_ms": 5001, "stutters": 0, "target_fps": 60})
	if worst, page := string(stream["worst_frames"]), exported(t, "--html", path); !strings.Contains(worst, `"mark": "load"`) || strings.Count(page, "<title>load, 5.00 s")+strings.Count(page, "<title>lower rate") != 2 {
		t.Errorf("the marks are missing from the page, or from %s", worst)
	}
	if got := verdictOf(t, run(300*milli)); !strings.Contains(got, "The worst hitch took 301.0 ms") {
		t.Errorf("a hitch at the lower rate is hidden: %s", got)
	}
}

func TestUnderAHostOnlyACapIsARateThatTheGameChose(t *testing.T) {
	// The host gives 60 frames a second, apart from frames 200 to 259.
	run := func(during func(*takt.Loop, *clock.Sim), after func(*takt.Loop)) string {
		path, _ := scene{cfg: takt.Config{Pacing: takt.PaceHost}, frames: 700, present: func(loop *takt.Loop, sim *clock.Sim, f takt.Frame) {
			if f.Index >= 200 && f.Index < 260 {
				during(loop, sim)
			} else {
				after(loop)
			}
			vsync(loop, sim, f)
		}}.record(t)
		return verdictOf(t, path)
	}
	for name, c := range map[string]struct {
		verdict string
		chosen  bool
	}{
		"a host that falls to 10 Hz": {run(func(_ *takt.Loop, sim *clock.Sim) { sim.Advance(90 * milli) }, func(*takt.Loop) {}), false},
		"no focus":                   {run(func(l *takt.Loop, _ *clock.Sim) { l.SetFocused(false) }, func(l *takt.Loop) { l.SetFocused(true) }), true},
		"a cap of 20":                {run(func(l *takt.Loop, _ *clock.Sim) { simtest.Must(t, l.SetFrameRate(takt.Hz(20))) }, (*takt.Loop).ClearFrameRate), true},
	} {
		if strings.Contains(c.verdict, "a rate that the game chose") != c.chosen {
			t.Errorf("%s: %s", name, c.verdict)
		}
	}
}

func TestTicksDroppedInAFrameThatIsLeftOutStillCount(t *testing.T) {
	path, monitored := scene{frames: 100, draw: func(loop *takt.Loop, sim *clock.Sim, f takt.Frame) {
		if f.Index == 50 || f.Index == 51 {
			sim.Advance(time.Second)
		}
		if f.Index == 51 {
			loop.Reset()
		}
	}}.record(t)
	if monitored.DroppedTicks == 0 {
		t.Fatal("the scene dropped no ticks")
	}
	if want, table := fmt.Sprintf(`dropped ticks +%d\n`, monitored.DroppedTicks), mustRun(t, path); !regexp.MustCompile(want).MatchString(table) {
		t.Errorf("want %q in\n%s", want, table)
	}
}

func TestLostFramesLeaveAGapAndMoveNothing(t *testing.T) {
	path, _ := scene{frames: 300, draw: costs(milli, map[int64]time.Duration{250: 40 * milli})}.record(t)
	lost := tempFile(t, "lost.takt", regexp.MustCompile(`(?m)^(1\d\d,.*\n)+`).ReplaceAllString(contentOf(t, path), "# lost 100\n"))
	const hitch = "The worst hitch took 40.0 ms, at 4.15 s (frame 250)"
	if whole, got := verdictOf(t, path), verdictOf(t, lost); !strings.Contains(whole, hitch) || !strings.Contains(got, "1 of 200 frames was late. "+hitch) || !strings.HasPrefix(got, "Not all of it can be seen: the recording lost 100 frames.") {
		t.Errorf("got %q; without the loss, %q", got, whole)
	}
	if line := regexp.MustCompile(`class="series0" d="[^"]*`).FindString(exported(t, "--html", lost)); strings.Count(line, "M") != 2 {
		t.Errorf("the line is not broken once: %.80s", line)
	}
}

func TestEachOfThreeCloseHitchesCanBeSeenInALongLog(t *testing.T) {
	path, _ := scene{frames: 36_000, draw: costs(milli, map[int64]time.Duration{20_000: 50 * milli, 20_030: 60 * milli, 20_100: 70 * milli})}.record(t)
	page := exported(t, "--html", path)
	for frame := 19_990; frame <= 20_110; frame++ {
		near := frame <= 20_010 || frame >= 20_020 && frame <= 20_040 || frame >= 20_090
		simtest.Equal(t, fmt.Sprint("a bar for frame ", frame), strings.Contains(page, fmt.Sprintf("<title>frame %d,", frame)), near)
	}
	simtest.Equal(t, "the parts of one", strings.Contains(page, "frame 20030, 60.00 ms: draw 60.00 ms<"), true)
	simtest.Equal(t, "narrowed", verdictOf(t, path, "--from=333.5s", "--to=334.5s"),
		`This is 333.50 s to 334.50 s, of 600.12 s in all. It misses its target of 60 frames a second: 1 of 58 frames was late (mostly draw), and it averages 58.00. The worst hitch took 60.0 ms, at 333.85 s (frame 20030): draw, zone "<odd>".`)
	if _, _, err := run(path, "--from=1h"); !strings.Contains(fmt.Sprint(err), "no frames between --from and --to: the log lasts 600") {
		t.Errorf("got %v", err)
	}
}

func TestWhatWasNotMeasuredIsLeftOut(t *testing.T) {
	var file strings.Builder
	recorder, err := capture.NewRecorder(&file, capture.Config{})
	simtest.Must(t, err)
	stepper, _ := takt.NewStepper(takt.Config{})
	for i := range int64(20) {
		recorder.Observe(stepper.Advance(takt.Hz(60).Duration(i+i/15)), takt.Timing{})
	}
	simtest.Must(t, recorder.Close())
	path := tempFile(t, "run.takt", file.String())
	for _, output := range []string{mustRun(t, path), exported(t, "--html", path)} {
		if found := regexp.MustCompile(`update p99|draw p99|headroom|lost frames|not displayed`).FindString(output); found != "" || !strings.Contains(output, "1 of 19 frames was late") {
			t.Errorf("it shows %q, or misses the late frame:\n%.300s", found, output)
		}
	}
	checkFigures(t, streamsOf(t, path)[0], map[string]float64{"update_p99_ms": 0, "lost_frames": 0})
}

func TestASwapChainCanBeChosenAndNamesStayDistinct(t *testing.T) {
	path := tempFile(t, "log.csv", "Application,SwapChainAddress,FrameTime\na,0x1A,5\na,0x1A,5\na,0x00002B,9\n")
	checkFigures(t, streamsOf(t, path, "--swap-chain=2b")[0], map[string]float64{"max_ms": 9})
	if _, _, err := run(path, "--swap-chain=3"); !strings.Contains(fmt.Sprint(err), `no swap chain "3": the log has ["0x1A" "0x00002B"]`) {
		t.Errorf("got %v", err)
	}
	if out, _, err := run(path, path, "--max-frame=6ms"); !strings.Contains(out, "log.csv (2): It") || !strings.Contains(fmt.Sprint(err), "a 0x00002B: longest") {
		t.Errorf("got %v and\n%s", err, out)
	}
}

func TestCSVMovesHowLongAFrameStayedToTheNextOneShown(t *testing.T) {
	got := exported(t, "--csv", tempFile(t, "v2.csv", "FrameTime,DisplayedTime\n5,6\n5,NA\n5,7\n5,8\n"))
	simtest.Equal(t, "the last cells", fmt.Sprint(regexp.MustCompile(`(?m),\w+$`).FindAllString(got, -1)), "[,MsBetweenDisplayChange ,NA ,NA ,6 ,7]")
}

func TestLogsInTheShapeOfRealOnes(t *testing.T) {
	const folder = "../../../../../shared/logs/"
	if _, err := os.Stat(folder); err != nil {
		t.Skip("needs ../shared/logs")
	}
	type figures = map[string]float64
	for name, c := range map[string]struct {
		want    figures // nil for 24 frames at 54.545 a second
		message string
	}{
		"godot_seconds_list.txt": {nil, "seconds"}, "seconds_table.csv": {nil, "seconds"}, "table_unit_ns.csv": {}, "fraps_frametimes.csv": {},
		"fraps_clock_column.txt": {nil, "clock"}, "unreal_growing.csv": {}, "capframex.json": {}, "pm_appended.csv": {nil, "comes again"},
		"table_frame_ms_slow.csv": {want: figures{"avg_fps": 5.455}},
		"pm_2_0.csv":              {want: figures{"avg_fps": 54.545, "not_displayed": 1}},
		"pm_dropped_error.csv":    {figures{"avg_fps": 54.545, "not_displayed": 1}, "Dropped"},
		"pm_animation_wrap.csv":   {figures{"animation_error_ms": 2}, "MsAnimationError"},
		"pm_hidden_hitch.csv":     {figures{"frames": 24}, "cannot be evaluated: the log's own clock shows 500.0 ms"},
		"frameview_mfg3x.csv":     {figures{"stutters": 0, "avg_fps": 166.667, "rendered_fps": 55.556}, "generation"},
		"pm_xess_zero.csv":        {figures{"p99_ms": 10}, "generation"},
		"pm_generated_rows.csv":   {figures{"seconds": 0.24}, "generation"},
		"hitch_hides_hitches.txt": {want: figures{"stutters": 6}},
		"mango_sampled.csv":       {figures{"seconds": 2.4}, "cannot be evaluated"},
		"recording_padded.csv":    {want: figures{"frames": 30}},
		"afterburner_narrow.hml":  {figures{}, "Afterburner"}, "afterburner_sheet.csv": {figures{}, "Afterburner"}, "mango_summary.csv": {figures{}, "give the log"},
	} {
		if c.want == nil {
			c.want = figures{"frames": 24, "avg_fps": 54.545}
		}
		if len(c.want) > 0 {
			checkFigures(t, streamsOf(t, folder+name)[0], c.want)
		}
		_, messages, err := run(folder+name, "--max-frame=1h")
		if err != nil {
			messages += err.Error()
		}
		if !strings.Contains(messages, c.message) || c.message == "" && messages != "" {
			t.Errorf("%s: got %q; want %q", name, messages, c.message)
		}
	}
}
