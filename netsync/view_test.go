package netsync_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/testkit/simtest"
	"github.com/takt/takt/netsync"
)

func newView(t testing.TB, cfg netsync.ViewConfig) *netsync.View {
	t.Helper()
	view, err := netsync.NewView(cfg)
	simtest.Must(t, err)
	return view
}

func (s stream) view(t testing.TB) *netsync.View {
	return newView(t, netsync.ViewConfig{TickRate: s.tickRate})
}

func (s stream) rivals() map[string]viewer {
	hz := s.tickRate.Hz()
	return map[string]viewer{"Source": &source{hz: hz}, "Mirror": &mirror{hz: hz, interval: float64(s.every) / hz}, "Quake3": &quake{hz: hz}}
}

func (s stream) String() string {
	return fmt.Sprintf("1 in %d of %v at %v", s.every, s.tickRate, s.frameRate)
}

func streams() []stream {
	const length = 2 * time.Minute
	return []stream{
		{tickRate: takt.Hz(60), every: 3, frameRate: takt.Hz(144), length: length},
		{tickRate: takt.Hz(64), every: 1, frameRate: takt.Hz(144), length: length},
		{tickRate: takt.Hz(60), every: 2, frameRate: takt.Hz(60), length: length},
		{tickRate: takt.Hz(128), every: 1, frameRate: takt.Hz(60), length: length},
		{tickRate: takt.Hz(20), every: 2, frameRate: takt.Hz(240), length: length},
	}
}

func seeded(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 7)) }

// wantSmooth checks that the view moves at nearly the server's speed, unless it has starved.
func wantSmooth(t *testing.T, frames []drawn, perSecond, within float64) {
	t.Helper()
	for i := 2; i < len(frames); i++ {
		speed := (frames[i].at - frames[i-1].at) / (frames[i].stamp - frames[i-1].stamp).Seconds() / perSecond
		if speed < 0 || speed > 1+within || speed < 1-within && !frames[i].starved && !frames[i-1].starved {
			t.Errorf("at %v the view ran at %.3f of the server's speed", frames[i].stamp, speed)
			return
		}
	}
}

func TestAViewStarvesSeldomAtNearlyTheBestFixedDelay(t *testing.T) {
	t.Parallel()
	for _, s := range sweep(1, streams()...) {
		for _, r := range simtest.Sweep(routes()...) {
			for seed := range *seeds {
				frames := s.watch(s.view(t), s.snapshots(r.make(seeded(seed))))
				if got := scoreOf(frames); got.starved > 0.01 || got.delay > got.best+max(15*ms, s.tickRate.Duration(s.every)*2/5) {
					t.Errorf("%s, %v, seed %d: %+v", r.name, s, seed, got)
				}
				wantSmooth(t, frames, s.tickRate.Hz(), 0.05)
			}
		}
	}
}

// compare returns the mean score of the view and of each rival.
func (s stream) compare(t testing.TB, r namedRoute, runs int) map[string]score {
	means := map[string]score{}
	for seed := range uint64(runs) {
		snapshots, viewers := s.snapshots(r.make(seeded(seed))), s.rivals()
		viewers["takt"] = s.view(t)
		for name, v := range viewers {
			got, sum, n := scoreOf(s.watch(v, snapshots)), means[name], time.Duration(runs)
			means[name] = score{sum.delay + got.delay/n, sum.best + got.best/n, sum.starved + got.starved/float64(runs)}
		}
	}
	return means
}

func TestNoRivalHasBothLessDelayAndLessStarvation(t *testing.T) {
	t.Parallel()
	for _, s := range sweep(1, streams()[:2]...) {
		for _, r := range sweep(2, routes()...) {
			scores := s.compare(t, r, min(2*int(*seeds), 4))
			for name, its := range scores {
				if ours := scores["takt"]; its.delay < ours.delay && its.starved < ours.starved {
					t.Errorf("%s, %v: %s has %+v; the view has %+v", r.name, s, name, its, ours)
				}
			}
		}
	}
}

// BenchmarkViews gives the manual's table. It is the same on every run.
func BenchmarkViews(b *testing.B) {
	for _, s := range streams() {
		for _, r := range routes() {
			b.Run(fmt.Sprint(s, "/", r.name), func(b *testing.B) {
				b.ReportMetric(0, "ns/op")
				for name, got := range s.compare(b, r, 20) {
					b.ReportMetric(got.delay.Seconds()*1000, name+"-ms")
					b.ReportMetric(got.starved*100, name+"-%")
					b.ReportMetric(got.best.Seconds()*1000, "best-ms")
				}
			})
		}
	}
}

