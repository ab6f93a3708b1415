package framelog

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"
)

type kindOfLog struct {
	name, text string
	want       []time.Duration
	warning    string
}

// rows returns a line for each value, from a format that is given its index and itself.
func rows(format string, values ...float64) (text string) {
	for i, value := range values {
		text += fmt.Sprintf("%[3]s"+format+"\n", i, value, "")
	}
	return text
}

func otherKinds() []kindOfLog {
	const present = "Application,TimeInSeconds,MsBetweenPresents\n"
	clock, steps := []float64{0, 16, 33, 49, 66, 82, 130, 146, 163}, ms(16, 17, 16, 17, 16, 48, 16, 17)
	run, runTimes := present+"a,0.016,16\na,0.033,17\na,0.049,16\na,0.082,33\n", ms(16, 17, 16, 33)
	const capture = `{"CaptureData":{"Dropped":[false,true],"MsBetweenPresents":[16,17.5],"Other":[{"a":[]}]}}`
	return []kindOfLog{
		{"seconds", "0.0166667\n0.033\n", []time.Duration{16666700, 33000000}, "read as seconds"},
		{"seconds beside fps", "fps,frametime\n62.5,0.016\n", ms(16), "read as seconds"},
		{"slow seconds, or quick ms", "0.125\n0.1\n", ms(0.125, 0.1), "give --unit"},
		{"µs with no heading", "16000\n17000\n", ms(16000, 17000), "give --unit"},
		{"a stated unit is kept", "FrameTime (ms)\n0.016\n", ms(0.016), "give --unit"},
		{"a unit in a table", "Phase;dt_us\n1;16500\n", ms(16.5), ""},
		{"the surest of two columns", "Time (s),Frame time [ms]\n1,16.5\n1.017,17\n", ms(16.5, 17), ""},
		{"a frame and its ms", "frame,ms\n0,160.000\n1,170.000\n", ms(160, 170), ""},
		{"a list headed Time", "Time (ms)\n17\n16\n", ms(17, 16), ""},
		{"FRAPS", "Frame, Time (ms)\n" + rows("%[1]d, %[2]g", clock...), steps, ""},
		{"a clock with no heading", rows("%[2]g", clock...), steps, "running clock"},
		{"a clock in seconds", "timestamp_s\n100.000\n100.016\n100.033\n", ms(16, 17), "running clock"},
		{"sorted frame times", rows("%[2]g", 10, 11, 12, 13, 14, 15, 16, 50), ms(10, 11, 12, 13, 14, 15, 16, 50), "read as frame times"},
		{"Unreal", "EVENTS,FrameTime\n,16\nload,17,0.5\nEVENTS,FrameTime,Audio\n[HasHeaderRowAtEnd],1,[platform],Linux\n", ms(16, 17), ""},
		{"PresentMon 2.0", "Application,CPUBusy,CPUWait\na,14.5,1.5\n", ms(16), ""},
		{"two runs", run + "\ufeff//Comment=again\n" + run, slices.Concat(runTimes, runTimes), "line 7: the header comes again"},
		{"a row left out", run + "a,0.598,16\na,0.614,16\n", ms(16, 17, 16, 33, 16, 16), "shows 483.0 ms that are in no frame, first after frame 4"},
		{"a clock that a spreadsheet rounded", present + "a,0.0,16\na,0.0,17\na,0.0,16\na,0.1,16\na,0.1,16\n", ms(16, 17, 16, 16, 16), ""},
		{"an error", "Dropped,MsBetweenPresents\nError,16\n", ms(16), `in the column "Dropped", is Error`},
		{"a wrap", "MsBetweenPresents,MsAnimationError\n16,-1844674407370940\n", ms(16), "impossibly large"},
		{"generated frames", "FrameType,FrameTime,DisplayedTime\nApplication,20,10\nAMD AFMF,0,10\nAMD AFMF,0,NA\n", ms(10, 10), "taken from the display"},
		{"generated frames with no display", "FrameType,MsBetweenPresents\nApplication,20\nAMD AFMF,1\n", ms(20, 1), "no display times"},
		{"bursts with no mark", "MsBetweenPresents,MsBetweenDisplayChange\n" + strings.Repeat("0.5,8\n15.5,8\n", 10), slices.Repeat(ms(8), 20), "taken from the display"},
		{"CapFrameX", ` {"runs":[` + capture + "," + capture + `],"Info":{"ProcessName":"a"}}`, ms(16, 17.5, 16, 17.5), ""},
	}
}

func TestEachKindOfLog(t *testing.T) {
	for _, c := range otherKinds() {
		t.Run(c.name, func(t *testing.T) {
			log := mustRead(t, c.text)
			if got := strings.Join(log.Warnings, "\n"); !slices.Equal(timesOf(log.Streams[0]), c.want) || !strings.Contains(got, c.warning) || c.warning == "" && got != "" {
				t.Errorf("got %v and %q; want %v and %q", timesOf(log.Streams[0]), got, c.want, c.warning)
			}
		})
	}
}

