package netsync

import (
	"cmp"
	"fmt"
	"math"
	"sync"
	"time"

	"github.com/takt/takt"
)

// ViewConfig describes a [Snapshots] or a [View].
type ViewConfig struct {
	// TickRate is the server's. The default is 60 Hz. Snapshots may come less often.
	TickRate takt.Rate
	// Starve is the share of frames that may starve: reach the newest snapshot, so that the picture stands still. It is
	// from 0.001 to 0.5, and the default is 0.005. A lower share needs a longer delay.
	Starve float64
	// Outage is the longest wait for a snapshot that the delay will grow to cover. After a longer wait the link is taken
	// to be down. The default is 500 ms, and the most is a minute.
	Outage time.Duration
}

// ViewStatus is the state of a [Snapshots] or a [View]. Newest and Ignored change in Add, and the rest in At.
type ViewStatus struct {
	// Delay is how far the picture is behind the quickest recent snapshots. The trip of those snapshots comes on top,
	// and cannot be measured from arrivals alone. Delay is 100 ms until the link has been measured, and grows while the
	// picture stands still.
	Delay time.Duration
	// ServerScale is the server's measured speed over TickRate. A pause does not change it.
	ServerScale float64
	// Frames counts the calls of At since the first snapshot. In Starved of them, the view
	// had reached the newest snapshot and stood still.
	Frames, Starved int64
	// Restarts counts the times that the picture has started again at another tick, as after a restart of the server.
	// When it changes, a game that uses a View without Snapshots must discard the snapshots that it holds.
	Restarts int64
	// Newest is the latest tick that was accepted. A game that uses a View without Snapshots should keep no later
	// snapshot.
	Newest int64
	// Ignored counts the snapshots that were duplicate, overtaken or not accepted.
	Ignored int64
}

// View says which of the server's ticks to draw. Snapshots arrive unevenly, so a client must draw a little in the past.
// A View keeps the shortest delay at which few frames run out of snapshots, and plays at most 5% fast or slow to change
// the delay. It needs no pings. Its methods are safe from any goroutine.
//
// Most games want [Snapshots], which is a View that also keeps the states and handles epochs.
type View struct {
	hz float64

	mu       sync.Mutex
	arrivals arrivals
	delay    delayFinder
	status   ViewStatus
	restarts int64

	origin     time.Duration // of the real times, which are in seconds
	drawing    bool          // at and drawnAt are set
	at         float64       // a tick
	drawnAt    float64
	stoppedFor float64 // seconds for which it has stood still
	gap        gap     // the latest outage
	shown      float64 // the latest result of At
}

// gap is a long run of ticks with no snapshot. The server may have sent none because nothing moved. In that case, all
// the change between the two ends took place in the last stride, which is the usual number of ticks between snapshots.
type gap struct{ from, to, stride int64 }

// endSooner handles reordering at the end of a gap. A late snapshot from just before the supposed end is the true end.
func (g *gap) endSooner(tick int64) {
	if tick > g.from && tick < g.to && g.to-tick <= quorum*g.stride {
		g.to = tick
	}
}

// cross maps a tick inside the gap to the tick to draw. The picture stays at the gap's start until the last stride, and
// then crosses the whole gap. Blending the gap's two ends then gives motion at the true speed.
func (g *gap) cross(at float64) float64 {
	if at <= float64(g.from) || at >= float64(g.to) || g.to-g.from <= g.stride {
		return at
	}
	left := min((float64(g.to)-at)/float64(g.stride), 1)
	return float64(g.to) - left*float64(g.to-g.from)
}

const (
	defaultStarve = 0.005
	defaultOutage = 500 * time.Millisecond
	// viewSteer leaves some of the 5% for errors in the server's measured speed.
	viewSteer = 0.8
	// A view that is skipBeyond seconds (0.48) behind skips ahead, since steering would take longer than loneStallLasts.
	skipBeyond = loneStallLasts * viewSteer * maxSteer
)

