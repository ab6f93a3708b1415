package capture

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"hash/fnv"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/takt/takt"
	"github.com/takt/takt/destiny"
	"github.com/takt/takt/internal/measure"
	"github.com/takt/takt/internal/testkit/simtest"
)

func TestVersions1And2GiveTheTicksAndClocksThatTheirGamesSaw(t *testing.T) {
	want := fixture(t, "clocks.txt")
	names, err := fs.Glob(os.DirFS("testdata"), "version[12]/*.takt")
	simtest.Must(t, err)
	names = append(names, "version1.takt", "game.takt", "feel.takt")
	simtest.Equal(t, "fixtures", len(names), strings.Count(want, ".takt "))
	for _, name := range names {
		reader, err := NewReader(strings.NewReader(fixture(t, name)))
		simtest.Must(t, err)
		digest := sha256.New()
		var before takt.Frame
		for f := range reader.Replay() {
			spellClocks(digest, f)
			if f.Alpha < 0 || f.Alpha >= 1 || f.TickCount == 0 && f.Alpha < before.Alpha {
				t.Errorf("%s: alpha goes from %v to %v in frame %d, with %d ticks", name, before.Alpha, f.Alpha, f.Index, f.TickCount)
			}
			before = f
		}
		simtest.Must(t, reader.Err())
		if got := fmt.Sprintf("\n%s %x\n", name, digest.Sum(nil)[:8]); !strings.Contains(want, got) {
			t.Errorf("clocks.txt has no line %q", got)
		}
	}
}

// spellClocks writes what follows from the rows of versions 1 and 2, which have no Alpha or SmoothDelta.
func spellClocks(w io.Writer, f takt.Frame) {
	fmt.Fprintln(w, "F", f.Index, int64(f.Stamp), int64(f.Delta), int64(f.UITime), int64(f.GameTime), int64(f.GameDelta), f.TickCount, f.LastTick,
		f.DroppedTicks, f.TickRate, f.FrameRate, f.Scale, f.Paused, f.Forced, f.Reset, f.RunningSlowly, f.SkipDraw, f.SkipInput)
	fmt.Fprintln(w, "O", f.Index, f.OwedTicks)
	var records destiny.Publisher
	records.Publish(f)
	fmt.Fprintf(w, "R %d %x\n", f.Index, records.Latest())
	for tick := range f.Ticks() {
		fmt.Fprintln(w, "T", tick.Index, int64(tick.Time), int64(tick.Delta))
		fmt.Fprintln(w, "D", tick.Index, int64(f.Due(tick)))
		if tick.Index == f.LastTick-int64(f.TickCount)+21 {
			break
		}
	}
}

func TestAnOldRecordingsAlphaFollowsItsTime(t *testing.T) {
	reader, err := NewReader(strings.NewReader(fixture(t, "version2/limited-60-at-144.takt")))
	simtest.Must(t, err)
	var between int
	for f := range reader.Replay() {
		if f.Index <= 4 { // before MaxCatchUp holds a tick back
			simtest.Near(t, "ticks + alpha", float64(f.LastTick)+f.Alpha, f.UITime.Seconds()*f.TickRate.Hz(), 1e-6)
			simtest.Equal(t, "SmoothDelta", f.SmoothDelta, f.Delta)
			between += int(f.Alpha * 2)
		}
	}
	simtest.Equal(t, "some frames fall between ticks", between > 0, true)
}

// frames.txt was written when the recordings were made.
func TestVersions3And4ReplayToTheFramesThatWereRecorded(t *testing.T) {
	recordings, err := filepath.Glob("testdata/version[34]/*.takt")
	simtest.Must(t, err)
	if len(recordings) == 0 {
		t.Fatal("there are no fixtures")
	}
	for _, path := range recordings {
		t.Run(path, func(t *testing.T) {
			want, err := os.ReadFile(filepath.Join(filepath.Dir(path), "frames.txt"))
			simtest.Must(t, err)
			recording, err := os.ReadFile(path)
			simtest.Must(t, err)
			got := strings.TrimSuffix(filepath.Base(path), ".takt") + " " + summariseReplay(t, recording)
			if !bytes.Contains(want, []byte("\n"+got)) {
				t.Errorf("frames.txt has no line %q", got)
			}
		})
	}
}

func summariseReplay(t *testing.T, recording []byte) string {
	reader, err := NewReader(bytes.NewReader(recording))
	simtest.Must(t, err)
	digest, whole := fnv.New64a(), fnv.New64a()
	var frames, lastTick, dropped int64
	for f, timing := range reader.Replay() {
		frames, lastTick, dropped = f.Index, f.LastTick, dropped+f.DroppedTicks
		simtest.Must(t, binary.Write(digest, binary.LittleEndian, []int64{
			f.LastTick, f.OwedTicks, int64(f.GameTime), int64(f.GameDelta), int64(f.SmoothDelta), int64(math.Float64bits(f.Alpha)),
		}))
		spell(whole, f)
		for _, shown := range measure.FindingsOf(f.Index, timing.Findings).Shown {
			fmt.Fprintln(whole, shown.Frame, int64(shown.Latency), shown.Refreshes, shown.Missed)
		}
	}
	simtest.Must(t, reader.Err())
	return fmt.Sprintf("%d %d %d %016x %016x", frames, lastTick, dropped, digest.Sum64(), whole.Sum64())
}

// spell writes all that a game can learn from a frame.
func spell(w io.Writer, f takt.Frame) {
	fmt.Fprintln(w, f.Index, int64(f.Stamp), int64(f.Delta), int64(f.SmoothDelta), int64(f.UITime), int64(f.GameTime), int64(f.GameDelta),
		f.TickCount, f.LastTick, f.OwedTicks, f.DroppedTicks, f.Alpha, f.TickRate, f.FrameRate, f.Scale,
		f.Paused, f.Forced, f.Reset, f.Limited, f.Frozen, f.RunningSlowly, f.SkipDraw, f.SkipInput, int64(f.SmoothGameDelta()))
	onScreen, known := f.OnScreen()
	if known || f.StartDelay != 0 || f.FramesPerTick != 0 {
		fmt.Fprintln(w, int64(onScreen), int64(f.StartDelay), f.FramesPerTick)
	}
	if f.Cap != 0 || f.Unfocused {
		fmt.Fprintln(w, int64(f.Cap), f.Unfocused)
	}
	var records destiny.Publisher
	records.Publish(f)
	fmt.Fprintf(w, "%x\n", records.Latest())
	for tick := range f.Ticks() {
		fmt.Fprintln(w, tick.Index, int64(tick.Time), int64(tick.Delta), int64(f.Due(tick)))
		break
	}
}

func TestTodaysVersionHoldsTheSameFramesInAtMostAThirdMore(t *testing.T) {
	recordings, err := filepath.Glob("testdata/version2/*.takt")
	simtest.Must(t, err)
	for _, path := range recordings {
		old, err := os.ReadFile(path)
		simtest.Must(t, err)
		reader, err := NewReader(bytes.NewReader(old))
		simtest.Must(t, err)
		var file bytes.Buffer
		recorder, err := NewRecorder(&file, Config{Loop: reader.Config()})
		simtest.Must(t, err)
		recorder.judge.GC = nil
		for frame, timing := range reader.Replay() {
			recorder.Observe(frame, timing)
		}
		simtest.Must(t, recorder.Close())
		simtest.Equal(t, path, summariseReplay(t, file.Bytes()), summariseReplay(t, old))
		simtest.Near(t, path+": the size", file.Len(), len(old), len(old)/3)
	}
}
