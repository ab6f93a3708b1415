package logreport

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/internal/report"
	"github.com/takt/takt/internal/testkit/simtest"
)

func wantText(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("%q is not in %.1500s", part, got)
		}
	}
}

// hosted is a game whose host calls it at a rate that depends on the frame.
func hosted(frames int64, hz func(frame int64) int) scene {
	return scene{cfg: takt.Config{Pacing: takt.PaceHost}, frames: frames, draw: costs(milli/2, nil),
		present: func(_ *takt.Loop, sim *clock.Sim, f takt.Frame) {
			sim.Advance(takt.Hz(hz(f.Index)).Interval() - milli/2)
		},
	}
}

func TestAGameThatFallsIsNotSaidToHold(t *testing.T) {
	for frames, want := range map[int64]string{
		900:  "It fell from 60 to 20 frames a second at 10.0 s, and stayed there. It misses its target of 60",
		3000: "It fell from 60 to 20 frames a second at 10.0 s, and stayed there. It misses its target of 60 frames a second: 2399 of 3000 frames were late (mostly host)",
	} {
		path, _ := hosted(frames, func(frame int64) int { return map[bool]int{true: 60, false: 20}[frame <= 600] }).record(t)
		wantText(t, verdictOf(t, path), want)
		wantText(t, verdictOf(t, path, "--from=15s"), "It misses its target of 60")
	}
	path, _ := hosted(3000, func(frame int64) int { return map[bool]int{true: 72, false: 144}[frame > 1440 && frame <= 1800] }).record(t)
	wantText(t, verdictOf(t, path), "It fell from 144 to 72 frames a second at 10.0 s, for 5 s.")
	list := tempFile(t, "list.txt", strings.Repeat("10\n", 500)+strings.Repeat("40\n", 500))
	wantText(t, verdictOf(t, list), "It fell from 100 to 25 frames a second at 5.0 s, and stayed there.")
	simtest.Equal(t, "a fall that keeps its target", strings.Contains(verdictOf(t, list, "--target=25"), "fell"), false)
}

func TestNothingReadsAsHealthyWhileTicksAreDropped(t *testing.T) {
	path, monitored := hosted(30, func(int64) int { return 1 }).record(t)
	wantText(t, verdictOf(t, path), "It misses its target of 60 frames a second: 29 of 30 frames were late (mostly host), and it averages 1.00.", "so the game ran slow")
	if _, _, err := run(path, "--min-headroom=0"); err == nil || monitored.Headroom >= 0 {
		t.Errorf("the gate gave %v, and the monitor has a headroom of %v", err, monitored.Headroom)
	}
}

func TestALogWithDisplayTimesIsJudgedByThem(t *testing.T) {
	log := "Application,MsBetweenPresents,MsBetweenDisplayChange\n" + strings.Repeat("a,18.6,16.667\na,14.734,16.667\n", 200)
	wantText(t, verdictOf(t, tempFile(t, "even.csv", log), "--target=60"), "It holds its target of 60 frames a second on the display: no frame was late.")
	wantText(t, verdictOf(t, tempFile(t, "held.csv", log+"a,16.6,50\n"), "--target=60"), "1 of 401 frames was late. The worst hitch took 50.0 ms")
}

