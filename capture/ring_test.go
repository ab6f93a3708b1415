package capture

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/testkit/simtest"
)

func TestARingSavesItsLastSecondsFromACheckpoint(t *testing.T) {
	for _, c := range []struct{ frames, checkpointEvery, wantFirst int64 }{{50, 100, 1}, {130, 50, 1}, {1000, 100, 801}, {1030, 100, 901}, {1000, 0, 880}} {
		w := world(99)
		ring, err := NewRing(2*time.Second, Config{Header: w.save()})
		simtest.Must(t, err)
		loop, _ := newLoop(t, takt.Config{}, ring)
		for frame := range loop.Frames(t.Context()) {
			w.play(t, frame, ring)
			if c.checkpointEvery > 0 && frame.Index%c.checkpointEvery == 0 {
				simtest.Must(t, ring.Checkpoint(w.save()))
			}
			if frame.Index == c.frames {
				break
			}
		}
		path := filepath.Join(t.TempDir(), "ring.takt")
		saveErr := ring.Save(path)
		recording, err := os.ReadFile(path)
		simtest.Must(t, err)
		rows, _ := indexes(t, recording)
		simtest.Equal(t, "the first frame", rows[0], c.wantFirst)
		got, frames, err := replayWorld(string(recording), nil)
		if c.checkpointEvery > 0 {
			simtest.Must(t, errors.Join(saveErr, err))
			simtest.Equal(t, "the world", got, w)
			continue
		}
		wantIncomplete(t, saveErr, "no saved game for its first frame")
		if !errors.Is(err, errStartLost) || len(frames) > 0 {
			t.Errorf("with no checkpoint, it replays %d frames and gives %v", len(frames), err)
		}
	}
}

func TestARingThatHasStoppedGrowingAllocatesNothing(t *testing.T) {
	ring, err := NewRing(time.Second, Config{})
	simtest.Must(t, err)
	frames, input := newFeeder(t), make([]byte, 8)
	simtest.Equal(t, "allocations", testing.AllocsPerRun(3, func() {
		for range 1000 {
			frame, timing := frames.next()
			simtest.Must(t, ring.Input(frame.LastTick, input))
			ring.Observe(frame, timing)
		}
	}), 0)
}

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestARingWithOneCheckpointStaysWithinItsLimit(t *testing.T) {
	for _, c := range []struct{ frames, inputBytes int }{{400_000, 300}, {600, 300 << 10}} {
		frames, input, before := newFeeder(t), make([]byte, c.inputBytes), liveHeap()
		ring, err := NewRing(time.Second, Config{})
		simtest.Must(t, err)
		var most, last int64
		for i := range c.frames {
			frame, timing := frames.next()
			simtest.Must(t, ring.Input(frame.LastTick, input))
			if i == 10 {
				simtest.Must(t, ring.Checkpoint([]byte{1}))
			}
			ring.Observe(frame, timing)
			if i%(c.frames/40) == 0 {
				last = liveHeap() - before
				most = max(most, last)
			}
		}
		// It holds on to its checkpoint for as long as it can, and then needs only its length.
		if most > 128<<20 || most < 100<<20 || last > 60<<20 {
			t.Errorf("%+v: it took up to %d MiB, and %d at the end", c, most>>20, last>>20)
		}
		runtime.KeepAlive(ring)
	}
}

func saved(t *testing.T, ring *Ring) string {
	var file strings.Builder
	_, err := ring.WriteTo(&file)
	simtest.Must(t, err)
	return file.String()
}

func TestARingKeepsItsOwnCopyOfACheckpoint(t *testing.T) {
	ring, err := NewRing(ms, Config{})
	simtest.Must(t, err)
	frames, state := newFeeder(t), []byte("level 1")
	simtest.Must(t, ring.Checkpoint(state))
	state[6] = '2'
	for range 3 {
		ring.Observe(frames.next())
	}
	_, reader := indexes(t, []byte(saved(t, ring)))
	simtest.Equal(t, "the header", string(reader.Header()), "level 1")
}

func TestARingCanStartAtACheckpointInTheFrameThatAddsIt(t *testing.T) {
	for name, c := range map[string]struct {
		addsFirst, inputAllAlong bool
		removedAt                int64
	}{
		"the checkpoint first": {}, "AddObserver first": {addsFirst: true},
		"with input from the start": {inputAllAlong: true}, "added again": {addsFirst: true, inputAllAlong: true, removedAt: 20},
	} {
		ring, err := NewRing(time.Minute, Config{})
		simtest.Must(t, err)
		loop, _ := newLoop(t, takt.Config{})
		remove := func() {}
		if c.removedAt > 0 {
			remove = loop.AddObserver(ring)
		}
		var w world
		for frame := range loop.Frames(t.Context()) {
			if frame.Index > 50 || c.inputAllAlong {
				w.play(t, frame, ring)
			} else {
				w.play(t, frame, nil)
			}
			switch {
			case frame.Index == c.removedAt:
				simtest.Must(t, ring.Checkpoint(w.save()))
				remove()
			case frame.Index == 50 && c.addsFirst:
				loop.AddObserver(ring)
				simtest.Must(t, ring.Checkpoint(w.save()))
			case frame.Index == 50:
				simtest.Must(t, ring.Checkpoint(w.save()))
				loop.AddObserver(ring)
			case frame.Index == 100:
				simtest.Must(t, loop.Close())
			}
		}
		got, frames, err := replayWorld(saved(t, ring), nil)
		if err != nil || got != w || frames[0].Index != 51 {
			t.Errorf("%s: the replay gives %v, %v in %d frames; want %v in 50", name, got, err, len(frames), w)
		}
	}
}

// slowDisk has the game go on between writes.
type slowDisk struct {
	strings.Builder
	meanwhile func()
}

func (d *slowDisk) Write(p []byte) (int, error) {
	d.meanwhile()
	return d.Builder.Write(p)
}

func TestARingGoesOnWhileItIsSaved(t *testing.T) {
	ring, err := NewRing(time.Minute, Config{})
	simtest.Must(t, err)
	frames := newFeeder(t)
	play := func() {
		for range 5000 {
			ring.Observe(frames.next())
		}
	}
	play()
	want, disk := saved(t, ring), &slowDisk{meanwhile: play}
	_, err = ring.WriteTo(disk)
	simtest.Must(t, err)
	simtest.Equal(t, "it is the same as on a quick disk", disk.String() == want, true)
}
