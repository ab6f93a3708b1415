package capture

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/fleet"
	"github.com/takt/takt/internal/testkit/simtest"
)

func wantIncomplete(t *testing.T, err error, cause string) {
	t.Helper()
	if !errors.Is(err, ErrIncomplete) || !strings.Contains(err.Error(), cause) {
		t.Errorf("got %v; want ErrIncomplete, with %q", err, cause)
	}
}

func saver(w *world) func() ([]byte, error) {
	return func() ([]byte, error) { return w.save(), nil }
}

func TestSimulatedTimeWaitsForTheDisk(t *testing.T) {
	for name, record := range map[string]func(*testing.T, *Recorder){
		"a loop on a Sim": func(t *testing.T, r *Recorder) {
			loop, _ := newLoop(t, takt.Config{}, r)
			playUntil(t, loop, 1000)
		},
		"a loop in a bubble": func(t *testing.T, r *Recorder) {
			loop, err := takt.New(takt.Config{Observers: []takt.Observer{r}})
			simtest.Must(t, err)
			playUntil(t, loop, 1000)
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			file := &disk{stall: make(chan struct{})}
			time.AfterFunc(time.Hour, func() { close(file.stall) })
			r, err := NewRecorder(file, Config{Buffer: 4})
			simtest.Must(t, err)
			record(t, r)
			simtest.Must(t, r.Close())
			rows, _ := indexes(t, file.Bytes())
			simtest.Equal(t, name, len(rows), 1000)
		})
	}
}

func playUntil(t *testing.T, loop *takt.Loop, last int64) {
	for frame := range loop.Frames(t.Context()) {
		if frame.Index == last {
			break
		}
	}
	simtest.Must(t, loop.Close())
}

func TestASprintWaitsForASlowDiskButOnlyOnceForAStalledOne(t *testing.T) {
	for stall, wantLost := range map[time.Duration]int64{time.Second: 0, time.Hour: 996} {
		synctest.Test(t, func(t *testing.T) {
			file, frames, began := &disk{stall: make(chan struct{})}, newFeeder(t), time.Now()
			time.AfterFunc(stall, func() { close(file.stall) })
			r, err := NewRecorder(file, Config{Buffer: 4})
			simtest.Must(t, errors.Join(err, frames.stepper.Sprint(1000)))
			frames.feed(r, 1000)
			simtest.Equal(t, "the wait", time.Since(began), min(stall, longestWait))
			simtest.Equal(t, "Close fails", r.Close() != nil, wantLost > 0)
			simtest.Equal(t, "lost", r.Lost(), wantLost)
		})
	}
}

func TestAHeaderFromBeforeUnrecordedTicksIsNoStart(t *testing.T) {
	var file strings.Builder
	var w world
	cfg := Config{Header: w.save()}
	recorder, recorderErr := NewRecorder(&file, cfg)
	ring, ringErr := NewRing(time.Minute, cfg)
	cfg.Save = saver(&w)
	saving, err := NewRing(time.Minute, cfg)
	simtest.Must(t, errors.Join(recorderErr, ringErr, err))
	loop, _ := newLoop(t, takt.Config{})
	for frame := range loop.Frames(t.Context()) {
		if frame.Index == 1 { // before the ticks, so the observers miss them
			loop.AddObserver(recorder)
			loop.AddObserver(ring)
			loop.AddObserver(saving)
		}
		for _, to := range []sink{recorder, ring} {
			new(w).play(t, frame, to)
		}
		w.play(t, frame, saving)
		if frame.Index == 10 {
			break
		}
	}
	wantIncomplete(t, recorder.Close(), "added after a frame's ticks")
	_, frames, err := replayWorld(file.String(), nil)
	simtest.Equal(t, "the replay is refused", err != nil && len(frames) == 0, true)
	_, err = ring.WriteTo(io.Discard)
	wantIncomplete(t, err, "no saved game")
	got, _, err := replayWorld(saved(t, saving), nil)
	simtest.Must(t, err)
	simtest.Equal(t, "the world from a ring that saves for itself", got, w)
}

