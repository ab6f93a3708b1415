package framelog

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// doubtfulLog is a log whose frame times only its other columns, or a flag, can settle.
type doubtfulLog struct {
	name, text string
	options    Options
	want       []time.Duration // nil if it is refused
	message    string          // of the error or a warning
}

// lined returns count lines, of a format that is given a line's index times each of scales.
func lined(count int, format string, scales ...int) (text string) {
	for i := range count {
		var values []any
		for _, scale := range scales {
			values = append(values, i*scale)
		}
		text += fmt.Sprintf(format+"\n", values...)
	}
	return text
}

func dump(vsyncs ...int) string {
	text := "Stats since: 5ns\n50th percentile: 7ms\n  Caches: 1, 2, 3\n\n---PROFILEDATA---\nFlags,IntendedVsync,Vsync,FrameCompleted,\n"
	for _, n := range vsyncs {
		text += fmt.Sprintf("0,%d,%[1]d,%[1]d,\n", 5e12+int64(n)*16e6)
	}
	return text + "---PROFILEDATA---\n\nView hierarchy:\n\n  12 views, 30.5 kB of render nodes\n"
}

func doubtfulLogs() []doubtfulLog {
	ten, fps, vsync := slices.Repeat(ms(20), 10), Options{Column: "fps", Rates: true}, Options{Column: "IntendedVsync", Unit: time.Nanosecond}
	return []doubtfulLog{
		{"a row a second, by its count", "frames,Time(S)\n" + lined(10, "50,1"), Options{}, nil, "a row stands for 50 frames"},
		{"a row a second, by its running count", "frame,time_s\n" + lined(10, "%d,%d", 50, 1), Options{}, nil, "a row stands for 50 frames"},
		{"a row a second, by its fps", "FPS,duration_ms\n" + lined(10, "50,1000"), Options{}, nil, `--column "FPS" --unit fps`},
		{"a row a second, by its fps beside a clock", "time_s,fps\n" + lined(10, "%d,50", 1), Options{}, nil, "the time of 50 frames"},
		{"a row a second, by its size", "score,Time(S)\n" + lined(10, "9,1"), Options{}, slices.Repeat(ms(1000), 10), "give --unit or --column"},
		{"samples, by a clock", "time_s,fps,frametime_ms\n" + lined(10, "%d,50,20", 1), Options{}, ten, "samples"},
		{"samples, by a clock with no unit", "timestamp,dt_ms\n" + lined(10, "%d,20", 500), Options{}, ten, "samples"},
		{"samples, by the time of day", "time,frametime_ms\n" + lined(10, "2030-01-02 10:00:%02d,20", 1), Options{}, ten, "samples"},
		{"samples, by a count", "frame,frametime_ms\n" + lined(10, "%d,20", 50), Options{}, ten, "samples"},
		{"samples of the rate", "time_s,fps\n" + lined(10, "%d,50", 1), fps, ten, "samples"},
		{"every column agrees", "frame,timestamp,dt_ms,fps\n" + lined(10, "%d,%d,20,50", 1, 20), Options{}, ten, ""},
		{"a clock too coarse to check", "time_s,dt_ms\n" + lined(5, "0,20") + lined(5, "1,20"), Options{}, ten, ""},
		{"a unit that fps contradicts", "dt_us,fps\n" + lined(10, "20,50"), Options{}, nil, "--unit"},
		{"a unit that fps shows", "FrameTime,Frame rate\n" + lined(10, "20000,50"), Options{}, ten, ""},
		{"a part of each frame", "timestamp_ms,dt_ms,gpu_ms,fps\n" + lined(10, "%d,100,20,10", 100), Options{Column: "gpu_ms"}, ten, ""},
		{"no fps to show MangoHud's unit", "frametime,elapsed\n" + lined(10, "20000,%d", 2e7), Options{}, nil, "give --unit"},

		{"rates by name", "#frame,fps\n0,50\n1,100\n", Options{Column: "fps"}, nil, "give --unit fps"},
		{"rates by number", "n,Frames/s\n0,50\n1,100\n", Options{Column: "2"}, nil, "give --unit fps"},
		{"rates in a list", "Frame rate (Hz)\n50\n100\n", Options{}, nil, "give --unit fps"},
		{"rates, as the flag says", "#frame,fps\n0,50\n1,100\n", fps, ms(20, 10), ""},
		{"a rate of zero", "n,fps\n0,50\n1,0\n", fps, nil, "a rate of 0"},

		{"comments anywhere", "# a run\n#\nframe,dt_ms\n# warm\n0,16\n// hot\n1,17\n# metric,min,max\n# dt_ms,16,17\n", Options{}, ms(16, 17), ""},
		{"comments in a list", "dt_us\n# a note\n16000\n# another\n17000\n", Options{}, ms(16, 17), ""},
		{"a header in a comment", "# by hand\n# frame,dt_us\n0,16000\n#1,99000\n1,17000\n", Options{}, ms(16, 17), ""},
		{"another header in a comment", "# frame,dt_us\n0,16000\n# frame,dt_ms\n1,17\n", Options{}, nil, "a second header"},
		{"a failed formula is no comment", "16.5\n#REF!\n17.5\n", Options{}, nil, "is not a number"},
		{"a title like a header", "FrameTime,second run\nn,GPU,dt_us\n0,5,16000\n", Options{}, ms(16), ""},
		{"a row of units is no header", "Time,FrameTime\ns,us\n5,16000\n", Options{}, nil, "line 2: a second header"},
		{"a title that ends like seconds", "Ann's\n16.5\n", Options{}, ms(16.5), ""},
		{"no header, by number", "1.5,16.5\n2.5,16.25\n", Options{Column: "2"}, ms(16.5, 16.25), ""},

		{"text below a divider", "n,dt_ms\n0,16\n-----\nDone\n1,17\n", Options{}, ms(16, 17), "text below a divider"},
		{"a dump", dump(0, 1, 2, 4), vsync, ms(16, 16, 32), "running clock"},
		{"a dump with no flag", dump(0, 1, 2, 4), Options{}, nil, "--column"},
		{"dumps that overlap", dump(0, 1, 2) + dump(1, 2, 4), vsync, ms(16, 16, 32), "an earlier section has too"},
		{"dumps with time between", dump(0, 1, 2) + dump() + dump(500, 502), vsync, ms(16, 16, 32), "the header comes again"},
		{"two windows", dump(7, 8, 9) + dump(1, 3), vsync, ms(16, 16, 32), "the header comes again"},
		{"two runs of FRAPS", "Frame,Time (ms)\n1,0\n2,16\n3,32\nFrame,Time (ms)\n1,0\n2,17\n", Options{}, ms(16, 16, 17), "the header comes again"},
	}
}