func TestStarveTradesDelayForStarvedFrames(t *testing.T) {
	t.Parallel()
	s, last := streams()[0], time.Hour
	snapshots := s.snapshots(routes()[2].make(seeded(1)))
	for _, share := range []float64{0.001, 0.01, 0.1} {
		view := newView(t, netsync.ViewConfig{Starve: share})
		frames := s.watch(view, snapshots)
		got, status := scoreOf(frames), view.Status()
		if got.starved > 2*share || got.starved < share/10 || got.delay >= last {
			t.Errorf("for a share of %v: %+v", share, got)
		}
		last = got.delay
		if status.Frames != int64(len(frames)) || float64(status.Starved)/float64(status.Frames) != got.starved {
			t.Errorf("the status is %+v; want %d frames, and a share of %v", status, len(frames), got.starved)
		}
	}
}

func between(frames []drawn, from, to time.Duration) []drawn {
	return slices.DeleteFunc(slices.Clone(frames), func(f drawn) bool { return f.stamp < from || f.stamp >= to })
}

func TestAViewFollowsASlowedServer(t *testing.T) {
	t.Parallel()
	for _, speed := range sweep(2, 0.83, 0.1, 0.97, 0.5, 2) {
		for _, s := range sweep(1, streams()[:4]...) {
			const slowAt, slowFor = 20 * time.Second, 60 * time.Second
			s.sent = func(tick int64) time.Duration {
				game := s.tickRate.Duration(tick)
				slow := min(max(game-slowAt, 0), time.Duration(speed*float64(slowFor)))
				return game - slow + time.Duration(float64(slow)/speed)
			}
			frames := s.watch(s.view(t), s.snapshots(routes()[1].make(seeded(1))))
			wantSmooth(t, frames, s.tickRate.Hz(), math.Inf(1))
			slowed, after := between(frames, slowAt+12*time.Second, slowAt+slowFor), between(frames, s.length-10*time.Second, s.length)
			wantSmooth(t, slowed, speed*s.tickRate.Hz(), 0.08)
			for _, got := range []score{scoreOf(slowed), scoreOf(after)} {
				if got.starved > 0.02 || got.delay > got.best*3/2+30*ms {
					t.Errorf("%v, at a speed of %v: %+v", s, speed, got)
				}
			}
		}
	}
}

func TestAPauseOrAnOutageAddsNoLastingDelay(t *testing.T) {
	t.Parallel()
	const at = 30 * time.Second
	for _, length := range simtest.Sweep(time.Second, 300*ms, 40*time.Second) {
		for _, paused := range []bool{true, false} {
			s, over := streams()[0], routes()[0].make(seeded(1))
			s.sent = s.tickRate.Duration
			if paused {
				s.sent = func(tick int64) time.Duration {
					return s.tickRate.Duration(tick) + length*min(s.tickRate.Duration(tick)/at, 1)
				}
			} else if length < time.Second {
				continue // that is a spike
			}
			frames := s.watch(s.view(t), s.snapshots(func(sent time.Duration) (time.Duration, bool) {
				delay, _ := over(sent)
				return delay, sent < at || sent >= at+length
			}))
			after := between(frames, at+length+300*ms, at+length+15*time.Second)
			wantSmooth(t, frames, 60, math.Inf(1))
			wantSmooth(t, after, 60, 0.051)
			if got := scoreOf(after); got.starved > 0.01 || got.delay > got.best+5*ms {
				t.Errorf("after %v (paused: %t): %+v", length, paused, got)
			}
		}
	}
}

func TestRepeatedAndAbsurdSnapshotsDoNotMoveAView(t *testing.T) {
	t.Parallel()
	s, random := streams()[0], seeded(1)
	clean := s.snapshots(routes()[1].make(random))
	var dirty []snapshot
	for _, good := range clean {
		dirty = append(dirty, good, good, snapshot{good.tick - random.Int64N(5000), good.arrived})
	}
	cleanView, view := s.view(t), s.view(t)
	want := s.watch(cleanView, clean)
	for i, got := range s.watch(absurd{view}, dirty) {
		if got.at != want[i].at {
			t.Fatalf("at %v: got %v; want %v", got.stamp, got.at, want[i].at)
		}
	}
	if got := view.Status(); got.Restarts != 0 || got.Ignored < 10*int64(len(clean)-5) {
		t.Errorf("the status is %+v", got)
	}
}