func TestASpanSaysWhatItIs(t *testing.T) {
	path, _ := scene{frames: 400, draw: func(loop *takt.Loop, sim *clock.Sim, f takt.Frame) {
		switch f.Index {
		case 60:
			sim.Advance(2 * time.Second)
			loop.Reset()
		case 120:
			loop.SetFocused(false)
		case 160:
			loop.SetFocused(true)
		case 300:
			sim.Advance(100 * milli)
		}
	}}.record(t)
	wantText(t, verdictOf(t, path, "--from=1.5s", "--to=2s"), "This is 0.98 s to 2.98 s, of ", "It has no frame to judge. It was loading or away for 2.00 s")
	wantText(t, verdictOf(t, path, "--from=5s", "--to=6s"), "It holds 10 frames a second, a rate that the game chose: no frame was late.")
	_, _, err := run(path, "--from=5s", "--to=6s", "--min-fps=50")
	wantText(t, fmt.Sprint(err), "cannot be evaluated: all of it is at a lower rate")

	var worst []report.WorstFrame
	simtest.Must(t, json.Unmarshal(streamsOf(t, path, "--from=9s")[0]["worst_frames"], &worst))
	simtest.Equal(t, "the hitch's tick", worst[0].Tick > 300, true)
	checkFigures(t, streamsOf(t, path, fmt.Sprintf("--from=%.3fs", worst[0].At+0.001))[0], map[string]float64{"stutters": 1})

	even := tempFile(t, "even.txt", strings.Repeat("10\n", 1000))
	simtest.Equal(t, "marks on 12 frames", strings.Count(exported(t, "--html", even, "--from=1s", "--to=1.12s"), `class="dot"`), 12)
	simtest.Equal(t, "on 1,000", strings.Count(exported(t, "--html", even), `class="dot"`), 0)
}

func TestTwoLogsAreCompared(t *testing.T) {
	even, rough := tempFile(t, "even.txt", strings.Repeat("16\n", 400)), tempFile(t, "rough.txt", strings.Repeat("16\n16\n16\n24\n", 100))
	spiky := tempFile(t, "spiky.txt", strings.Repeat("10\n", 400)+"90\n")
	wantText(t, mustRun(t, rough, even), "even.txt is smoother: p99 16.0 ms against 24.0 ms, and 0.0 against 0.0 stutters a minute.")
	wantText(t, exported(t, "--html", rough, even), "even.txt is smoother")
	wantText(t, mustRun(t, even, even), "They are about as smooth")
	wantText(t, mustRun(t, even, spiky), "No log is smoother in every way")
}

func TestAGameThatAlwaysMissesHasOnlyTheHitchesThatStandOut(t *testing.T) {
	slow := strings.Repeat("24\n25\n27\n", 100)
	simtest.Equal(t, "a hitch", strings.Contains(mustRun(t, tempFile(t, "slow.txt", slow), "--target=60"), "hitch"), false)
	wantText(t, verdictOf(t, tempFile(t, "slow.txt", slow+"80\n"), "--target=60"), "The worst hitch took 80.0 ms")
	wantText(t, exported(t, "--html", "../../../../capture/testdata/game.takt"), "<b>update</b> The ticks of a frame took too long.")
}

// clocked is a log of frames whose clock is rounded to step. Some are left out.
func clocked(frameMs func(int) float64, step float64, kept func(int) bool) string {
	var log strings.Builder
	log.WriteString("TimeInSeconds,MsBetweenPresents\n")
	for i, now := 0, 0.0; i < 3000; i++ {
		now += frameMs(i)
		if kept(i) {
			fmt.Fprintf(&log, "%.6f,%.2f\n", math.Round(now/step)*step/1000, frameMs(i))
		}
	}
	return log.String()
}

func TestTimeInNoRowIsFoundAndARoundedClockIsNot(t *testing.T) {
	for _, usual := range []float64{2.004, 6.944, 9.999, 10.001, 16.667, 33.3} {
		frameMs := func(i int) float64 { return usual * (1 + float64(i%7-3)/20) }
		for _, step := range []float64{0.001, 1, 10, 15.625} {
			_, stderr, err := run(tempFile(t, "whole.csv", clocked(frameMs, step, func(int) bool { return true })), "--max-frame=1s")
			if err != nil || stderr != "" {
				t.Errorf("frames of %v ms, on a clock of %v: %v, %s", usual, step, err, stderr)
			}
			for name, kept := range map[string]func(int) bool{
				"most": func(i int) bool { return i%3 == 0 }, "a run": func(i int) bool { return i < 1000 || i > 1030 },
			} {
				_, _, err := run(tempFile(t, "part.csv", clocked(frameMs, step, kept)), "--max-frame=1s")
				if !strings.Contains(fmt.Sprint(err), "that are in no frame") {
					t.Errorf("frames of %v ms, on a clock of %v, with %s left out: %v", usual, step, name, err)
				}
			}
		}
	}
}