func TestEachGuessIsCheckedAgainstTheRestOfTheFile(t *testing.T) {
	for _, c := range doubtfulLogs() {
		log, err := ReadWith("log", strings.NewReader(c.text), c.options)
		var got []time.Duration
		message := fmt.Sprint(err)
		if err == nil {
			got, message = timesOf(log.Streams[0]), strings.Join(log.Warnings, "\n")
		}
		if !slices.Equal(got, c.want) || !strings.Contains(message, c.message) || c.message == "" && message != "" {
			t.Errorf("%s: got %v and %q; want %v and %q", c.name, got, message, c.want, c.message)
		}
	}
}

// checkNeverMisread saves a log in every form, which must give the clean log's figures or an error.
func checkNeverMisread(t *testing.T, name, text string, o Options) {
	clean, cleanErr := ReadWith("log", strings.NewReader(text), o)
	all := maps.Clone(forms)
	for _, title := range []string{"Ann's", "Run of 30 s", "Capped at 60 FPS", "FrameTime, second run", "# exported", "2030-01-02", "Level 3; high; no vsync"} {
		all["the title "+title] = func(text string) string { return title + "\n" + text }
	}
	for formName, form := range all {
		switch log, err := ReadWith("log", strings.NewReader(form(text)), o); {
		case err != nil:
		case cleanErr != nil:
			t.Errorf("%s, %s: it was read, though the clean log gives: %v", name, formName, cleanErr)
		case figures(log) != figures(clean):
			t.Errorf("%s, %s: got %.200s\nwant %.200s", name, formName, figures(log), figures(clean))
		}
	}
}

func TestNoKindOfLogIsMisreadWhenSavedAnotherWay(t *testing.T) {
	for _, c := range doubtfulLogs() {
		checkNeverMisread(t, c.name, c.text, c.options)
	}
	for _, c := range otherKinds() {
		checkNeverMisread(t, c.name, c.text, Options{})
	}
}

func TestNoSharedLogIsMisreadWhenSavedAnotherWay(t *testing.T) {
	paths, _ := filepath.Glob("../../../../../shared/logs/*")
	if len(paths) == 0 {
		t.Skip("needs ../shared/logs")
	}
	options := map[string]Options{
		"fps_for_each_frame.csv": {Column: "fps", Rates: true}, "gfxinfo_framestats.txt": {Column: "IntendedVsync", Unit: time.Nanosecond},
		"table_total_ms.csv": {Column: "Total(ms)"}, "clock_no_header.csv": {Column: "1"},
	}
	for _, path := range paths {
		checkNeverMisread(t, filepath.Base(path), readFile(t, path), options[filepath.Base(path)])
	}
}

// repeated is a file of one text over and over, which counts the bytes that are read.
type repeated struct {
	text string
	read int
}

func (r *repeated) ReadAt(p []byte, _ int64) (int, error) {
	r.read += len(p)
	n := copy(p, r.text)
	for n < len(p) {
		n += copy(p[n:], p[:n])
	}
	return n, nil
}

func TestTooManyLinesAreRefusedByCounting(t *testing.T) {
	for _, line := range []string{"1\n", "1\r", "16\r\n"} {
		for lines, refused := range map[int64]bool{49e6: false, 51e6: true} {
			if err := CheckLength("log", &repeated{text: line}, lines*int64(len(line))); (err != nil) != refused {
				t.Errorf("%d lines of %q: got %v", lines, line, err)
			}
		}
	}
	long := &repeated{text: strings.Repeat("x", 255) + "\n"}
	if err := CheckLength("log", long, 256*10e6); err != nil || long.read > 1<<20 {
		t.Errorf("10 million long lines: got %v after %d bytes", err, long.read)
	}
}
