package vblank

import (
	"context"
	"sync"
	"time"

	"github.com/takt/takt"
)

// Display is a [takt.Display] that combines the game's own swaps with the system's reports of refreshes. [Open] makes
// one.
//
// Neither is enough alone. Only the swaps follow the game's window from one monitor to another. But swaps show the
// refreshes only while the swap queue is full, and a loop with LowLatency fills the queue for just a moment every few
// seconds. The system reports every refresh, but perhaps of another monitor. So Display keeps to the grid of the swaps.
// Between two of those moments it lets the system's reports correct that grid for drift, if the two agreed last time.
type Display struct {
	swaps Swaps
	close func()

	mu      sync.Mutex
	source  takt.Display  // the system's reports; nil until opened, and if the system has none
	trusted bool          // the source agreed with the swaps at the last refresh that they showed
	offset  time.Duration // from a refresh of the source to the return of a swap
}

const (
	// A source agrees with the swaps if its period is theirs to within sameRate, which
	// is 0.3 ms in ten seconds, and if the offset between them has moved by less than samePhase.
	sameRate  = 30e-6
	samePhase = 500 * time.Microsecond
	// A trusted source is there to follow a drift, so its period may differ from the swaps' by up to sameMode.
	sameMode = 0.01
	// sourceSilence is how long a source may go without a refresh, as it does while its monitor is off.
	sourceSilence = 250 * time.Millisecond
)

// Open returns a display for [takt.VblankConfig] that needs nothing from the game but a swap with
// vsync on. Call [takt.Loop.EndWork] just before the swap, and end the frame just after it.
//
// It finds the refresh rate from the swaps, and follows the window to another monitor. It also listens to the X server
// or to the compositor of Windows, where there is one. It does not wait for either, and never fails. Close it when done.
func Open() *Display { return open(openSource) }

// source is the system's report of the refreshes of some monitor.
type source interface {
	takt.Display
	Close() error
}

func open(openSource func(context.Context) (source, error)) *Display {
	d := new(Display)
	ctx, cancel := context.WithCancel(context.Background())
	var listening sync.WaitGroup
	listening.Go(func() {
		opened, err := openSource(ctx)
		if err != nil {
			return // the swaps are enough
		}
		defer opened.Close() //nolint:errcheck // a source only reads, so closing it can lose nothing
		d.listenTo(opened)
		<-ctx.Done()
	})
	d.close = func() {
		cancel()
		listening.Wait()
	}
	return d
}

func (d *Display) listenTo(source takt.Display) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.source = source
}

// Close stops listening to the system. It may be called more than once, and always returns nil.
func (d *Display) Close() error {
	if d != nil && d.close != nil {
		d.close()
	}
	return nil
}

// Refresh implements [takt.Display].
func (d *Display) Refresh(now time.Duration) (takt.Refresh, bool) {
	own, locked := d.swaps.Refresh(now)
	d.mu.Lock()
	defer d.mu.Unlock()
	heard, ok := d.hear(now)
	switch {
	case ok && !locked: // the swaps have no grid yet, so the source is all that there is
		return heard, true
	case ok && d.trusted && rateGap(heard, own) < sameMode:
		// A source may be noisier than the swaps, so it corrects only the part of a drift that is too large to be noise.
		at := heard.At + d.offset
		drift := offGrid(at, own)
		if at -= min(max(drift, -samePhase), samePhase); at > now {
			at -= own.Period
		}
		return takt.Refresh{At: at, Period: own.Period}, true
	}
	return own, locked
}

// offGrid returns how far a time lies after the nearest refresh of a grid.
func offGrid(at time.Duration, grid takt.Refresh) time.Duration {
	return at - grid.At - (at - grid.At).Round(grid.Period)
}

// rateGap returns how far apart two grids' periods are, as a share of one.
func rateGap(a, b takt.Refresh) float64 {
	return float64((a.Period - b.Period).Abs()) / float64(b.Period)
}

// hear returns the source's latest refresh, unless it is old. It needs the lock.
func (d *Display) hear(now time.Duration) (takt.Refresh, bool) {
	if d.source == nil {
		return takt.Refresh{}, false
	}
	heard, ok := d.source.Refresh(now)
	return heard, ok && now-heard.At < sourceSilence
}

// Observe is called by the loop after each frame. A game need not call it.
func (d *Display) Observe(frame takt.Frame, timing takt.Timing) { d.swaps.Observe(frame, timing) }

// AddTime is [Estimator.AddTime]. The loop calls it, and a game need not.
func (d *Display) AddTime(at time.Duration) {
	d.swaps.AddTime(at)
	d.compare(at)
}

// AddSwap is [Estimator.AddSwap]. The loop calls it, and a game need not.
func (d *Display) AddSwap(called, returned time.Duration) {
	d.swaps.AddSwap(called, returned)
	d.compare(returned)
}

// compare decides whether to trust the source, given a refresh of the window's own monitor.
func (d *Display) compare(refresh time.Duration) {
	own, locked := d.swaps.Refresh(refresh)
	d.mu.Lock()
	defer d.mu.Unlock()
	heard, ok := d.hear(refresh)
	if !ok || !locked {
		d.trusted = false
		return
	}
	moved := offGrid(refresh-d.offset, heard)
	if moved.Abs() >= samePhase {
		d.trusted, d.offset = false, offGrid(refresh, heard)
		return
	}
	d.offset += moved / 4 // a quarter, to filter the noise of a swap's return
	d.trusted = d.trusted || rateGap(heard, own) < sameRate
}
