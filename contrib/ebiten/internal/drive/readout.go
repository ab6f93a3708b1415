package drive

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/stats"
)

// Readout is what the overlay shows. It stays empty without Config.Overlay.
// It judges nothing itself: every ruling is the monitor's, so the overlay agrees with the log, the live page and a report.
type Readout struct {
	Hidden bool
	// Frames are the latest, oldest first. A frame is meant to take Target.
	Frames [150]stats.Frame
	Target time.Duration
	// Figures, Queue and Hitch are a line each, of at most ReadoutColumns.
	Figures, Queue, Hitch string
	// Slow is set while the game misses its frame rate or cannot keep up with its ticks.
	Slow bool

	monitor *stats.Monitor
	nextAt  time.Duration
	hitches hitchChoice
}

const (
	// ReadoutColumns is the most characters in a line of a Readout.
	ReadoutColumns = 50
	// judgedFor is the span that the figures cover. The live page's verdict covers the same.
	judgedFor = 2 * time.Second
)

func (r *Readout) add(f *takt.Frame, loop *takt.Loop) {
	if r.monitor == nil || f.Reset {
		return
	}
	r.monitor.Frames(r.Frames[:])
	newest := r.Frames[len(r.Frames)-1]
	r.Target = cmp.Or(newest.Target, r.Target)
	// A reading costs far more than a frame does. But a tall new bar must not stand over the words for a smaller hitch.
	outgrown := newest.Late && newest.Time > r.hitches.shown.By+2*r.Target
	if f.UITime < r.nextAt && !outgrown {
		return
	}
	r.nextAt = f.UITime + time.Second/4
	r.Queue = queueLine(loop.SwapQueue())
	recent := r.monitor.Recent(judgedFor)
	if recent.FrameTime.Count == 0 {
		return
	}
	judged := newest.Target > 0 // a step or a sprint has no rate to hold
	r.Slow = judged && !recent.HoldsRate || recent.Headroom < 0
	r.Figures = r.figuresLine(f, &recent)
	for _, late := range recent.LastLate {
		if r.hitches.offer(late) {
			r.Hitch = hitchLine(late)
		}
	}
}

func (r *Readout) figuresLine(f *takt.Frame, recent *stats.Summary) string {
	load := fmt.Sprintf("headroom %.0f%%", 100*recent.Headroom)
	// Headroom leaves out the engine's time, so it can be ample while the game is slow. It would then mislead.
	switch {
	case recent.Headroom < 0:
		load = "slow: " + load
	case r.Slow:
		load = fmt.Sprintf("slow: target %.0f", 1/r.Target.Seconds())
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
