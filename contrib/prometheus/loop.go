package taktprom

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/takt/takt"
)

// NewLoopCollector returns a collector of the takt_loop_* gauges and counters,
// labelled loop="name". It costs the loop nothing between scrapes. For histograms
// of its frames, add a [FrameObserver].
func NewLoopCollector(name string, loop *takt.Loop) prometheus.Collector {
	about := subject{"loop", "loop", name}
	if loop == nil {
		return refusal(name, "loop")
	}
	return collector{about, func(s scrape) { collectLoop(s, loop) }}
}

func collectLoop(s scrape, loop *takt.Loop) {
	frame, ledger := loop.Latest(), loop.Ledger()

	s.gauge("headroom", "Share of real time that recent frames leave free; negative under overload.", loop.Headroom())
	s.gauge("tick_rate_hertz", "Tick rate of the latest frame.", frame.TickRate.Hz())
	s.gauge("time_scale", "Speed of game time in the latest frame.", frame.Scale)
	s.gauge("paused", "1 while the loop is paused.", oneIf(frame.Paused))
	s.gauge("running_slowly", "1 while the loop cannot keep up.", oneIf(frame.RunningSlowly))
	s.gauge("owed_seconds", "Game time yet to run.", ledger.Owed.Seconds())
	s.gauge("adjusted_seconds", "Real time less the game time that it was turned into.", ledger.Adjusted.Seconds())

	s.counter("frames_total", "Frames begun.", float64(frame.Index))
	s.counter("ticks_total", "Ticks run.", float64(ledger.Ticks))
	s.counter("dropped_ticks_total", "Ticks given up at the backlog limit.", float64(ledger.DroppedTicks))
	s.counter("clock_steps_total", "Times that the clock went back.", float64(ledger.ClockSteps))
	s.counter("elapsed_seconds_total", "Real time since the loop began.", ledger.Elapsed.Seconds())
	s.counter("simulated_seconds_total", "Game time of the ticks that have run.", ledger.Simulated.Seconds())
	s.counter("dropped_seconds_total", "Game time given up at the backlog limit.", ledger.Dropped.Seconds())
	s.counter("paused_seconds_total", "Time spent paused or forgiven.", ledger.Paused.Seconds())
}

func oneIf(set bool) float64 {
	if set {
		return 1
	}
	return 0
}

// FrameObserver keeps histograms of a loop's frames. Put it in the loop's
// [takt.Config.Observers], and register it as a collector.
type FrameObserver struct{ lateness, work prometheus.Histogram }

// NewFrameObserver returns an observer whose metrics are labelled loop="name".
func NewFrameObserver(name string) *FrameObserver {
	about := subject{"loop", "loop", name}
	histogram := func(suffix, help string) prometheus.Histogram {
		return prometheus.NewHistogram(prometheus.HistogramOpts{
			Name:        about.metricName(suffix),
			Help:        help,
			ConstLabels: about.labels(),
			Buckets:     prometheus.ExponentialBuckets(125e-6, 2, 14), // as a fleet's
		})
	}
	return &FrameObserver{
		lateness: histogram("frame_lateness_seconds", "How long after its deadline each frame began."),
		work:     histogram("frame_work_seconds", "Time that each frame spent updating and drawing."),
	}
}

// Observe implements [takt.Observer]. It does not allocate.
func (o *FrameObserver) Observe(_ takt.Frame, timing takt.Timing) {
	o.lateness.Observe(max(timing.Start-timing.Deadline, 0).Seconds())
	o.work.Observe((timing.Update + timing.Draw).Seconds())
}

// Describe implements [prometheus.Collector].
func (o *FrameObserver) Describe(out chan<- *prometheus.Desc) {
	o.lateness.Describe(out)
	o.work.Describe(out)
}

// Collect implements [prometheus.Collector].
func (o *FrameObserver) Collect(out chan<- prometheus.Metric) {
	o.lateness.Collect(out)
	o.work.Collect(out)
}
