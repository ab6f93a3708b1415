package capture

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/fnv"
	"io"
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

// Each folder of fixtures has a frames.txt, written when its recordings were made.
func TestFixturesReplayToTheFramesThatWereRecorded(t *testing.T) {
	recordings, err := filepath.Glob("testdata/version*/*.takt")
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
	var records destiny.Publisher
	records.Publish(f)
	fmt.Fprintf(w, "%x\n", records.Latest())
	for tick := range f.Ticks() {
		fmt.Fprintln(w, tick.Index, int64(tick.Time), int64(tick.Delta), int64(f.Due(tick)))
		break
	}
}

// Most fixtures of version 3 are the frames of those of version 2, written again.
func TestVersion3HoldsTheSameFramesInAtMostAThirdMore(t *testing.T) {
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
		if kept := "testdata/version3/" + filepath.Base(path); *update {
			if _, err := os.Stat(kept); err == nil {
				simtest.Must(t, os.WriteFile(kept, file.Bytes(), 0o644))
			}
		}
	}
}
