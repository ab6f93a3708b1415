package takt

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/takt/takt/internal/engine"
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
// Whenever the display has no grid, the loop is paced by timer at [Config.FrameRate], or with
// LowLatency at the display's last rate. It never relies on a swap to wait, so it keeps its
// rate when vsync is off.
type VblankConfig struct {
	// Display says when the screen refreshes; see vblank.Open. A display that has the
	// methods of vblank.Swaps learns from the loop: Observe is told of each frame, and AddTime of
	// the times of [Loop.Presented]. With LowLatency, AddSwap is told of the refreshes instead.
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

// forPacer takes the display apart into the functions that it has.
func (c *Config) forPacer(rules *engine.Rules) pace.Vblank {
	display := c.Vblank.Display
	v := pace.Vblank{
		Refresh: func(now time.Duration) (at, period time.Duration, ok bool) {
			refresh, ok := display.Refresh(now)
			return refresh.At, refresh.Period, ok
		},
		Divisor: c.Vblank.Divisor, Offset: c.Vblank.Offset, LateStart: c.LowLatency, AutoDivisor: c.Vblank.AutoDivisor,
		VariableRefresh: c.Vblank.VariableRefresh.inner(),
	}
	if estimate, ok := display.(interface{ AddTime(time.Duration) }); ok {
		v.AddTime = estimate.AddTime
	}
	switch swaps, ok := display.(swapDisplay); {
	case !c.LowLatency:
		v.Obstacle = pace.NoLowLatency
	case c.Policy == OnePerFrame || rules.OneRate: // managing the queue takes extra frames, which must not make the game run faster
		v.Obstacle = pace.TicksFollowFrames
	case !ok:
		v.Obstacle = pace.NoSwapDisplay
	default:
		v.AddSwap = swaps.AddSwap
	}
	return v
}

// display returns nil for a nil pointer too, which is not nil once it is in an interface.
func (c VblankConfig) display() Display {
	if value := reflect.ValueOf(c.Display); value.Kind() == reflect.Pointer && value.IsNil() {
		return nil
	}
	return c.Display
}

// swapDisplay is a Display that learns from the game's own swaps, as vblank.Swaps does.
type swapDisplay interface {
	Observer
	AddTime(at time.Duration)
	AddSwap(called, returned time.Duration)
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

// NextPoll is for an adapter that can keep its host from polling the input, under [PaceHost] with [Config.LowLatency] and
// a display from vblank.Open. Call it in every frame as the host's swap returns, and hold the host back until the time on the
// loop's clock that it returns. The loop then empties the [SwapQueue] and starts frames late, as it does under [PaceVblank].
//
// It goes with [Loop.Next]: any goroutine may call it between two calls of that.
func (l *Loop) NextPoll() time.Duration {
	if l.acquire() != nil {
		return l.clock.Now()
	}
	defer l.release() //nolint:errcheck // it can only fail to free a timer, which loses nothing
	c := &l.current
	if !c.open {
		return l.clock.Now()
	}
	l.meter.endFrame()
	start, end := c.timing.Start, time.Duration(l.meter.frameEnd.Load())
	work := min(max(time.Duration(l.meter.workEnd.Load())-start, 0), end-start)
	l.pacer.Ended(c.frame.Index, pace.Timing{Ready: c.timing.Ready, Start: start, End: end, Work: work})
	return l.pacer.Hold(&l.outlook, end)
}

// Presented says that the frame with this Index reached the screen at a time on the loop's clock, as
// some graphics APIs can tell a game. It is optional, and safe from any goroutine.
//
// The times go to the display's estimate, and to monitors and recordings. A late start learns
// from them, and then knows the state of the [SwapQueue] with no need to check it.
//
// Pass the system's own time stamp. A swap returns when the queue has room, which can be several refreshes before its frame
// is shown, so reports that only give [Loop.Now] from within their own frame are ignored. So is one that is repeated, over
// 64 frames late, in the future, before its frame's start or over a second after it. Any other wrong time is believed.
func (l *Loop) Presented(index int64, at time.Duration) {
	now := l.clock.Now()
	l.mu.Lock()
	defer l.mu.Unlock()
	if index <= l.frames-pace.MostReports || index > l.frames {
		return
	}
	inOwnFrame := index == l.frames && l.waitingFor.Load() <= index && !l.meter.hasEnded()
	if l.stampCheck.Passes(now-at, inOwnFrame) {
		l.reports.Overwrite(&pace.Report{Index: index, At: at})
		l.reported.Store(true)
	}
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
	for _, report := range reports {
		if shown, ok := l.pacer.Presented(report, now); ok {
			l.shown = append(l.shown, Shown(shown)) // at most one for each remembered frame
		}
	}
}
