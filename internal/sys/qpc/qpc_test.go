package qpc

import (
	"testing"
	"time"
)

func TestDurationSurvivesLongUptimes(t *testing.T) {
	const decade = 3650 * 24 * time.Hour
	for f, oneTick := range map[Frequency]time.Duration{10_000_000: 100, 3_579_545: 279, 24_000_000: 41, 5_000_000_000: 0} {
		ticks := int64(f) * int64(decade/time.Second)
		if got := f.Duration(ticks + 1); got != decade+oneTick {
			t.Errorf("%d Hz: a decade and a tick = %v, want %v", f, got, decade+oneTick)
		}
		if got := decade - f.Duration(ticks-1); got != oneTick+1 && got != oneTick {
			t.Errorf("%d Hz: the last tick of a decade lasts %v, want %v", f, got, oneTick)
		}
	}
}
