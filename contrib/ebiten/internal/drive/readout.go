package drive

import (
	"fmt"
	"strings"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/stats"
)

// Readout is what the overlay shows. It stays empty without Config.Overlay.
type Readout struct {
	Hidden bool
	// Times are of the latest frames, oldest first. A frame is meant to take Interval.
	Times    [150]time.Duration
	Interval time.Duration
	// Figures and Hitch are a line each, of at most ReadoutColumns.
	Figures, Hitch string

	loop    *takt.Loop
	monitor *stats.Monitor
	nextAt  time.Duration
	namedAt time.Duration // the Start of the last hitch that had a function
}

// ReadoutColumns is the width of a Readout's text.
const ReadoutColumns = 50

// follow gives the readout its loop, before the first frame.
func (r *Readout) follow(loop *takt.Loop) { r.loop = loop }

// IsLate reports whether a frame that took so long is shown as late.
func (r *Readout) IsLate(took time.Duration) bool { return took > r.Interval*3/2 }

func (r *Readout) add(f *takt.Frame) {
	if r.monitor == nil || f.Reset {
		return
	}
	r.monitor.FrameTimes(r.Times[:])
	r.Interval = min(f.FrameRate.Interval(), time.Second/slowestDisplay)
	// A reading costs far more than a frame does.
	if f.UITime < r.nextAt {
		return
	}
	r.nextAt = f.UITime + time.Second/4
	recent := r.monitor.Recent(time.Second)
	// Headroom leaves out the engine's time, so it can be ample while ticks are dropped.
	load := fmt.Sprintf("headroom %.0f%%", 100*recent.Headroom)
	if recent.DroppedTicks > 0 {
		load = fmt.Sprint("ticks dropped: ", recent.DroppedTicks)
	}
	r.Figures = fmt.Sprintf("%.0f fps  %s  tick %d", float64(recent.Frames)/max(recent.Elapsed.Seconds(), 0.001), load, f.LastTick)
	switch {
	case f.Paused:
		r.Figures += "  paused"
	case f.Scale != 1:
		r.Figures += fmt.Sprintf("  x%.3g", f.Scale)
	}
	r.Figures = r.Figures[:min(len(r.Figures), ReadoutColumns)]
	for _, late := range recent.LastLate {
		r.noteHitch(late)
	}
}

// noteHitch keeps one that names the game's code on show for 10 s, rather than the host's next slow frame.
func (r *Readout) noteHitch(late stats.LateFrame) {
	const in = " in "
	line, name := fmt.Sprintf("+%d ms %v", late.By.Milliseconds(), late.Cause), []rune(late.Function[strings.LastIndexByte(late.Function, '/')+1:])
	switch {
	case len(name) > 0:
		r.Hitch, r.namedAt = line+in+string(name[max(len(name)+len(line)+len(in)-ReadoutColumns, 0):]), late.Start
	case !strings.Contains(r.Hitch, in) || late.Start > r.namedAt+10*time.Second:
		r.Hitch = line
	}
}
