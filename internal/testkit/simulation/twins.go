package simulation

import (
	"fmt"
	"slices"

	"github.com/takt/takt"
)

// compareWithTwins runs a healthy game again without each thing that should make no difference to it.
func (w *world) compareWithTwins(seed uint64) {
	c := &w.cfg
	// A late wake can let a control in before the frame. A frame that does not wait has no deadline to be stamped with.
	alwaysWaits := c.Pacing == takt.PaceCapped && !slices.ContainsFunc(w.played, func(f played) bool { return f.OwedTicks > 0 })
	hidesNoise := w.asked.controls == 0 && alwaysWaits && !w.isDestiny() && w.faults.Resolution == 0 && !w.game.reports
	for _, twin := range []struct {
		what    string
		applies bool
		remove  func(*scene)
	}{
		{"MaxCatchUp", c.MaxCatchUp != 0, func(s *scene) { s.cfg.MaxCatchUp = 0 }},
		{"MinFrameRate", c.MinFrameRate != takt.Rate{} && !w.hasCoarseClock(), func(s *scene) { s.cfg.MinFrameRate = takt.Rate{} }},
		{"MaxBacklog", c.MaxBacklog != takt.NoBacklogLimit, func(s *scene) { s.cfg.MaxBacklog = takt.NoBacklogLimit }},
		{"AutoDivisor", c.Vblank.AutoDivisor && !w.hasCoarseClock(), func(s *scene) { s.cfg.Vblank.AutoDivisor = false }},
		{"an observer", w.audience.ring != nil, func(s *scene) { s.watched = false }},
		{"noise in the wakes", hidesNoise && w.faults.Jitter > 0, func(s *scene) { s.faults.Jitter = 0 }},
	} {
		if twin.applies {
			w.compare(twin.what, play(seed, twin.remove))
		}
	}
}

// compare stops at the game's first hitch, which is what the options are for.
func (w *world) compare(what string, twin *world) {
	w.must(twin.broken)
	for i := 0; i < len(w.played) && w.broken == nil && !w.hitchesAt(i); i++ {
		if got, want := &w.played[i], &twin.played[i]; got.Frame != want.Frame {
			w.must(fmt.Errorf("%s does nothing to a game with no trouble\nbefore  %+v\nwith    %+v\nwithout %+v", what, w.played[max(i-1, 0)], *got, *want))
		}
	}
}

// hitchesAt reports whether a frame came late: for the work or the host before it, or for its own wake.
func (w *world) hitchesAt(i int) bool {
	f := &w.played[i]
	interval := f.timing.Interval
	if i > 0 {
		before := &w.played[i-1].timing
		missedRefresh := before.End > w.played[i-1].Stamp+before.Interval && pacingOf(&w.played[i-1].Frame) == takt.PaceVblank
		interval = min(interval, before.Interval)
		if missedRefresh || before.Start-before.Deadline+before.Update+before.Draw > interval*9/10 || before.End-before.Start > interval+interval/4 {
			return true
		}
	}
	wokeLate := max(f.timing.Start-max(f.timing.Deadline, f.timing.Ready), w.faults.Resolution) > interval/2
	wokeLate = wokeLate || w.hasCoarseClock() && f.Delta > interval+interval/4
	// Queue runs a tick a wake, so a clock whose steps are longer than a tick makes every wake late.
	wokeLate = wokeLate || w.cfg.Policy == takt.Queue && w.cfg.MaxCatchUp != 0 && w.hasCoarseClock() && w.faults.Resolution > f.TickRate.Interval()
	// The rules allow Destiny only the drops of its cap and of its forced tick.
	return wokeLate || w.isDestiny() && f.DroppedTicks > 0 || w.hasNoBacklog() && pacingOf(&f.Frame) == takt.PaceHost
}
