package takt

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/takt/takt/internal/pace"
)

// Display tells a loop when the screen refreshes. Package vblank implements it.
type Display interface {
	// Refresh returns the latest refresh at or before now that the display has
	// evidence of, or false if it has not found the period. It must not block.
	// The loop extrapolates from it, and paces by timer once it is stale.
	// With false, Period may be the one that the system claims.
	Refresh(now time.Duration) (Refresh, bool)
}

// Refresh is one point of a display's grid.
type Refresh struct {
	At     time.Duration // on the loop's clock, with the noise filtered out
	Period time.Duration // from one refresh to the next
}

// VblankConfig configures [PaceVblank]. Set Display or VariableRefresh.
//
// Until the display has found its period, and whenever its refreshes stop, the
// loop is paced by timer at [Config.FrameRate]. It never relies on a present to
// block, so it does not race when vsync is off.
type VblankConfig struct {
	// Display says when the screen refreshes. If it is also an [Observer], the loop
	// tells it of each frame. If it has AddTime(time.Duration), that gets the times of
	// [Loop.Presented] instead, while they come.
	Display Display
	// Divisor starts a frame on every Nth refresh, up to 16. By default it is 1, or
	// the nearest match to Config.FrameRate if that is set.
	Divisor int
	// Offset moves frames after the refresh, or before it if negative, by up to a second.
	Offset time.Duration
	// AutoDivisor settles on a steady 30 rather than a ragged 45. The divisor goes
	// up when over 10% of frames miss their refresh in 2 s, and comes back after
	// 2 s in which none would have missed.
	AutoDivisor bool
	// VariableRefresh is the top rate of a display that follows the game (G-Sync,
	// FreeSync). There is no grid to keep to, so frames are paced by timer, at
	// Config.FrameRate if that is set and never above 97% of this.
	VariableRefresh Rate
}

func (c VblankConfig) forPacer(lowLatency bool) pace.Vblank {
	return pace.Vblank{
		Refresh: func(now time.Duration) (at, period time.Duration, ok bool) {
			refresh, ok := c.Display.Refresh(now)
			return refresh.At, refresh.Period, ok
		},
		Divisor: c.Divisor, Offset: c.Offset, LateStart: lowLatency, AutoDivisor: c.AutoDivisor,
		VariableRefresh: c.VariableRefresh.inner(),
	}
}

func (c VblankConfig) check() error {
	switch {
	case c.VariableRefresh != (Rate{}):
		return c.VariableRefresh.check("Vblank.VariableRefresh")
	case c.Display == nil:
		return errors.New("takt: Vblank.Display is nil; want a display or Vblank.VariableRefresh with PaceVblank")
	case c.Divisor < 0 || c.Divisor > pace.MaxDivisor:
		return fmt.Errorf("takt: Vblank.Divisor is %d; want from 1 to %d, or 0 for the default", c.Divisor, pace.MaxDivisor)
	case c.Offset.Abs() > time.Second:
		return fmt.Errorf("takt: Vblank.Offset is %v; want from -1s to 1s", c.Offset)
	}
	return nil
}

// Presented says that the frame with this Index reached the screen at a time on the loop's clock, as
// X Present, Wayland, DXGI and Vulkan can tell a game. It is safe from any goroutine.
//
// The times go to the display's estimate, and to monitors and recordings. A late start learns
// from them, and leaves out a refresh to empty a queue of frames. A report that is repeated,
// over 64 frames late or impossible is ignored.
func (l *Loop) Presented(index int64, at time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if index > l.frames-pace.MostReports && index <= l.frames {
		l.reports.Overwrite(&pace.Report{Index: index, At: at})
		l.reported.Store(true)
	}
}

// estimate is a Display that can be fed show times.
type estimate interface{ AddTime(time.Duration) }

func (l *Loop) estimate() estimate {
	e, _ := l.vblank.Display.(estimate)
	return e
}

// takeReports passes on what Presented has been told, in the order of the frames.
func (l *Loop) takeReports(now time.Duration) {
	var room [pace.MostReports]pace.Report
	reports := room[:0]
	l.mu.Lock()
	l.reported.Store(false)
	for l.reports.Len() > 0 {
		reports = append(reports, l.reports.Pop())
	}
	l.mu.Unlock()

	slices.SortStableFunc(reports, func(a, b pace.Report) int { return cmp.Compare(a.Index, b.Index) })
	estimate := l.estimate()
	for _, report := range reports {
		shown, ok := l.pacer.Presented(report, now)
		if !ok {
			continue
		}
		l.shown = append(l.shown, Shown(shown)) // at most one for each remembered frame
		if estimate != nil {
			estimate.AddTime(report.At)
		}
	}
}
