package measure

import (
	"math"
	"testing"
	"time"
)

func TestPercentileInterpolatesBetweenRanks(t *testing.T) {
	sorted := []float64{10, 20, 40, 80, 160}
	for _, c := range []struct{ p, want float64 }{
		{0, 10}, {0.125, 15}, {0.5, 40}, {0.875, 120}, {1, 160},
		{-1, 10}, {2, 160}, {math.NaN(), 10},
	} {
		if got := Percentile(sorted, c.p); got != c.want {
			t.Errorf("Percentile(%v) = %v, want %v", c.p, got, c.want)
		}
	}
}

func TestPercentileRoundsDurationsToTheNearest(t *testing.T) {
	if got := Percentile([]time.Duration{0, 10}, 0.99); got != 10 {
		t.Errorf("got %v, want 10ns", got)
	}
}

func TestPercentileShortInput(t *testing.T) {
	if got := Percentile([]float64(nil), 0.5); got != 0 {
		t.Errorf("no samples: got %v, want 0", got)
	}
	if got := Percentile([]float64{7}, 0.99); got != 7 {
		t.Errorf("one sample: got %v, want 7", got)
	}
}
