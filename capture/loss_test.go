package capture

import (
	"encoding/binary"
	"errors"
	"io"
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
	cfg.Save = func() []byte { return w.save() }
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
		"only times":     {Config{}, nothing, ""},
		"only a header":  {Config{Header: []byte{1}}, nothing, "no saved game"},
		"only input":     {Config{}, func(r *Ring, tick int64) { _ = r.Input(tick, []byte{1}) }, "no saved game"},
		"only messages":  {Config{}, func(r *Ring, _ int64) { _ = r.Message(nil) }, "no saved game"},
		"Save":           {Config{Save: world(1).save}, nothing, ""},
		"too much input": {Config{Save: world(1).save}, func(r *Ring, tick int64) { _ = r.Input(tick, make([]byte, tick/300<<20)) }, "some input of frame 300"},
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
		cfg = Config{Save: func() []byte { return state.save() }}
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
