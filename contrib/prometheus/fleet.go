package taktprom

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/takt/takt/fleet"
)

// NewFleetCollector returns a collector of the takt_fleet_* metrics, labelled
// fleet="name". A scrape takes the same time however many loops there are.
func NewFleetCollector(name string, f *fleet.Fleet) prometheus.Collector {
	about := subject{"fleet", "fleet", name}
	if f == nil {
		return refusal(name, "fleet")
	}
	return collector{about, func(s scrape) { collectFleet(s, f.Stats()) }}
}

func collectFleet(s scrape, stats fleet.Stats) {
	s.gauge("load", "Share of the fleet's cores that the loops ask for; at least 1 while ticks are being dropped or are late.", stats.Load)
	s.gauge("max_load", "Load up to which loops are admitted.", stats.MaxLoad)
	s.gauge("workers", "Loops that may tick at once, not counting blocked or slow ones.", float64(stats.Workers))
	s.gauge("loops", "Loops added and not stopped.", float64(stats.Loops))
	s.gauge("paused_loops", "Loops that are paused.", float64(stats.PausedLoops))
	s.gauge("sleeping_loops", "Loops that are asleep.", float64(stats.SleepingLoops))
	s.gauge("blocked_loops", "Loops that count against MaxBlocked now.", float64(stats.BlockedLoops))
	s.gauge("slow_loops", "Loops that are in a tick or a call longer than SlowTick.", float64(stats.SlowLoops))
	s.gauge("hung_loops", "Loops that have been in one tick, call or OnStop for over 250 ms.", float64(stats.HungLoops))

	s.gauge("full", "1 while there is no room for another loop like the latest that was offered.", oneIf(stats.Full))
	s.gauge("draining", "1 once the fleet has begun to drain.", oneIf(stats.Draining))
	s.gauge("owed_ticks", "Ticks due from loops that are hung in a tick or a call.", float64(stats.OwedTicks))

	s.counter("ticks_total", "Ticks run.", float64(stats.Ticks))
	s.counter("late_ticks_total", "Ticks that began a whole interval or more after they were due.", float64(stats.LateTicks))
	s.counter("hangs_total", "Ticks, calls and OnStops that took over 250 ms, and have ended.", float64(stats.Hangs))
	s.counter("dropped_ticks_total", "Ticks given up at a backlog limit.", float64(stats.DroppedTicks))
	s.counter("calls_total", "Functions from Post and Call that have run.", float64(stats.Calls))
	s.counter("refused_calls_total", "Functions from Post and Call that found a full mailbox.", float64(stats.RefusedCalls))
	s.counter("busy_seconds_total", "Time spent in ticks and calls, summed over all loops.", stats.Busy.Seconds())
	s.counter("blocked_seconds_total", "The part of that time found to be waiting.", stats.Blocked.Seconds())
	s.counter("refused_loops_total", "Loops that there was no room to admit.", float64(stats.Refused))

	incidents := s.desc("incidents_total", "Incidents of each kind, those not reported too.", "kind")
	for kind, count := range stats.Incidents {
		s.out <- prometheus.MustNewConstMetric(incidents, prometheus.CounterValue, float64(count), kind.String())
	}

	buckets := map[float64]uint64{}
	for _, late := range stats.Lateness {
		buckets[late.Within.Seconds()] = uint64(late.Ticks)
	}
	lateness := s.desc("tick_lateness_seconds", "How long after it was due each tick began.")
	s.out <- prometheus.MustNewConstHistogram(lateness, uint64(stats.Ticks), stats.LateSeconds, buckets)

	s.histogram("tick_cost_seconds", "How long each tick took, blocked or not.", stats.TickCost)
	s.histogram("call_wait_seconds", "From a Post or a Call until its function began.", stats.CallWait)
}

func (s scrape) histogram(name, help string, h fleet.Histogram) {
	buckets := map[float64]uint64{}
	for _, b := range h.Buckets {
		buckets[b.Within.Seconds()] = uint64(b.Count)
	}
	s.out <- prometheus.MustNewConstHistogram(s.desc(name, help), uint64(h.Count), h.Seconds, buckets)
}