func TestColumnChoosesTheFrameTime(t *testing.T) {
	table := tempFile(t, "t.csv", "A run\nFrame;Work (us);Total (us)\n"+strings.Repeat("1;4,5;20000\n", 9)+"Frame;Work (us);Total (us)\n1;4;20000\n")
	for _, column := range []string{"Total (us)", "total_us", "3"} {
		checkFigures(t, streamsOf(t, table, "--column", column)[0], map[string]float64{"frames": 10, "avg_fps": 50})
	}
	for column, naming := range map[string]string{"": "give --column", "Sum": `the table has "Frame", "Work (us)"`, "9": `no column "9"`, "0": "a number from 1"} {
		_, _, err := run(table, "--column", column)
		wantText(t, fmt.Sprint(err), naming)
	}
	slowing := tempFile(t, "s.csv", "n,cost\n"+strings.Repeat("1,10\n", 20)+strings.Repeat("1,30\n", 20))
	checkFigures(t, streamsOf(t, slowing, "--column=cost")[0], map[string]float64{"frames": 40, "avg_fps": 50})
	_, _, err := run("../../../../capture/testdata/game.takt", "--column=2")
	wantText(t, fmt.Sprint(err), "only for a table")
}

func TestCapFrameXsAnimationError(t *testing.T) {
	const capture = `{"Runs":[{"CaptureData":{"MsBetweenPresents":[16,16],"AnimationError":[-1,3]}}]}`
	checkFigures(t, streamsOf(t, tempFile(t, "c.json", capture))[0], map[string]float64{"animation_error_ms": 2})
}

func TestSharedLogsThatWereMisread(t *testing.T) {
	const folder = "../../../../../shared/logs/"
	if _, err := os.Stat(folder); err != nil {
		t.Skip("it needs ../shared/logs")
	}
	_, stderr, err := run(folder+"pm_mostly_dropped_hitch.csv", "--max-frame=100ms")
	wantText(t, stderr, "735.0 ms that are in no frame")
	wantText(t, fmt.Sprint(err), "cannot be evaluated")
	checkFigures(t, streamsOf(t, folder+"capframex_not_displayed.json")[0], map[string]float64{"not_displayed": 3})
	_, stderr, _ = run(folder + "pm_nameless_streams.csv")
	wantText(t, stderr, `process "4120", swap chain "0x1A0"`)
	for file, column := range map[string]string{"table_total_ms.csv": "Total(ms)", "clock_no_header.csv": "1"} {
		checkFigures(t, streamsOf(t, folder+file, "--column", column)[0], map[string]float64{"frames": 24, "avg_fps": 50})
		_, _, err := run(folder + file)
		wantText(t, fmt.Sprint(err), "--column")
	}
}

func TestAGateFailsOnWhatItCannotSee(t *testing.T) {
	path, _ := scene{frames: 300}.record(t)
	whole := contentOf(t, path)
	for ending, want := range map[string]string{
		"":                          "the recording is cut short",
		"# stuck 600000000000\n":    "the game hung after its last frame, for 600 s or more",
		"# stuck 2000000000\n# end": "for 2 s or more",
	} {
		killed := tempFile(t, "killed.takt", strings.Replace(whole, "# end\n", ending, 1))
		out, _, err := run(killed, "--max-frame=40ms")
		wantText(t, fmt.Sprint(err), "cannot be evaluated: ", want)
		simtest.Equal(t, "the verdict starts with it", strings.HasPrefix(out, "Not all of it can be seen"), true)
		mustRun(t, killed, "--max-frame=40ms", "--to=3s")
	}
}

func TestARecordingKeepsItsTarget(t *testing.T) {
	path, _ := scene{frames: 100}.record(t)
	named := tempFile(t, "named.takt", strings.Replace(contentOf(t, path), `{"policy"`, `{"target":"144Hz","policy"`, 1))
	wantText(t, verdictOf(t, named), "It misses its target of 144")
	wantText(t, verdictOf(t, named, "--target=60"), "It holds its target of 60")
}

