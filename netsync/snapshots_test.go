package netsync_test

import (
	"fmt"
	"math"
	"sync"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/history"
	"github.com/takt/takt/internal/testkit/simtest"
	"github.com/takt/takt/netsync"
	"github.com/takt/takt/netsync/simlink"
)

// serverRun is one start of a 60 Hz server, from a tick, over a stretch of real time.
type serverRun struct {
	epoch     uint64
	firstTick int64
	from, to  time.Duration
}

// stamped is a state that says where it came from.
type stamped struct {
	run  int // an index of the runs
	tick int64
}

// shownFrame is what a client drew.
type shownFrame struct {
	stamp    time.Duration
	from, to stamped
	tick     float64
}

// audience is a 144 Hz client of a server that starts several times.
type audience struct {
	link  simlink.Config
	seed  uint64
	every int64 // ticks from one snapshot to the next
}

var steadyLink = simlink.Config{Delay: 40 * ms}

func newSnapshots[T any](t testing.TB) *netsync.Snapshots[T] {
	t.Helper()
	snapshots, err := netsync.NewSnapshots[T](netsync.ViewConfig{})
	simtest.Must(t, err)
	return snapshots
}

// watch returns the frames, and when each run's first snapshot arrived.
func (a audience) watch(t *testing.T, runs ...serverRun) (frames []shownFrame, heard []time.Duration) {
	sim, snapshots, rate := clock.NewSim(clock.SimConfig{}), newSnapshots[stamped](t), takt.Hz(60)
	link, err := simlink.New(sim, a.seed, a.link)
	simtest.Must(t, err)
	heard = make([]time.Duration, len(runs))
	for i, run := range runs {
		for n := int64(0); run.from+rate.Duration(n) < run.to; n++ {
			tick := run.firstTick + n
			if tick%max(a.every, 1) != 0 {
				continue
			}
			sim.At(run.from+rate.Duration(n), func() {
				link.Send(func() {
					if heard[i] == 0 {
						heard[i] = sim.Now()
					}
					snapshots.Add(run.epoch, tick, stamped{i, tick}, sim.Now())
				})
			})
		}
	}
	for sim.Now() < runs[len(runs)-1].to {
		sim.Advance(takt.Hz(144).Interval())
		if from, to, fraction, ok := snapshots.At(sim.Now()); ok {
			tick := float64(from.tick) + float64(to.tick-from.tick)*fraction
			simtest.Near(t, "Drawn", snapshots.Drawn(), tick, 1e-6)
			frames = append(frames, shownFrame{sim.Now(), from, to, tick})
		}
	}
	return frames, heard
}

// wantOnlySecond fails the test unless the frames from a time on show nothing but the second run, and follow it closely.
func wantOnlySecond(t *testing.T, what string, frames []shownFrame, since time.Duration, run serverRun) {
	t.Helper()
	for _, f := range frames {
		behind := float64(run.firstTick) + (f.stamp-run.from).Seconds()*60 - f.tick
		if f.stamp >= since && (f.from.run != 1 || f.to.run != 1 || behind < 0 || behind > 20) {
			t.Errorf("%s: drew %+v, %.1f ticks behind; want only the second run from %v", what, f, behind, since)
			return
		}
	}
}

func audiences() (all []audience) {
	for seed := range 3 * *seeds {
		bad := simlink.Config{Delay: 60 * ms, Jitter: 30 * ms, Loss: 0.05}
		all = append(all, audience{bad, seed, 1}, audience{bad, seed, 3})
	}
	return append(all, audience{link: steadyLink})
}

func TestThePictureGoesOnWhenAServerRestartsWithNoHigherEpoch(t *testing.T) {
	t.Parallel()
	for _, a := range simtest.Sweep(audiences()...) {
		for _, epochs := range [][2]uint64{{0, 0}, {7, 7}, {7, 0}, {7, 6}} {
			for _, firstTick := range []int64{1, 1_000_000} {
				for _, down := range []time.Duration{0, 2 * time.Second} {
					second := serverRun{epochs[1], firstTick, 5*time.Second + down, 10 * time.Second}
					frames, _ := a.watch(t, serverRun{epochs[0], 5000, 0, 5 * time.Second}, second)
					wantOnlySecond(t, fmt.Sprint(a, epochs, second), frames, second.from+time.Second, second)
				}
			}
		}
	}
}