type absurd struct{ *netsync.View }

func (a absurd) Add(tick int64, arrived time.Duration) {
	for _, tick := range []int64{tick, tick + 1<<40, -1, math.MaxInt64} {
		a.View.Add(tick, arrived)
	}
}

func TestAViewGoesBackOnlyAtARestartAndSaysSo(t *testing.T) {
	view, rate := newView(t, netsync.ViewConfig{}), takt.Hz(60)
	if got := view.At(time.Hour); got != 0 {
		t.Errorf("before the first snapshot: %v", got)
	}
	var last float64
	var restarts int64
	for i := range int64(1800) {
		now := rate.Duration(i)
		if i >= 1200 {
			now -= time.Hour // the client's clock jumps
		}
		if i < 600 {
			view.Add(5000+i, now)
		} else {
			view.Add(i-600, now)
		}
		at, status := view.At(now+ms), view.Status()
		if (at < last) != (status.Restarts > restarts) {
			t.Fatalf("in frame %d the view went from %v to %v, with %+v", i, last, at, status)
		}
		last, restarts = at, status.Restarts
	}
	if restarts != 1 || last < 1198 || last >= 1199 {
		t.Errorf("it ended at %v after %d restarts; want just short of 1199, after one", last, restarts)
	}
}

func TestASettledViewAllocatesNothing(t *testing.T) {
	view, tick := newView(t, netsync.ViewConfig{}), int64(0)
	play := func() {
		for range 5000 {
			tick++
			view.Add(tick, takt.Hz(60).Duration(tick))
			view.At(takt.Hz(60).Duration(tick) + ms)
		}
	}
	if allocs := testing.AllocsPerRun(2, play); allocs != 0 {
		t.Errorf("%v allocations", allocs)
	}
}

func TestABadViewConfigIsNamed(t *testing.T) {
	for naming, cfg := range map[string]netsync.ViewConfig{
		"TickRate is -1Hz": {TickRate: takt.Hz(-1)},
		"Starve is 5":      {Starve: 5},
		"Starve is NaN":    {Starve: math.NaN()},
		"Outage is -1ms":   {Outage: -ms},
	} {
		_, err := netsync.NewView(cfg)
		wantError(t, err, naming)
	}
}

// statusAfter plays a view for so many frames. In each frame, send gives
// the snapshot that arrives, or -1, and the clock's reading.
func statusAfter(t *testing.T, send func(frame int64) (tick int64, now time.Duration), frames int64) netsync.ViewStatus {
	view := newView(t, netsync.ViewConfig{})
	for frame := range frames {
		tick, now := send(frame)
		if tick >= 0 {
			view.Add(tick, now)
		}
		view.At(now + ms)
	}
	return view.Status()
}

func TestTheWaitForARestartedServerAddsNoDelay(t *testing.T) {
	const stop, start, end = 1800, 1824, 2400 // the server is silent for 400 ms, which is no outage
	steady := statusAfter(t, func(frame int64) (int64, time.Duration) { return frame, takt.Hz(60).Duration(frame) }, end)
	got := statusAfter(t, func(frame int64) (tick int64, now time.Duration) {
		switch {
		case frame >= start:
			tick = frame + 1_000_000
		case frame >= stop:
			tick = -1
		default:
			tick = frame
		}
		return tick, takt.Hz(60).Duration(frame)
	}, end)
	simtest.Equal(t, "restarts", got.Restarts, 1)
	simtest.Near(t, "the delay", got.Delay, steady.Delay, time.Microsecond)
}

func TestAViewGoesOnLearningAfterItsClockJumpsBack(t *testing.T) {
	const change, end = 1800, 4800
	play := func(jump time.Duration) netsync.ViewStatus {
		return statusAfter(t, func(frame int64) (tick int64, now time.Duration) {
			tick, now = frame, takt.Hz(60).Duration(frame)
			if frame >= change {
				now -= jump
			} else if frame%6 != 0 { // ten snapshots a second need a longer delay than sixty
				tick = -1
			}
			return tick, now
		}, end)
	}
	simtest.Near(t, "the delay", play(time.Hour).Delay, play(0).Delay, time.Microsecond)
}