func TestARingSaysWhetherItsReplayIsWhole(t *testing.T) {
	nothing := func(*Ring, int64) {}
	for name, c := range map[string]struct {
		cfg  Config
		give func(ring *Ring, tick int64)
		want string
	}{
		"only times":    {Config{}, nothing, ""},
		"only a header": {Config{Header: []byte{1}}, nothing, "no saved game"},
		"only input":    {Config{}, func(r *Ring, tick int64) { _ = r.Input(tick, []byte{1}) }, "no saved game"},
		"only messages": {Config{}, func(r *Ring, _ int64) { _ = r.Message(nil) }, "no saved game"},
		"Save":          {Config{Save: saver(new(world))}, nothing, ""},
	} {
		ring, err := NewRing(time.Second, c.cfg)
		simtest.Must(t, err)
		frames := newFeeder(t)
		for tick := range int64(300) {
			c.give(ring, tick+1)
			ring.Observe(frames.next())
		}
		var file strings.Builder
		_, err = ring.WriteTo(&file)
		replayErr := replayAll(file.String())
		if c.want == "" {
			simtest.Must(t, errors.Join(err, replayErr))
		} else if wantIncomplete(t, err, c.want); replayErr == nil || !strings.Contains(replayErr.Error(), c.want) {
			t.Errorf("%s: the replay gives %v; want %s", name, replayErr, c.want)
		}
	}
}

// pausedMatch plays for a minute and is then paused for so long. Packets come all the while.
// It returns the ring, the match's state, and the ring's greatest size in the pause as a multiple of its size before.
func pausedMatch(t *testing.T, pause, packetEvery time.Duration, ringSaves bool) (ring *Ring, state world, growth float64) {
	sim := clock.NewSim(clock.SimConfig{})
	matches, err := fleet.New(fleet.Config{Clock: sim})
	simtest.Must(t, err)
	cfg := Config{Header: state.save()}
	if ringSaves {
		cfg = Config{Save: saver(&state)}
	}
	ring, err = NewRing(30*time.Second, cfg)
	simtest.Must(t, err)
	match, err := matches.Add(fleet.LoopConfig{Observers: []takt.Observer{ring}, Tick: func(tick fleet.Tick) error {
		if tick.Index%300 == 0 && !ringSaves {
			return ring.Checkpoint(state.save())
		}
		return nil
	}})
	simtest.Must(t, err)
	var usual, most int
	packet := make([]byte, 500)
	for at := ms; at < time.Minute+pause; at += packetEvery {
		sim.At(at, func() {
			simtest.Must(t, match.Post(func() {
				simtest.Must(t, ring.Message(packet))
				state, most = state+1, max(most, ring.store.bytes)
			}))
		})
	}
	sim.At(time.Minute, func() { usual = most; match.Pause() })
	sim.At(time.Minute+pause, match.Stop)
	simtest.Must(t, matches.Run(t.Context()))
	return ring, state, float64(most) / float64(usual)
}

func TestAPausedMatchsRingStaysNearItsUsualSize(t *testing.T) {
	for _, c := range []struct {
		packetEvery      time.Duration
		ringSaves, whole bool
	}{{20 * ms, true, true}, {20 * ms, false, false}, {10 * time.Second, false, true}} {
		ring, want, growth := pausedMatch(t, 5*time.Minute, c.packetEvery, c.ringSaves)
		if growth > 1.7 {
			t.Errorf("%+v: the ring grew %.1f times", c, growth)
		}
		var file strings.Builder
		_, err := ring.WriteTo(&file)
		if !c.whole {
			wantIncomplete(t, err, "no saved game")
			continue
		}
		simtest.Must(t, err)
		reader, err := NewReader(strings.NewReader(file.String()))
		simtest.Must(t, err)
		got := world(binary.BigEndian.Uint64(reader.Header()))
		for range reader.Replay() {
			got += world(len(reader.Messages()))
		}
		simtest.Must(t, reader.Err())
		simtest.Equal(t, "the replayed match", got, want)
	}
}

// recordBoth plays so many frames of one tick to a recorder and to a ring of a second.
func recordBoth(t *testing.T, out io.Writer, frames int64, give func(to sink, tick int64)) (*Recorder, *Ring) {
	cfg := Config{Save: saver(new(world))}
	recorder, recorderErr := NewRecorder(out, cfg)
	ring, err := NewRing(time.Second, cfg)
	simtest.Must(t, errors.Join(recorderErr, err))
	feeder := newFeeder(t)
	for tick := int64(1); tick <= frames; tick++ {
		give(recorder, tick)
		give(ring, tick)
		frame, timing := feeder.next()
		recorder.Observe(frame, timing)
		ring.Observe(frame, timing)
	}
	return recorder, ring
}

