package taktprom

import (
	"reflect"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/takt/takt/fleet/durable"
)

// Host is what [NewDurableCollector] reads. A *[durable.Host] of any game is one.
type Host interface{ Stats() durable.Stats }

// NewDurableCollector returns a collector of the takt_durable_* metrics, labelled fleet="name".
// Give it the same name as the collector of the host's fleet. A scrape never waits for the store.
func NewDurableCollector(name string, host Host) prometheus.Collector {
	about := subject{"durable", "fleet", name}
	if value := reflect.ValueOf(host); host == nil || value.Kind() == reflect.Pointer && value.IsNil() {
		return refusal(name, "host")
	}
	return collector{about, func(s scrape) { collectDurable(s, host.Stats()) }}
}

func collectDurable(s scrape, stats durable.Stats) {
	s.gauge("matches", "Matches playing on this server.", float64(stats.Matches))
	s.gauge("oldest_unsaved_seconds", "The most play that a crash of this server would undo now.", stats.OldestUnsaved.Seconds())
	s.gauge("store_failing", "1 if the latest call of the store failed.", oneIf(stats.StoreFailing))
	s.gauge("waiting_matches", "Matches in the whole store that no living server has.", float64(stats.Waiting))
	s.gauge("set_aside_matches", "Matches in the whole store that are set aside for failing or crashing.", float64(stats.SetAside))
	s.gauge("unreadable_matches", "Waiting matches that this server cannot read.", float64(stats.Unreadable))

	s.counter("saves_total", "Checkpoints stored.", float64(stats.Saves))
	s.counter("takeovers_total", "Matches that this server has claimed from dead ones.", float64(stats.Takeovers))
	s.counter("lost_total", "Matches that other servers have claimed from this one.", float64(stats.Lost))
	s.counter("store_errors_total", "Calls of the store that failed or timed out.", float64(stats.StoreErrors))
}
