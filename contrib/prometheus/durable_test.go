package taktprom_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	taktprom "github.com/takt/takt/contrib/prometheus"
	"github.com/takt/takt/fleet/durable"
)

type fixedHost durable.Stats

func (h fixedHost) Stats() durable.Stats { return durable.Stats(h) }

func TestEachOfAHostsStatsHasItsMetric(t *testing.T) {
	samples := scrape(t, taktprom.NewDurableCollector("eu", fixedHost{
		Matches: 2, OldestUnsaved: 1500 * time.Millisecond, Saves: 3, Takeovers: 4, Lost: 5,
		StoreErrors: 6, StoreFailing: true, Waiting: 7, SetAside: 8, Unreadable: 9,
	}))
	want := map[string]float64{}
	for name, value := range map[string]float64{
		"matches": 2, "oldest_unsaved_seconds": 1.5, "saves_total": 3, "takeovers_total": 4, "lost_total": 5,
		"store_errors_total": 6, "store_failing": 1, "waiting_matches": 7, "set_aside_matches": 8, "unreadable_matches": 9,
	} {
		want[fmt.Sprintf(`takt_durable_%s{fleet="eu"}`, name)] = value
	}
	if expect(t, samples, want); len(samples) != len(want) {
		t.Errorf("%d series; want %d", len(samples), len(want))
	}
}

func TestANilHostIsRefusedAtRegistration(t *testing.T) {
	for _, host := range []taktprom.Host{nil, (*durable.Host[int])(nil)} {
		if err := prometheus.NewRegistry().Register(taktprom.NewDurableCollector("x", host)); err == nil || !strings.Contains(err.Error(), `host named "x" is nil`) {
			t.Errorf("Register returned %v", err)
		}
	}
}