func TestTheInputOfALongPauseIsReplayed(t *testing.T) {
	huge := bytes.Repeat([]byte("0123456789abcdef"), 2<<20)
	input := func(tick int64) []byte { return huge[:max(tick, map[int64]int64{3: 32 << 20, 4: 3 << 20}[tick])] }
	var file strings.Builder
	recorder, ring := recordBoth(t, &file, 6, func(to sink, tick int64) {
		simtest.Must(t, to.Input(tick, input(tick)))
		to.Checksum(tick, 1)
	})
	simtest.Must(t, recorder.Close())
	for _, text := range []string{file.String(), saved(t, ring)} {
		reader, err := NewReader(strings.NewReader(text))
		simtest.Must(t, err)
		for frame := range reader.Replay() {
			simtest.Equal(t, "the input is whole", bytes.Equal(reader.Input(frame.LastTick), input(frame.LastTick)), true)
			reader.Verify(frame.LastTick, 1)
		}
		simtest.Must(t, reader.Err())
		simtest.Equal(t, "ticks", reader.Verified(), 6)
	}
}

func TestTheMemoryForHugeInputIsGivenBack(t *testing.T) {
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	synctest.Test(t, func(t *testing.T) {
		before := heap()
		recorder, ring := recordBoth(t, io.Discard, 300, func(to sink, tick int64) {
			simtest.Must(t, to.Input(tick, make([]byte, max(1, map[int64]int{3: 16 << 20}[tick]))))
		})
		time.Sleep(time.Second)
		simtest.Near(t, "bytes held, with the recorder's queue", heap()-before, 0, 10<<20)
		runtime.KeepAlive(ring)
		simtest.Must(t, recorder.Close())
	})
}

func TestALossIsReportedWithItsFirstCause(t *testing.T) {
	for want, lose := range map[string]func(sink){
		"the input of tick 4 is lost, as it has 41943040 bytes": func(to sink) { _ = to.Input(4, make([]byte, 40<<20)) },
		"some input is lost, as its tick is 0":                  func(to sink) { _ = to.Input(0, []byte{1}) },
		"some checksum is lost, as its tick is -1":              func(to sink) { to.Checksum(-1, 1) },
		"tick 9 is lost, as frame 4 did not run that tick":      func(to sink) { _ = to.Input(9, []byte{1}) },
		"tick 3 is lost, as frame 4 did not run that tick":      func(to sink) { to.Checksum(3, 1) },
	} {
		recorder, ring := recordBoth(t, io.Discard, 6, func(to sink, tick int64) {
			switch tick {
			case 4:
				lose(to)
			case 5: // a later cause
				to.Checksum(-5, 1)
			}
		})
		wantIncomplete(t, recorder.Close(), want)
		var file strings.Builder
		_, err := ring.WriteTo(&file)
		wantIncomplete(t, err, want)
		simtest.Equal(t, "the replay stops", strings.Contains(fmt.Sprint(replayAll(file.String())), "frame 4 "), true)
	}
}

func TestASaveThatFailsIsReported(t *testing.T) {
	for want, failure := range map[string]error{"Save failed: unexpected EOF": io.ErrUnexpectedEOF, "Save gave 0 bytes": nil} {
		for _, skipped := range []int{0, 5} { // a ring that missed frames cannot start from its header
			var state []byte
			cfg := Config{Save: func() ([]byte, error) {
				if state == nil {
					return nil, failure
				}
				return state, nil
			}}
			_, err := NewRing(time.Second, cfg)
			simtest.Equal(t, "NewRing says why", strings.Contains(fmt.Sprint(err), want), true)
			state = []byte{1}
			ring, err := NewRing(time.Second, cfg)
			simtest.Must(t, err)
			frames, path := newFeeder(t), filepath.Join(t.TempDir(), "ring.takt")
			for range skipped {
				frames.next()
			}
			play := func(saved []byte) error {
				state = saved
				for range 200 {
					ring.Observe(frames.next())
				}
				return ring.Save(path)
			}
			err = play(nil)
			if !strings.Contains(fmt.Sprint(err), want) || !errors.Is(err, ErrIncomplete) || strings.Contains(err.Error(), "cannot be replayed") != (skipped > 0) || failure != nil && !errors.Is(err, failure) {
				t.Errorf("after %d skipped frames, got %v; want %s", skipped, err, want)
			}
			simtest.Must(t, play([]byte{2}))
		}
	}
}
