package drive

import (
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/stats"
)

// Readout is what the overlay shows. It stays empty without Config.Overlay.
type Readout struct {
	Hidden bool
	// Times are of the latest frames, oldest first, without the shifts of a late start. A frame is meant to take Interval.
	Times    [150]time.Duration
	Interval time.Duration
	// Figures, Queue and Hitch are a line each, of at most ReadoutColumns.
	Figures, Queue, Hitch string
	// Slow is set while the game cannot keep up, as opposed to having a hitch.
	Slow bool

	loop    *takt.Loop
	monitor *stats.Monitor
	last    frameStart   // only Observe uses it
	took    atomic.Int64 // the time between the last two frames, until it is in Times
	waited  atomic.Bool  // the loop held the last frame back
	capped  bool         // it did so for the game's own limit on the frame rate
	nextAt  time.Duration
	hitches hitchChoice
}

// ReadoutColumns is the most characters in a line of a Readout.
const ReadoutColumns = 50

// follow gives the readout its loop, before the first frame.
func (r *Readout) follow(loop *takt.Loop) {
	if r.monitor != nil {
		r.loop = loop
		loop.AddObserver(r)
	}
}

// frameStart is when a frame started, and how long before its refresh it was meant to. The lead is zero if that is not known.
type frameStart struct{ at, lead time.Duration }

// Observe implements takt.Observer.
//
// To check the swap queue, the loop starts some frames earlier and then later again. The screen gets
// a frame at every refresh meanwhile, so a change of the lead must not show as a hitch.
func (r *Readout) Observe(f takt.Frame, t takt.Timing) {
	start := frameStart{at: t.Start}
	if f.ScreenDelay > 0 {
		start.lead = f.Stamp + f.ScreenDelay - t.Deadline
	}
	took := start.at - r.last.at
	if start.lead > 0 && r.last.lead > 0 {
		took += start.lead - r.last.lead
	}
	if f.Index > 1 && !f.Reset {
		r.took.Store(int64(took))
	}
	r.last = start
	r.waited.Store(t.Deadline > t.Ready)
}

// IsLate reports whether a frame that took so long is shown as late.
//
// The loop takes a host that stays slow for a slow display, and its frames then look punctual.
// So, as in a report, a rate that no display has is late, unless the game has asked for it.
func (r *Readout) IsLate(took time.Duration) bool {
	return took > r.Interval*3/2 || took > time.Second/slowestDisplay && !r.capped
}

func (r *Readout) add(f *takt.Frame) {
	if r.monitor == nil || f.Reset {
		return
	}
	// A late start also holds frames back, even as it searches for the refreshes. Under a limit, it is off.
	queue := r.loop.SwapQueue()
	reason := shortReason(queue.Why)
	r.capped = r.waited.Load() && (reason == noLateStart || reason == notPaced)
	took := time.Duration(r.took.Swap(0))
	if took > 0 {
		copy(r.Times[:], r.Times[1:])
		r.Times[len(r.Times)-1] = took
	}
	r.Interval = f.FrameRate.Interval()
	if !r.capped {
		r.Interval = min(r.Interval, time.Second/slowestDisplay)
	}
	// A reading costs far more than a frame does. But a tall new bar must not stand over the words for a smaller hitch.
	outgrown := took > r.hitches.shown.By+2*r.Interval
	if f.UITime < r.nextAt && !outgrown {
		return
	}
	r.nextAt = f.UITime + time.Second/4
	r.Queue = queueLine(queue)
	recent := r.monitor.Recent(time.Second)
	if recent.FrameTime.Count == 0 {
		return
	}
	// The monitor's headroom is against its Target. The loop's is the one that a report has.
	headroom := r.loop.Headroom()
	r.Slow = headroom < 0 || r.IsLate(recent.FrameTime.P50)
	r.Figures = figuresLine(f, &recent, headroom, r.Slow)
	for _, late := range recent.LastLate {
		if r.hitches.offer(late) {
			r.Hitch = hitchLine(late)
		}
	}
}

func figuresLine(f *takt.Frame, recent *stats.Summary, headroom float64, slow bool) string {
	load := fmt.Sprintf("headroom %.0f%%", 100*headroom)
	// Headroom leaves out the engine's time, so it can be ample while the game is slow. It would then mislead.
	switch {
	case headroom < 0:
		load = "slow: " + load
	case slow:
		load = "slow"
	case recent.DroppedTicks > 0:
		load = fmt.Sprint("ticks dropped: ", recent.DroppedTicks)
	}
	line := fmt.Sprintf("%.0f fps  %s  tick %d", 1/max(recent.FrameTime.Mean, time.Microsecond).Seconds(), load, f.LastTick)
	switch {
	case f.Paused:
		line += "  paused"
	case f.Scale != 1:
		line += fmt.Sprintf("  x%.3g", f.Scale)
	}
	return line[:min(len(line), ReadoutColumns)]
}

// These reasons mean that the late start is off.
const noLateStart, notPaced = "no late start", "not paced"

// shortReasons are for the loop's reasons that the queue is unknown, which are too long for a small window.
var shortReasons = [...]struct{ phrase, short string }{
	{"LowLatency is off", noLateStart},
	{"Vblank.Display is not", noLateStart},
	{"ties ticks to frames", noLateStart},
	{"VariableRefresh keeps", noLateStart},
	{"not PaceVblank", noLateStart},
	{"leaves refreshes out", noLateStart},
	{"no frame has ended", notPaced},
	{"lost the focus", notPaced},
	{"paces the frames", notPaced},
	{"caps the frames", notPaced},
	{"not waiting for the display", notPaced},
	{"finding the refreshes", "searching"},
	{"cannot be found", "searching"},
	{"EndWork is not being called", "no EndWork"},
	{"comes before EndWork", "wait in Draw"},
	{"no swap waits", "no vsync"},
	{"longer than a refresh", "slow frames"},
}

func queueLine(queue takt.SwapQueue) string {
	if queue.Certainty == takt.Unknown {
		line := "queue unknown: " + shortReason(queue.Why)
		return line[:min(len(line), ReadoutColumns)]
	}
	certainty := "believed"
	if queue.Certainty == takt.Known {
		certainty = "known"
	}
	if queue.Waiting == 0 {
		return fmt.Sprintf("queue empty (%s)", certainty)
	}
	return fmt.Sprintf("queue holds %d (%s)", queue.Waiting, certainty)
}

func shortReason(why string) string {
	for _, reason := range shortReasons {
		if strings.Contains(why, reason.phrase) {
			return reason.short
		}
	}
	return why
}
