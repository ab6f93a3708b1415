package capture

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/fnv"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Each folder of fixtures has a frames.txt, written when its recordings were made.
func TestFixturesReplayToTheFramesThatWereRecorded(t *testing.T) {
	recordings, err := filepath.Glob("testdata/version*/*.takt")
	must(t, err)
	if len(recordings) == 0 {
		t.Fatal("there are no fixtures")
	}
	for _, path := range recordings {
		t.Run(path, func(t *testing.T) {
			want, err := os.ReadFile(filepath.Join(filepath.Dir(path), "frames.txt"))
			must(t, err)
			recording, err := os.ReadFile(path)
			must(t, err)
			got := strings.TrimSuffix(filepath.Base(path), ".takt") + " " + summariseReplay(t, recording)
			if !bytes.Contains(want, []byte("\n"+got)) {
				t.Errorf("frames.txt has no line %q", got)
			}
		})
	}
}

func summariseReplay(t *testing.T, recording []byte) string {
	reader, err := NewReader(bytes.NewReader(recording))
	must(t, err)
	digest := fnv.New64a()
	var frames, lastTick, dropped int64
	for f := range reader.Replay() {
		frames, lastTick, dropped = f.Index, f.LastTick, dropped+f.DroppedTicks
		must(t, binary.Write(digest, binary.LittleEndian, []int64{
			f.LastTick, f.OwedTicks, int64(f.GameTime), int64(f.GameDelta), int64(f.SmoothDelta), int64(math.Float64bits(f.Alpha)),
		}))
	}
	must(t, reader.Err())
	return fmt.Sprintf("%d %d %d %016x", frames, lastTick, dropped, digest.Sum64())
}
