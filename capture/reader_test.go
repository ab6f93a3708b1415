package capture

import (
	"bytes"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/testkit/simtest"
)

// version1 is a recording that every later takt must open. Never regenerate it.
func version1(t testing.TB) string { return fixture(t, "version1.takt") }

func fixture(t testing.TB, name string) string {
	data, err := os.ReadFile("testdata/" + name)
	simtest.Must(t, err)
	return strings.ReplaceAll(string(data), "\r\n", "\n")
}

func TestVersion1StillReplays(t *testing.T) {
	reader, err := NewReader(strings.NewReader(version1(t)))
	simtest.Must(t, err)
	var counts []int
	var last takt.Frame
	for frame := range reader.Replay() {
		counts, last = append(counts, frame.TickCount), frame
	}
	simtest.Must(t, reader.Err())
	// A stall, a pause with a step, half speed, a sprint, a reset and a change of rate.
	if want := []int{2, 2, 10, 2, 0, 3, 0, 1, 1, 1, 1, 0, 2, 1, 2, 1}; !slices.Equal(counts, want) {
		t.Errorf("ticks are %v, want %v", counts, want)
	}
	if last.LastTick != 1029 || last.GameTime != 10_316_733_334 || reader.Truncated() {
		t.Errorf("ends on tick %d at %v, truncated %v", last.LastTick, last.GameTime, reader.Truncated())
	}
}

func TestVersion1StillReads(t *testing.T) {
	reader, err := NewReader(strings.NewReader(version1(t)))
	simtest.Must(t, err)
	rows, us := slices.Collect(reader.Rows()), time.Microsecond
	simtest.Must(t, reader.Err())
	want := Row{
		Frame: takt.Frame{
			Index: 6, Stamp: 400_000 * us, Delta: 20_000 * us, TickCount: 3,
			TickRate: takt.Hz(100), FrameRate: takt.Hz(50), Scale: 1, Paused: true, Forced: true,
		},
		Timing: takt.Timing{
			Ready: 386_040 * us, Deadline: 400_000 * us, Start: 400_040 * us, End: 409_040 * us, Interval: 20_000 * us,
			Update: 3000 * us, Draw: 4000 * us, Present: 2000 * us, Drawn: true,
		},
	}
	if len(rows) != 16 || rows[5] != want || rows[2].DroppedTicks != 20 {
		t.Errorf("got %+v\nwant 16 rows, the sixth %+v", rows, want)
	}
}

func TestOpensUpToAnyCut(t *testing.T) {
	const headLines = 3
	whole := version1(t)
	for cut := range len(whole) - 1 {
		rows := strings.Count(whole[:cut], "\n") - headLines
		if rows < 0 {
			if _, err := NewReader(strings.NewReader(whole[:cut])); err == nil {
				t.Fatalf("cut at %d: half a head was accepted", cut)
			}
			continue
		}
		for _, zeros := range []int{0, 100, 2 * bufferBytes} {
			if got, reader := indexes(t, append([]byte(whole[:cut]), make([]byte, zeros)...)); len(got) != rows || !reader.Truncated() {
				t.Fatalf("cut at %d before %d zeros: %d rows, truncated %v; want %d", cut, zeros, len(got), reader.Truncated(), rows)
			}
		}
	}
}

func replayAll(text string) error {
	reader, err := NewReader(strings.NewReader(text))
	if err != nil {
		return err
	}
	for frame := range reader.Replay() {
		for tick := range frame.Ticks() {
			frame.Due(tick)
			break
		}
	}
	return reader.Err()
}

func TestAnEditorsWhiteSpaceIsIgnored(t *testing.T) {
	simtest.Must(t, replayAll("\ufeff"+strings.ReplaceAll(version1(t), "\n", " \r\n\r\n")))
}

func TestBadRecordings(t *testing.T) {
	for _, c := range []struct{ from, to, want string }{
		{"version 1", "version 5", "line 1: the recording is of version 5, and this takt reads up to version 4"},
		{"version 1", "version 2", "line 3: the line starts with"},
		{"# takt", "fps,", "line 1: not a takt recording"},
		{"# config", "config", "line 2: the line starts with"},
		{`"catch-up"`, `"fast"`, `line 2: bad config: takt: Policy is "fast"`},
		{`"saved_tick":1000`, `"saved_tick":-1`, "line 2: bad config: takt: SavedTick.Index is -1"},
		{",spin", ",spin,more", "line 3: unknown columns"},
		{"\n2,40000000,", "\n2,", "line 5: the row has 17 cells; want 18"},
		{"\n2,40000000,20000000", "\n2,40000000,-2", `line 5: delta is "-2"; want a whole number from 0`},
		{"100Hz,50Hz,1,d,0,", "0Hz,50Hz,1,d,0,", `line 4: tick_rate is "0Hz"`},
		{",0.5,", ",NaN,", `line 11: scale is "NaN"`},
		{",dpf,", ",dpz,", `line 9: flags is "dpz"`},
		{"\n4,360000000,", "\n3,360000000,", "line 7: frame 3 comes after frame 3"},
		{"# end", "# lost some", "line 20: the count of lost frames"},
		{"# end\n", "# end\n# takt recording version 1\n", "line 21: the file goes on after the end"},
		{"# end", strings.Repeat("x", maxLineBytes+bufferBytes), "line 20: longer than the limit"},
		{"\n4,360000000,", "\n# lost 2\n6,360000000,", "line 8: cannot replay further: frame 4 is missing"},
		{"# end", "# lost 2\n# end", "the last 2 frames were lost"},
		{"\n2,40000000,20000000,2,", "\n2,40000000,20000000,4,", "line 5: the 4 ticks of frame 2 do not fit its time"},
		{"\n2,40000000,20000000,2,", "\n2,40000000,20000000,0,", "line 5: the 0 ticks of frame 2 do not fit its time"},
	} {
		if err := replayAll(strings.Replace(version1(t), c.from, c.to, 1)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %s", c.from, err, c.want)
		}
	}
}

// Whatever is read must be written back to the same row, and replay must not panic.
func FuzzReader(f *testing.F) {
	f.Add(version1(f))
	hosted, err := os.ReadFile("testdata/version2/host-capped.takt")
	simtest.Must(f, err)
	f.Add(string(hosted))
	f.Add(gameFixture(f))
	f.Add(fixture(f, "game3.takt"))
	f.Add(strings.Replace(version1(f), `"saved_tick":1000`, `"destiny":true,"max_catch_up":1.5`, 1))
	f.Fuzz(func(t *testing.T, text string) {
		if err := replayAll(text); err != nil && !strings.HasPrefix(err.Error(), "capture: line ") {
			t.Fatalf("unfit message %q", err)
		}
		reader, err := NewReader(strings.NewReader(text))
		if err != nil {
			return
		}
		writer, again := newCodec(version, &reader.config), newCodec(version, &reader.config)
		for read := (record{}); reader.next(&read) && reader.codec.version == version; {
			var back record
			err := again.decode(bytes.TrimSpace(endRow(writer.encode(nil, &read), 0)), &back, new(tickNotes))
			back.timing.Findings = read.timing.Findings
			if checkState(&read.frame, new(takt.Frame), false) == nil && (err != nil || back != read) {
				t.Fatalf("%+v came back as %+v, %v", read, back, err)
			}
		}
	})
}
