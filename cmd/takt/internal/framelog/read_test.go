package framelog

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/takt/takt/internal/report/timeline"
)

func ms(values ...float64) []time.Duration {
	times := make([]time.Duration, len(values))
	for i, v := range values {
		times[i] = time.Duration(v * 1e6)
	}
	return times
}

func timesOf(s *timeline.Stream) (times []time.Duration) {
	for f := range s.Frames() {
		times = append(times, f.Length)
	}
	return times
}

// displayOf prints the dropped frames, the display times and the animation errors.
func displayOf(s *timeline.Stream) string {
	var dropped []bool
	var displayed, animationErrors []float64
	add := func(values []float64, column *timeline.Column[time.Duration], i int) []float64 {
		switch d := column.At(s.Stored(i)); {
		case column.Len() == 0:
			return nil
		case d == timeline.Missing:
			return append(values, math.NaN())
		default:
			return append(values, float64(d)/1e6)
		}
	}
	for i := range s.Len() {
		dropped, displayed, animationErrors = append(dropped, s.Dropped(i)), add(displayed, &s.Display.Times, i), add(animationErrors, &s.Display.AnimationErrors, i)
	}
	return fmt.Sprint(dropped, displayed, animationErrors)
}

func mustRead(t *testing.T, text string) *Log {
	t.Helper()
	log, err := Read("log", strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return log
}

func TestFixturesHoldTheSameFrames(t *testing.T) {
	for _, name := range fixtures {
		times, warnings, err := FrameTimes("testdata/"+name, "")
		if want := ms(16.5, 17.25, 4.125, 1050); err != nil || warnings != nil || !slices.Equal(times, want) {
			t.Errorf("%s: got %v, %q, %v; want %v", name, times, warnings, err, want)
		}
	}
}

func TestFrameTimesOfANamedProcess(t *testing.T) {
	for _, name := range []string{"overlay.exe", "OVERLAY", "77"} {
		if times, _, err := FrameTimes("testdata/presentmon.csv", name); err != nil || !slices.Equal(times, ms(100.25, 99.75)) {
			t.Errorf("%s: got %v, %v", name, times, err)
		}
	}
	_, _, err := FrameTimes("testdata/presentmon.csv", "other")
	if want := `testdata/presentmon.csv: no process "other": the log has ["game.exe" "overlay.exe"]`; err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestDisplayColumnsOfEachVersion(t *testing.T) {
	for _, c := range []struct{ text, want string }{
		{"Dropped,MsBetweenPresents,MsBetweenDisplayChange\n0,5,6\n1,5,0\n", "[false true] [6 0] []"},
		{"FrameTime,DisplayedTime,AnimationError\n5,6,-1\n5,NA,NA\n", "[false true] [6 NaN] [-1 NaN]"},
		{readFile(t, "testdata/presentmon.csv"), "[false false true false] [NaN 16.625 NaN 1050] [NaN 0.625 NaN -3.5]"},
	} {
		s := mustRead(t, c.text).Streams[0]
		if got := displayOf(s); got != c.want {
			t.Errorf("%q: got %s, want %s", c.text, got, c.want)
		}
	}
}

func TestAwkwardButClearInput(t *testing.T) {
	const header = "Application,MsBetweenPresents,Other\n"
	steady, steadyTimes := strings.Repeat("16.25\n", 8), slices.Repeat(ms(16.25), 8)
	for _, c := range []struct {
		name, text string
		want       []time.Duration
		warning    string
	}{
		{"bare list", "16\n17.5", ms(16, 17.5), ""},
		{"decimal commas", "16,125\n16,250\n", ms(16.125, 16.25), ""},
		{"heading with a comma", "Frame time, ms\n16,5\n", ms(16.5), ""},
		{"heading in µs", "frametime [µs]\n16500\n", ms(16.5), ""},
		{"title that ends like a unit", "Run of 30 s\n16.5\n", ms(16.5), ""},
		{"date as a title", "2024-03-01\n16.5\n", ms(16.5), ""},
		{"thousands", "16.5\n\"1,050.5\"\n1 050.5\n1.65E+01\n", ms(16.5, 1050.5, 1050.5, 16.5), ""},
		{"European thousands", "16,5\n1.050,5\n1\u00a0050,5\n", ms(16.5, 1050.5, 1050.5), ""},
		{"own table", "frame;FrameTime\n1;16,5\n", ms(16.5), ""},
		{"wide header", strings.Repeat("x,", 120) + "MsBetweenPresents,y\n" + strings.Repeat(" NA ,", 120) + " 16.5 \n", ms(16.5), ""},
		{"quoted separator", header + "\"a,\"\"b\",5,27\" screen\n", ms(5), ""},
		{"free text with commas", "MsBetweenPresents,Motherboard\n5,Acme Co., Ltd.\n6\n", ms(5, 6), ""},
		{"MangoHud µs", "fps,frametime\n62.5,16000\n", ms(16), ""},
		{"MangoHud µs in thousands", "fps,frametime\n62.5,\"16,000\"\n0.5,\"2,000,000\"\n", ms(16, 2000), ""},
		{"MangoHud samples", "fps,frametime,elapsed\n62.5,16,0\n62.5,16,100000000\n", ms(16, 16), "samples, not frames"},
		{"no frame time", header + "a,NA,1\na,5,1\na,,1\n", ms(5), "line 2: no frame time, so the row was skipped (2 in all)"},
		{"total row", header + "a,5,1\nTotal,5,1\n", ms(5), "line 3: a total or average"},
		{"bad side column", "MsBetweenPresents,AnimationError\n5,-nan(ind)\n", ms(5), "line 2: a cell other than"},
		{"cut in the frame time", header + "a,16.5,1\na,1", ms(16.5), "line 3: the last line is cut short"},
		{"cut, then saved again", header + "a,16.5,1\na\n", ms(16.5), "line 3: the last line is cut short"},
		{"cut in quotes", header + "a,16.5,1\na,16.5,\"x", ms(16.5), "cut short"},
		{"cut, then zeros", header + "a,16.5,1\na,1\x00\x00\x00", ms(16.5), "cut short"},
		{"cut list", steady + "1", steadyTimes, "line 9: the last line is cut short"},
		{"perhaps cut list", "16.5\n17", ms(16.5, 17), "may be cut short"},
	} {
		t.Run(c.name, func(t *testing.T) {
			log := mustRead(t, c.text)
			if got := timesOf(log.Streams[0]); !slices.Equal(got, c.want) {
				t.Errorf("got %v, want %v", got, c.want)
			}
			if got := strings.Join(log.Warnings, "\n"); !strings.Contains(got, c.warning) || c.warning == "" && got != "" {
				t.Errorf("warnings are %q, want %q", got, c.warning)
			}
		})
	}
}

func TestBadInputNamesLineAndCause(t *testing.T) {
	const header = "Application,MsBetweenPresents,Other\n"
	var crowd strings.Builder
	for i := range maxStreams + 1 {
		fmt.Fprintf(&crowd, "p%d,1,1\n", i)
	}
	for _, c := range []struct{ text, want string }{
		{"", "log: the file is empty"},
		{"\ufeff\r\n,,\r\n", "log: the file is empty"},
		{"\x7fELF\x02\x01\x00\x00\n", "line 1: binary data"},
		{"\x00\x00\x00\x00\x00", "line 1: binary data"},
		{"PK\x03\x04\x14\x00", "a workbook"},
		{"\x1f\x8b\x08\x00", "gzip"},
		{"Dear reader,\nhello\n", "unknown format: lines 1 to 2"},
		{"msc,ust_us\n47139,785617930\n", "line 1: unknown format"},
		{"Application,ProcessID\na,1\n", "line 1: missing column"},
		{"os,cpu\nx,y\nfps,elapsed\n60,1\n", "line 3: missing column"},
		{"FrameTime,FrameTime\n1,2\n", "line 1: two columns"},
		{header, "line 1: no frames"},
		{header + "a\na,5,1\n", "line 2: missing column"},
		{header + "a,5,1\n\na,-5,1\n", `line 4: the frame time "-5" is negative`},
		{header + "a,fast,1\n", `line 2: the frame time "fast" is not a number`},
		{header + "a,NaN,1\n", "not a number"},
		{header + "a,1e999,1\n", "not a number"},
		{header + "a,0x10,1\n", "not a number"},
		{header + "a,1.2.3,1\n", "not a number"},
		{header + "a,16,5,1\n", "line 2: the row has more cells"},
		{"MsBetweenPresents,Motherboard\n16,5\n", "line 2: the row has more cells"},
		{header + "\"a,5,1\n", "line 2: a quoted cell"},
		{"16.5\n-3", "line 2: the frame time \"-3\" is negative"},
		{"16.5\nabc", "line 2: the frame time \"abc\" is not a number"},
		{"16.5x\n17\n", "line 1: the frame time \"16.5x\" is not a number"},
		{"FrameTime\nabout 16\n17\n", "line 2: the frame time \"about 16\" is not a number"},
		{"#DIV/0!\n17\n", "line 1: the frame time \"#DIV/0!\" is not a number"},
		{"16.5\n16,5\n", "line 2: the frame time \"16,5\" is ambiguous"},
		{"16.5\n1,050\n", "line 2: the frame time \"1,050\" is ambiguous"},
		{"16\n17\n1,050\n", "line 3: the frame time is ambiguous"},
		{"1,16\n2,17\n3,16\n4,16\n", "counts up like a frame number"},
		{"FPS\n60\n", "line 1: the heading \"FPS\" says these are frame rates"},
		{"frametime,cpu_load\n16,1\n", "unit of frametime is ambiguous"},
		{"fps,frametime\n62.5,16\n62.5,16000\n", "frame times in one unit"},
		{"3e12\n3e12\n", "the frame times add up to more than 100 years"},
		{header + strings.Repeat("a", maxNameBytes) + ",1,1\n", "line 2: the process and swap chain's names are over the limit"},
		{header + crowd.String(), "line 10002: over the limit of 10000 processes"},
	} {
		if _, err := Read("log", strings.NewReader(c.text)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.60q: got %v, want %s", c.text, err, c.want)
		}
	}
}

type endless string

func (e endless) Read(p []byte) (int, error) {
	return copy(p, strings.Repeat(string(e), max(1, len(p)/len(e)))), nil
}

func TestEndlessInputIsRefused(t *testing.T) {
	for _, c := range []struct {
		r    io.Reader
		want string
	}{
		{endless("1"), "line 1: longer than the limit"},
		{endless("text\n"), "unknown format: lines 1 to 1000"},
		{endless("16\n"), "line 5001: over the limit of 5000 lines"},
		{endless("\n"), "line 5001: over the limit of 5000 lines"},
	} {
		in := newLines("log", c.r)
		in.limit = 5000
		if _, err := readTable(in, Options{}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q: got %v, want %s", c.r, err, c.want)
		}
	}
}

func TestANameThatIsNotUTF8IsKeptAsBytes(t *testing.T) {
	log := mustRead(t, "Application,FrameTime,GPU \xb0C\ncaf\xe9.exe,5,60\n")
	if got := log.Streams[0].Process; got != "caf\xe9.exe" {
		t.Errorf("got %q", got)
	}
}

func TestTextThatWouldBeMisreadIsRefused(t *testing.T) {
	for text, column := range map[string]string{
		utf16(unicode.LittleEndian, unicode.IgnoreBOM)("16\n17\n"): "",
		utf16(unicode.BigEndian, unicode.IgnoreBOM)("16\n17\n"):    "",
		utf16(unicode.LittleEndian, unicode.IgnoreBOM)("16"):       "",
		"\xff\xfe\x00\x001\x00\x00\x00\n\x00\x00\x00":              "", // UTF-32
		"Frame time (\xb5s)\n16667\n":                              "",
		"frame,dt \xb5sec\n1,16667\n":                              "",
		"frame,step (\x83\xcas)\n1,16667\n":                        "2",
	} {
		if _, err := ReadWith("log", strings.NewReader(text), Options{Column: column}); err == nil || !strings.HasSuffix(err.Error(), "as UTF-8") {
			t.Errorf("%q: got %v, want the advice to save it as UTF-8", text, err)
		}
	}
}
