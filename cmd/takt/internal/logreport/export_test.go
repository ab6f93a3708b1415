package logreport

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/takt/takt"
	"github.com/takt/takt/cmd/takt/internal/framelog"
	"github.com/takt/takt/internal/report"
	"github.com/takt/takt/internal/sys/replace"
)

// exported runs with one export flag and returns the file's content.
func exported(t *testing.T, flag string, args ...string) string {
	t.Helper()
	out := filepath.Join(t.TempDir(), "out")
	mustRun(t, append(args, flag, out)...)
	return contentOf(t, out)
}

func TestExportedCSVGivesTheSameReport(t *testing.T) {
	for _, path := range []string{twoProcesses, hitches(t)} {
		before, after := streamsOf(t, path), streamsOf(t, tempFile(t, "out.csv", exported(t, "--csv", path)))
		if len(before) != len(after) {
			t.Fatalf("%d streams became %d", len(before), len(after))
		}
		for i, stream := range before {
			for key, want := range stream {
				if got := after[i][key]; key != "file" && key != "format" && string(got) != string(want) {
					t.Errorf("%s: %s became %s, was %s", path, key, got, want)
				}
			}
		}
	}
}

type traceEvent struct {
	Name, Ph string
	Pid, Tid int
	Ts, Dur  int64
}

// slicesOf returns a trace's slices, having checked that they nest.
func slicesOf(t *testing.T, trace string) []traceEvent {
	t.Helper()
	var parsed struct{ TraceEvents []traceEvent }
	if err := json.Unmarshal([]byte(trace), &parsed); err != nil {
		t.Fatal(err)
	}
	events := slices.DeleteFunc(parsed.TraceEvents, func(e traceEvent) bool { return e.Ph != "X" })
	frames := map[int]traceEvent{}
	partsEnd := map[int]int64{}
	for _, e := range events {
		frame := frames[e.Tid]
		switch {
		case e.Name == "frame" && e.Ts == frame.Ts+frame.Dur && e.Dur >= 0:
			frames[e.Tid], partsEnd[e.Tid] = e, e.Ts
		case e.Name != "frame" && e.Ts == partsEnd[e.Tid] && e.Dur > 0 && e.Ts+e.Dur <= frame.Ts+frame.Dur:
			partsEnd[e.Tid] += e.Dur
		default:
			t.Fatalf("%+v does not nest after %+v", e, frame)
		}
	}
	return events
}

func TestTraceHasATrackForEachStream(t *testing.T) {
	events := slicesOf(t, exported(t, "--trace", twoProcesses, tempFile(t, "thirds.txt", "16.6667\n16.6667\n16.6667\n")))
	if len(events) != 9 || events[1] != (traceEvent{"frame", "X", 1, 1, 16500, 17250}) || events[8] != (traceEvent{"frame", "X", 3, 3, 33333, 16667}) {
		t.Errorf("got %+v", events)
	}
}

func TestProcessNamesStayText(t *testing.T) {
	const name = "=1+1;@x<script>\x1b[2J\u202e\x9b"
	path := tempFile(t, "log.csv", "Application,SwapChainAddress,FrameTime\n"+name+",a,5\n"+name+","+name+",5\n")
	for output, c := range map[string]struct{ got, want string }{
		"table": {mustRun(t, path, "--max-p99=1s"), `=1+1;@x<script>\x1b[2J\u202e\x9b`},
		"JSON":  {mustRun(t, path, "--json"), `\u001b[2J\u202e`},
		"page":  {exported(t, "--html", path, "--max-p99=1s"), `&lt;script&gt;\x1b[2J\u202e\x9b`},
		"CSV":   {exported(t, "--csv", path), "\n'=1+1;'@x<script>"},
		"trace": {exported(t, "--trace", path), `\u003cscript\u003e`},
	} {
		if !strings.Contains(c.got, c.want) || !utf8.ValidString(c.got) || strings.ContainsAny(c.got, "\x1b\u202e") || output == "page" && strings.Contains(c.got, "<script") {
			t.Errorf("the %s lacks %q, or holds the name raw", output, c.want)
		}
	}
}