func TestANewEpochThatGoesBackStartsAfreshAtOnce(t *testing.T) {
	t.Parallel()
	for _, a := range simtest.Sweep(audiences()...) {
		for _, back := range []int64{15, 30, 60, 72, 300} {
			// After 0 s, the old epoch's last packets come among the new one's first.
			for _, down := range []time.Duration{0, 300 * ms, 2 * time.Second} {
				second := serverRun{8, 301 - back, 5*time.Second + down, 10 * time.Second}
				frames, heard := a.watch(t, serverRun{7, 1, 0, 5 * time.Second}, second)
				wantOnlySecond(t, fmt.Sprint(a, second), frames, heard[1], second)
			}
		}
	}
}

func TestAnUndonePastIsDroppedEvenIfTheNewEpochHasPassedIt(t *testing.T) {
	// The server goes back by 15 ticks, and the client takes 18 to find it.
	second := serverRun{8, 303, 5300 * ms, 8 * time.Second}
	frames, heard := audience{link: steadyLink}.watch(t, serverRun{7, 1, 0, 5 * time.Second}, second)
	wantOnlySecond(t, "three ticks past", frames, heard[1], second)
}

func TestACleanMoveDoesNotDisturbThePicture(t *testing.T) {
	t.Parallel()
	for _, a := range simtest.Sweep(audiences()...) {
		for _, lost := range []int64{0, 2} {
			move := func(epoch uint64) []shownFrame {
				resumed := 5*time.Second + takt.Hz(60).Duration(lost)
				frames, _ := a.watch(t, serverRun{7, 1, 0, 5 * time.Second}, serverRun{epoch, 301 + lost, resumed, 7 * time.Second})
				return frames
			}
			want := move(7)
			for i, got := range move(8) {
				if math.Abs(got.tick-want[i].tick) > 1e-6 {
					t.Fatalf("%v, with %d lost: drew %+v; want %+v, as with no move", a, lost, got, want[i])
				}
			}
		}
	}
}

func TestAReplacedServerThatGoesOnSendingIsIgnored(t *testing.T) {
	t.Parallel()
	for _, a := range simtest.Sweep(audiences()...) {
		// The successor stalls for 300 ms meanwhile.
		frames, heard := a.watch(t, serverRun{7, 1, 0, 10 * time.Second},
			serverRun{8, 270, 5 * time.Second, 7 * time.Second}, serverRun{8, 390, 7300 * ms, 10 * time.Second})
		for _, f := range frames {
			if f.stamp >= heard[1] && (f.from.run == 0 || f.to.run == 0) {
				t.Fatalf("%v: drew %+v", a, f)
			}
		}
	}
}

func TestAPausedServerIsNotTakenForSilent(t *testing.T) {
	snapshots := newSnapshots[string](t)
	for i := range int64(300) {
		now := takt.Hz(60).Duration(i)
		snapshots.Add(8, 100, "paused", now)
		snapshots.Add(7, 100+i, "replaced", now)
		_, to, _, _ := snapshots.At(now)
		simtest.Equal(t, "the state", to, "paused")
	}
}

func TestOneAbsurdSnapshotDoesNoLastingHarm(t *testing.T) {
	for _, absurd := range []serverRun{{7, 1 << 40, 0, 0}, {9, -1, 0, 0}, {math.MaxUint64, 3, 0, 0}} {
		absurd.from, absurd.to = 2*time.Second, 2*time.Second+ms
		healthy, healed := serverRun{7, 1, 0, 5 * time.Second}, time.Duration(0)
		if absurd.epoch == math.MaxUint64 { // it cannot be told from a restart
			healed = 3 * time.Second
		}
		frames, _ := audience{link: steadyLink}.watch(t, absurd, healthy)
		wantOnlySecond(t, fmt.Sprint(absurd), frames, healed, healthy)
	}
}