func TestAnOldRecordingOfAFallIsJudgedAsANewOne(t *testing.T) {
	path, _ := hosted(1800, func(frame int64) int { return map[bool]int{true: 20, false: 60}[frame > 600 && frame <= 1200] }).record(t)
	old := strings.NewReplacer("version 4", "version 3", ",target,", ",", ",host,16666667,", ",,", ",16666667,,,,,,\n", ",,,,,,\n").Replace(contentOf(t, path))
	old = regexp.MustCompile(`,16666667,([A-Z][^,]*,,,,,\n)`).ReplaceAllString(old, ",$1")
	const want = "It misses its target of 60 frames a second: 600 of 1800 frames were late (mostly host)"
	wantText(t, verdictOf(t, path), want)
	wantText(t, verdictOf(t, tempFile(t, "old.takt", old)), want)
}

func TestTheDisplaysTimesAreNeverMixedWithOthers(t *testing.T) {
	log := tempFile(t, "log.csv", "MsBetweenPresents,MsBetweenDisplayChange\n"+strings.Repeat("16.7,16.7\n", 200)+"80.1,16.7\n79.7,108.5\n16.7,50\n")
	out, page := mustRun(t, log, "--target=60"), exported(t, "--html", log, "--target=60")
	wantText(t, out, "The worst hitch took 108.5 ms on the display", "Worst frames, by time on the display\n   108.5 ms at    3.42 s  frame 202\n    50.0 ms")
	wantText(t, page, "<th>time on the display</th>", "<td>108.500 ms</td>")
	simtest.Equal(t, "a time between presents among the hitches", strings.Contains(page, "<td>79.700 ms</td>"), false)
}

func TestTheLastFrameIsBlamedOnlyForItsOwnWork(t *testing.T) {
	slowEnd := costs(0, map[int64]time.Duration{600: 3 * time.Second})
	hung, _ := scene{frames: 600, tick: slowEnd}.record(t)
	wantText(t, verdictOf(t, hung), "It hung for 3.0 s")
	shutDown, _ := scene{frames: 600, present: slowEnd}.record(t)
	simtest.Equal(t, "the verdict", verdictOf(t, shutDown), "It holds its target of 60 frames a second: no frame was late.")
}

func TestSharedLogsThatNeedTheirOtherColumns(t *testing.T) {
	const folder = "../../../../../shared/logs/"
	if _, err := os.Stat(folder); err != nil {
		t.Skip("it needs ../shared/logs")
	}
	_, _, err := run(folder + "android_seconds_summary.csv")
	wantText(t, fmt.Sprint(err), "this is a summary", `--column "FPS" --unit fps`)
	_, _, err = run(folder+"fps_for_each_frame.csv", "--column=fps")
	wantText(t, fmt.Sprint(err), "frame rates", "--unit fps")
	checkFigures(t, streamsOf(t, folder+"fps_for_each_frame.csv", "--column=fps", "--unit=fps")[0], map[string]float64{"frames": 40, "avg_fps": 66.667})
	checkFigures(t, streamsOf(t, folder+"comment_lines_after_rows.csv")[0], map[string]float64{"frames": 30, "avg_fps": 100})
	checkFigures(t, streamsOf(t, folder+"gfxinfo_framestats.txt", "--column=IntendedVsync", "--unit=ns")[0], map[string]float64{"frames": 30, "avg_fps": 60})
}

func TestAHitchJustBeforeAHangIsNamedAndSoIsTheHang(t *testing.T) {
	path, _ := scene{frames: 600, tick: costs(0, map[int64]time.Duration{600: 140 * milli})}.record(t)
	killed := tempFile(t, "killed.takt", strings.Replace(contentOf(t, path), "# end\n", "# stuck 9000000000 update=601:select:main.wait:a.go%3A7 main.wait main.dig\n", 1))
	wantText(t, verdictOf(t, killed), "for 9 s or more, in main.wait, waiting (select), at a.go:7, tick 601, called by main.dig.",
		`The worst hitch took 140.0 ms, at 9.98 s (frame 600): update, zone "<odd>".`)
}