func TestPageIsSelfContained(t *testing.T) {
	page := exported(t, "--html", twoProcesses, hitches(t))
	if plots := strings.Count(page, `<svg class="chart"`); plots != 2+3+1 {
		t.Errorf("%d plots, want one for each file, each hitch and the percentiles", plots)
	}
	for _, banned := range []string{"src=", "href=", "url(", "ZgotmplZ", "NaN"} {
		if strings.Contains(page, banned) {
			t.Errorf("the page has %s", banned)
		}
	}
	if want := "<td>100</td><td>0.99 s</td><td>50.000 ms</td>"; !strings.Contains(page, want) {
		t.Errorf("the page lacks the worst frame, %s", want)
	}
}

func TestFailedExportLeavesTheOldFile(t *testing.T) {
	path, full := tempFile(t, "out.html", "old"), errors.New("disk full")
	err := replace.File(path, func(w io.Writer) error {
		_, _ = w.Write(make([]byte, 1<<20))
		return full
	})
	left, _ := os.ReadDir(filepath.Dir(path))
	if !errors.Is(err, full) || contentOf(t, path) != "old" || len(left) != 1 {
		t.Errorf("got %v, and the folder holds %v", err, left)
	}
	if _, _, err := run(tempFile(t, "bad.txt", "1\n-1\n"), "--html", path); err == nil || contentOf(t, path) != "old" {
		t.Errorf("bad input gave %v, or changed the output", err)
	}
	if _, _, err := run(hitches(t), "--html", path, "--max-p99=1ms"); err == nil || !strings.Contains(contentOf(t, path), "FAIL") {
		t.Errorf("a missed gate gave %v, or no page that shows it", err)
	}
}

func TestTraceHasZonesOnATrackOfTheirOwn(t *testing.T) {
	var trace struct{ TraceEvents []traceEvent }
	if err := json.Unmarshal([]byte(exported(t, "--trace", "../../../../capture/testdata/game.takt")), &trace); err != nil {
		t.Fatal(err)
	}
	got := slices.DeleteFunc(trace.TraceEvents, func(e traceEvent) bool { return e.Tid != 2 || e.Dur < 50_000 })
	if want := []traceEvent{{"ai", "X", 1, 2, 83333, 61000}, {"=path, \"find\"\n€", "X", 1, 2, 83333, 60000}}; !slices.Equal(got, want) {
		t.Errorf("got %+v; want %+v", got, want)
	}
}

func TestAZoneThatOutlastsItsParentIsCutShort(t *testing.T) {
	got := nested([]takt.Span{{Name: "a", Start: 1, Length: 4}, {Name: "b", Start: 3, Length: 4}, {Name: "c", Start: 8, Length: 9}}, 10)
	if text := fmt.Sprint(got); text != "[{a 1ns 4ns} {b 3ns 2ns} {c 8ns 2ns}]" {
		t.Errorf("got %s", text)
	}
}

// Whatever is read must be shown, with no figure or place that is not a number.
func FuzzOutputs(f *testing.F) {
	for _, path := range []string{twoProcesses, "../../../../capture/testdata/game.takt", "../../../../capture/testdata/version1.takt"} {
		text, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(string(text))
	}
	f.Add("0\n0\n1e9\n")
	f.Fuzz(func(t *testing.T, text string) {
		log, err := framelog.Read("log", strings.NewReader(text))
		if err != nil {
			return
		}
		streams := []*report.Summary{report.Summarise("log", log.Streams[0], 0)}
		r := result{streams: streams, files: [][]*report.Summary{streams}}
		var page strings.Builder
		err = errors.Join(r.writePage(&page), r.writeTable(io.Discard), r.writeJSON(io.Discard), r.writeCSV(io.Discard), r.writeTrace(io.Discard))
		if found := regexp.MustCompile(`="[^"]*(NaN|Inf)`).FindString(page.String()); err != nil || found != "" && !strings.Contains(text, "NaN") && !strings.Contains(text, "Inf") {
			t.Fatalf("got %v, %q", err, found)
		}
	})
}