func TestSnapshotsHoldEnoughForTheLongestDelay(t *testing.T) {
	rate := takt.Hz(1000)
	snapshots, err := netsync.NewSnapshots[int64](netsync.ViewConfig{TickRate: rate})
	simtest.Must(t, err)
	for now := int64(1); now <= 20_000; now++ {
		for tick := now - 439; now%440 == 0 && tick <= now; tick++ { // the link delivers in bursts
			snapshots.Add(0, tick, tick, rate.Duration(now))
		}
		if from, _, _, ok := snapshots.At(rate.Duration(now)); ok {
			simtest.Equal(t, "the state", from, int64(snapshots.Drawn()))
		}
	}
}

// walker moves by 1 a tick.
type walker struct {
	history.Teleports
	x float64
}

func (r walker) Lerp(to walker, fraction float64) walker {
	r.x += (to.x - r.x) * fraction
	return r
}

func TestARespawnIsNeitherDrawnNorShotOnTheWayWhileOthersMoveSmoothly(t *testing.T) {
	const respawnEvery, apart = 50, 1000
	for seed := range 3 * *seeds {
		sim, snapshots, rate := clock.NewSim(clock.SimConfig{}), newSnapshots[[]walker](t), takt.Hz(60)
		link, err := simlink.New(sim, seed, simlink.Config{Delay: 40 * ms, Jitter: 10 * ms, Loss: 0.2})
		simtest.Must(t, err)
		sent, err := history.New[[]walker](64)
		simtest.Must(t, err)
		var world [2]walker
		for tick := int64(1); tick <= 1200; tick++ {
			world[0].x, world[1].x = world[0].x+1, world[1].x+1
			if tick%respawnEvery == 0 {
				world[1] = walker{x: float64(tick / respawnEvery * apart)}
				world[1].Teleport(takt.Tick{Index: tick})
			}
			if state := world; tick%3 == 0 {
				sent.Put(tick, state[:])
				link.Send(func() { snapshots.Add(1, tick, state[:], sim.Now()) })
			}
			sim.Advance(rate.Interval())
			check := func(from, to []walker, fraction float64, _ bool) {
				for seat, r := range history.BlendSlice(from, to, fraction) {
					if seat == 0 {
						simtest.Near(t, "the other player", r.x, snapshots.Drawn(), 1e-9)
					} else if lived := r.x - float64(r.LastTeleport/respawnEvery*apart); lived < 0 || lived >= respawnEvery {
						t.Fatalf("seed %d: in tick %d, the player was at %v", seed, tick, r.x)
					}
				}
			}
			from, to, fraction, ok := snapshots.At(sim.Now())
			if check(from, to, fraction, ok); ok {
				check(sent.Rewind(snapshots.Drawn(), 60))
			}
		}
		simtest.Near(t, "the last tick drawn", snapshots.Drawn(), 1190, 10)
	}
}

func TestNoFrameMixesTwoEpochsWhileAnotherGoroutineAdds(t *testing.T) {
	snapshots := newSnapshots[int64](t)
	var adder sync.WaitGroup
	adder.Go(func() {
		for i := range int64(20_000) {
			snapshots.Add(uint64(i/20), i%20, i/20, 0)
		}
	})
	defer adder.Wait()
	for range 20_000 {
		from, to, _, _ := snapshots.At(0)
		simtest.Equal(t, "the later state's epoch", to, from)
	}
}

func TestSettledSnapshotsAllocateNothing(t *testing.T) {
	snapshots, tick := newSnapshots[map[int]walker](t), int64(0)
	world, drawn := map[int]walker{1: {}, 2: {}}, 0
	play := func() {
		for range 5000 {
			tick++
			snapshots.Add(1, tick, world, takt.Hz(60).Duration(tick))
			from, to, fraction, _ := snapshots.At(takt.Hz(60).Duration(tick) + ms)
			for range history.BlendMap(from, to, fraction) {
				drawn++
			}
		}
	}
	simtest.Equal(t, "allocations", testing.AllocsPerRun(2, play), 0)
	simtest.Equal(t, "objects drawn", drawn, 2*int(tick))
}
