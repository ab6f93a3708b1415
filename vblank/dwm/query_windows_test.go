package dwm

import (
	"testing"
	"time"

	"github.com/takt/takt/internal/sys/qpc"
)

func TestLocksOnToTheRealCompositor(t *testing.T) {
	source, err := Open()
	if err != nil {
		t.Skip("needs a compositor:", err)
	}
	defer func() { _ = source.Close() }()
	stated, err := newQuery()()
	if err != nil {
		t.Fatal(err)
	}
	for began := time.Now(); time.Since(began) < 20*time.Second; time.Sleep(pollInterval) {
		now := qpc.System().Now()
		if got, ok := source.Refresh(now); ok && now-got.At < time.Second && (got.Period-stated.period).Abs() < stated.period/50 {
			t.Log("locked after", time.Since(began))
			return
		}
	}
	t.Errorf("no lock near the stated period of %v; Err = %v", stated.period, source.Err())
}