// NewView returns a View, or an error that names what is wrong with cfg.
func NewView(cfg ViewConfig) (*View, error) {
	rate, starve := cmp.Or(cfg.TickRate, takt.Hz(60)), cmp.Or(cfg.Starve, defaultStarve)
	switch {
	case rate.Interval() == 0:
		return nil, fmt.Errorf("netsync: TickRate is %v; want from 1/3600 Hz (one an hour) to 1000000 Hz", rate)
	case !(starve >= 0.001 && starve <= 0.5):
		return nil, fmt.Errorf("netsync: Starve is %v; want from 0.001 to 0.5, or 0 for the default", starve)
	case cfg.Outage < 0 || cfg.Outage > time.Minute:
		return nil, fmt.Errorf("netsync: Outage is %v; want up to %v, or 0 for the default", cfg.Outage, time.Minute)
	}
	return &View{
		hz:       rate.Hz(),
		arrivals: arrivals{hz: rate.Hz(), outage: cmp.Or(cfg.Outage, defaultOutage).Seconds()},
		delay:    delayFinder{starve: starve},
		status:   ViewStatus{ServerScale: 1},
	}, nil
}

// Add notes that a snapshot of a tick has arrived. The time is on the clock of [View.At].
// Snapshots may be lost, repeated or out of order.
func (v *View) Add(tick int64, arrived time.Duration) { v.add(0, tick, arrived) }

func (v *View) add(epoch uint64, tick int64, arrived time.Duration) arrival {
	v.mu.Lock()
	defer v.mu.Unlock()
	a := &v.arrivals
	if !a.started() {
		v.origin = arrived
	}
	before, newest := a.newestAt, a.newest
	kind := a.add(epoch, tick, (arrived - v.origin).Seconds())
	switch kind {
	case overtaken:
		v.gap.endSooner(tick)
		fallthrough
	case rejected:
		v.status.Ignored++
		return kind
	case restarted:
		v.restarts++
		v.drawing, v.gap = false, gap{}
		v.delay.forgetAfter(math.Inf(-1))
	case clockJumped:
		v.delay.forgetAfter(math.Inf(-1))
	case afterOutage:
		v.delay.forgetAfter(before)
		if float64(tick-newest)/v.hz > a.outage { // not a slow server's ordinary wait
			v.gap = gap{newest, tick, a.stride()}
		}
	case advanced:
	}
	v.status.Newest = a.newest
	v.delay.learn(a)
	return kind
}

// At returns the server's tick to draw in the frame with this stamp, such as 1041.25, or 0
// before the first snapshot. Call it once a frame. The result is never beyond the newest
// snapshot, and goes back only when [ViewStatus.Restarts] changes.
func (v *View) At(stamp time.Duration) float64 {
	v.mu.Lock()
	defer v.mu.Unlock()
	a := &v.arrivals
	if !a.started() {
		return 0
	}
	now, newest, speed := (stamp - v.origin).Seconds(), float64(a.newest), a.pace.speed()
	// The view belongs between two ticks: farthest, by the quickest snapshot in memory, and nearest, by the quickest in
	// the latest span.
	quickest, delay := a.quickest(a.newestAt-memory, a.newestAt, now), v.delay.seconds()*speed
	farthest, nearest := (quickest-delay)*v.hz, (a.quickest(a.newestAt-paceSpan, a.newestAt, now)-delay)*v.hz
	if !v.drawing {
		v.drawing, v.at, v.drawnAt, v.stoppedFor = true, max(nearest, 0), now, 0
		v.status.Restarts, v.shown = v.restarts, v.at
		if nearest < 0 {
			v.stoppedFor = memory
		}
	}
	elapsed := max(now-v.drawnAt, 0)
	at := min(v.move(elapsed, nearest, farthest), newest)
	v.stoppedFor += elapsed
	if at > v.at {
		v.stoppedFor = 0
	}
	v.at, v.drawnAt = at, now
	if now-a.newestAt < a.longestGap() {
		v.delay.sample(now, newest/v.hz, quickest)
	}

	v.status.Frames++
	if at == newest {
		v.status.Starved++
	}
	v.status.Delay, v.status.ServerScale = time.Duration((quickest-v.at/v.hz)/speed*float64(time.Second)), speed
	v.shown = max(v.shown, v.gap.cross(v.at))
	return v.shown
}

// move returns the view's tick after elapsed seconds. The view is steered only if it is outside nearest to farthest.
func (v *View) move(elapsed, nearest, farthest float64) float64 {
	perSecond := v.arrivals.pace.speed() * v.hz
	next := v.at + elapsed*perSecond
	switch {
	case v.stoppedFor > paceSpan && next > nearest: // after a pause it waits until it has a reserve again
		return max(v.at, nearest)
	case nearest-next > skipBeyond*perSecond:
		return nearest
	}
	ahead := (next - min(max(next, nearest), farthest)) / perSecond
	return next - elapsed*perSecond*viewSteer*steering(ahead, elapsed, settle)
}

// Status returns the delay and the counts.
func (v *View) Status() ViewStatus {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.status
}