func TestAChosenUnitOverridesTheLog(t *testing.T) {
	for _, text := range []string{"0.02\n", "FrameTime (ms)\n0.02\n", "fps,frametime\n50000,0.02\n", `{"Runs":[{"CaptureData":{"MsBetweenPresents":[0.02]}}]}`} {
		for unit, want := range map[time.Duration]float64{time.Second: 20, time.Millisecond: 0.02} {
			if log, err := ReadWith("log", strings.NewReader(text), Options{Unit: unit}); err != nil || !slices.Equal(timesOf(log.Streams[0]), ms(want)) || log.Warnings != nil {
				t.Errorf("%q in %v: got %+v, %v", text, unit, log, err)
			}
		}
	}
}

func TestWhatIsNoLogOfFramesIsNamed(t *testing.T) {
	const times = `{"Runs":[{"CaptureData":{"MsBetweenPresents":`
	for text, want := range map[string]string{
		"00, 01-01-2026 10:00:00, Hardware monitoring log v1.6\n02, x, Frametime\n": "line 1: an MSI Afterburner log",
		"0.1% Min FPS;Average FPS;Average Frame Time\n30;54;18\n":                   "give the log",
		"0,160.000\n1,170.000\n2,165.000\n3,175.000\n":                              "counts up like a frame number",
		"Application,FrameTime\na,16\nApplication,FrameTime,Dropped\n":              "line 3: a second header, with other columns",
		"Time (ms)\n" + rows("%[2]g", 1, 2, 3, 4, 5, 6, 7, 8, 9, 1, 2, 3):           "it mostly rises",
		"My run\n" + recordingHead:                                                  "line 2: a takt recording must start on the first line",
		recordingHead + twoRows + twoRows:                                           "line 6: frame 1 comes after frame 2",
		`{"name":"x"}`:                                                              "the JSON has no Runs",
		times + `[16,`:                                                              "the JSON is cut short",
		times + `[16,null]}}]}`:                                                     "is not a number of 0 or more",
		times + `[16],"Dropped":[]}}]} {}`:                                          "goes on after the end",
		times + `[16,17],"Dropped":[true]}}]}`:                                      "2 frame times, and 1 values of dropped",
		`{"a":` + strings.Repeat("[", 100):                                          "nested deeper",
		`{"a":"` + strings.Repeat("x", 2*maxLineBytes):                              "longer than the limit",
	} {
		if _, err := Read("log", strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: got %v, want %s", text, err, want)
		}
	}
}

func TestARecordingSavedByASpreadsheet(t *testing.T) {
	clean := readFile(t, "../../../../capture/testdata/game.takt")
	for _, separator := range []string{",", ";", "\t"} {
		var saved strings.Builder
		for line := range strings.Lines(clean) {
			r := row{separator: ','}
			r.split([]byte(strings.TrimSpace(line)))
			cells := make([]string, 28)
			for i := range r.len() {
				cell := string(r.cell(i))
				if strings.HasPrefix(cell, `"`) || i > 0 && strings.HasPrefix(line, "#") { // it takes the quotes off a key
					_, value, _ := strings.Cut(strings.Split(line, ",")[i], ":")
					cell = strings.Split(strings.Split(line, ",")[i], `"`)[1] + ":" + strings.TrimSpace(value)
				}
				cells[i] = `"` + strings.ReplaceAll(cell, `"`, `""`) + `"`
			}
			saved.WriteString(strings.Join(cells, separator) + "\r\n")
		}
		if got, want := figures(mustRead(t, saved.String())), figures(mustRead(t, clean)); got != want {
			t.Errorf("with %q: got %s, want %s", separator, got, want)
		}
	}
	bareKeys := regexp.MustCompile(`,"(\w+)":`).ReplaceAllString(clean, ",$1:")
	if got, want := figures(mustRead(t, bareKeys)), figures(mustRead(t, clean)); got != want {
		t.Errorf("with no padding and no quotes: got %s, want %s", got, want)
	}
}

// The decoder's own error and offset for cut input differ between releases of Go.
func TestJSONThatIsCutAnywhereIsSaidToBeCutAtItsEnd(t *testing.T) {
	const whole = `{"Info": {"ProcessName":"a\u00e9\n", "Comment":null}, "Runs":[{"CaptureData":` +
		`{"MsBetweenPresents":[16.5, 1.7e+1], "Dropped":[true,false]}}, {}]}`
	mustRead(t, whole)
	for length := len(`{"`); length < len(whole); length++ {
		want := fmt.Sprintf("log: byte %d: the JSON is cut short", length)
		if _, err := Read("log", strings.NewReader(whole[:length])); err == nil || err.Error() != want {
			t.Errorf("%s: got %v, want %s", whole[:length], err, want)
		}
	}
	for _, text := range []string{`{"a":[1,]`, `{"a":x`, `{"a":1]`, whole + "tru"} {
		if _, err := Read("log", iotest.DataErrReader(strings.NewReader(text))); err == nil || strings.Contains(err.Error(), "cut") {
			t.Errorf("%s: got %v, want another error", text, err)
		}
	}
}
