package dwm

import (
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// The bubble also fails the test if Close leaves the goroutine behind.
func TestFollowsTheCompositorThroughAnOutage(t *testing.T) {
	for _, period := range []time.Duration{16_683_333, 6_944_444, 2_000_000} {
		synctest.Test(t, func(t *testing.T) {
			origin := time.Now().Add(-time.Hour)
			outage := errors.New("restarting")
			source, err := open(func() (timing, error) {
				now := time.Since(origin)
				if (now - time.Hour).Truncate(time.Second) == time.Second {
					return timing{}, outage
				}
				// The next vblank, not the last, and a period that is 1% out.
				return timing{now.Truncate(period) + period, period + period/100}, nil
			})
			if err != nil {
				t.Fatal(err)
			}
			for _, want := range []error{nil, outage, nil} {
				time.Sleep(950 * time.Millisecond)
				now := time.Since(origin)
				got, ok := source.Refresh(now)
				fresh := now-got.At < pollInterval+period
				if !ok || got.Period != period || got.At%period != 0 || fresh != (want == nil) || !errors.Is(source.Err(), want) {
					t.Errorf("at %v: Refresh = %+v, %v; Err = %v, want %v", now, got, ok, source.Err(), want)
				}
			}
			if err := errors.Join(source.Close(), source.Close()); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestRefusesAnEmptyAnswer(t *testing.T) {
	_, err := open(func() (timing, error) { return timing{}, nil })
	if err == nil || !strings.Contains(err.Error(), "period of 0s") {
		t.Errorf("err = %v", err)
	}
}
