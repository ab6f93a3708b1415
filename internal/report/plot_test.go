package report

import (
	"slices"
	"testing"
	"time"

	"github.com/takt/takt/internal/report/timeline"
	"github.com/takt/takt/internal/testkit/simtest"
)

func TestEnvelopeKeepsEverySpike(t *testing.T) {
	times := slices.Repeat([]time.Duration{10}, 100_000)
	times[0], times[31_337], times[70_001], times[99_999] = 14, 17, 3, 16
	var stream timeline.Stream
	for _, length := range times {
		simtest.Must(t, stream.Add(length))
	}
	kept := envelope(stream.Frames(), 10_001)
	for at, length := range map[time.Duration]time.Duration{0: 14, 313_374: 17, 700_021: 3, 999_994: 16} {
		if !slices.ContainsFunc(kept, func(f timeline.Frame) bool { return f.At == at && f.Length == length }) {
			t.Errorf("lost the frame of %v at %v", length, at)
		}
	}
	if len(kept) > 200 {
		t.Errorf("kept %d frames of 100 buckets", len(kept))
	}
}
