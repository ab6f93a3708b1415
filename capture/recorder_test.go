package capture

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/testkit/simtest"
)

// feeder makes the frames of a steady 60 Hz loop.
type feeder struct {
	stepper *takt.Stepper
	frames  int64
}

func newFeeder(t simtest.Failer) *feeder {
	stepper, err := takt.NewStepper(takt.Config{})
	simtest.Must(t, err)
	stepper.Advance(0)
	return &feeder{stepper: stepper}
}

func (f *feeder) next() (takt.Frame, takt.Timing) {
	f.frames++
	now, ms := takt.Hz(60).Duration(f.frames), time.Millisecond
	return f.stepper.Advance(now), takt.Timing{
		Ready: now - 9*ms, Deadline: now, Start: now, End: now + 7*ms, Interval: 16 * ms, Update: 2 * ms, Draw: 5 * ms, Drawn: true,
	}
}

func (f *feeder) feed(r *Recorder, frames int) {
	for range frames {
		r.Observe(f.next())
	}
}

func indexes(t *testing.T, recording []byte) (found []int64, reader *Reader) {
	t.Helper()
	reader, err := NewReader(bytes.NewReader(recording))
	simtest.Must(t, err)
	for row := range reader.Rows() {
		found = append(found, row.Index)
	}
	simtest.Must(t, reader.Err())
	return found, reader
}

// disk is a writer that can stall and fill up.
type disk struct {
	bytes.Buffer
	stall chan struct{} // while it is set, a write waits for it
	room  int           // 0 for no limit
}

var errFull = errors.New("no space left")

func (d *disk) Write(p []byte) (int, error) {
	if d.stall != nil {
		<-d.stall
	}
	if d.room > 0 && d.Len()+len(p) > d.room {
		n, _ := d.Buffer.Write(p[:d.room-d.Len()])
		return n, errFull
	}
	return d.Buffer.Write(p)
}

func TestAStalledDiskLosesFramesAndSaysSo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		file, frames := &disk{stall: make(chan struct{})}, newFeeder(t)
		r, err := NewRecorder(file, Config{Buffer: 4})
		simtest.Must(t, err)
		frames.feed(r, 7) // would deadlock if Observe waited
		file.stall <- struct{}{}
		synctest.Wait() // the header is written, and frames 1 to 4 are being
		frames.feed(r, 6)
		close(file.stall)
		wantIncomplete(t, r.Close(), "5 frames were lost")

		got, reader := indexes(t, file.Bytes())
		if want := []int64{1, 2, 3, 4, 8, 9, 10, 11}; !slices.Equal(got, want) || r.Lost() != 5 || reader.Lost() != 5 {
			t.Errorf("got %v, with %d lost and %d marked; want %v and 5", got, r.Lost(), reader.Lost(), want)
		}
		if text := file.String(); !strings.Contains(text, "\n# lost 3\n8,") || !strings.HasSuffix(text, "\n# lost 2\n# end\n") {
			t.Errorf("the gaps are not marked in place:\n%s", text)
		}
	})
}

func TestLosslessWaitsForTheDisk(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		file := &disk{stall: make(chan struct{})}
		time.AfterFunc(time.Minute, func() { close(file.stall) })
		r, err := NewRecorder(file, Config{Buffer: 1, Lossless: true})
		simtest.Must(t, err)
		began := time.Now()
		newFeeder(t).feed(r, 1000)
		simtest.Must(t, r.Close())
		if got, _ := indexes(t, file.Bytes()); len(got) != 1000 || r.Lost() != 0 || time.Since(began) != time.Minute {
			t.Errorf("%d frames and %d lost in %v; want 1000 and none, in the minute of the stall", len(got), r.Lost(), time.Since(began))
		}
	})
}

func TestFramesReachTheFileWithoutClose(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var file bytes.Buffer
		r, err := NewRecorder(&file, Config{})
		simtest.Must(t, err)
		newFeeder(t).feed(r, 3)
		time.Sleep(flushEvery)
		synctest.Wait()
		if got, reader := indexes(t, file.Bytes()); len(got) != 3 || !reader.Truncated() {
			t.Errorf("got %v, truncated %v; want 3 frames of an open recording", got, reader.Truncated())
		}
		simtest.Must(t, r.Close())
	})
}

func TestAFullDiskIsReportedAndTheLoopRunsOn(t *testing.T) {
	file := &disk{room: 2000}
	r, err := NewRecorder(file, Config{Buffer: 8, Lossless: true})
	simtest.Must(t, err)
	newFeeder(t).feed(r, 500)
	if !errors.Is(r.Err(), errFull) || !errors.Is(r.Close(), errFull) {
		t.Fatalf("got %v, want the disk's error", r.Err())
	}
	if got, reader := indexes(t, file.Bytes()); len(got) == 0 || int64(len(got))+r.Lost() != 500 || !reader.Truncated() {
		t.Errorf("%d frames kept and %d lost, truncated %v; want 500 in all", len(got), r.Lost(), reader.Truncated())
	}
}

func TestUseAfterClose(t *testing.T) {
	var file bytes.Buffer
	r, err := NewRecorder(&file, Config{Buffer: 1, Lossless: true})
	simtest.Must(t, err)
	simtest.Must(t, r.Close())
	newFeeder(t).feed(r, 5)
	simtest.Must(t, r.Close())
	if got, reader := indexes(t, file.Bytes()); got != nil || reader.Truncated() {
		t.Errorf("got %v, truncated %v; want a whole, empty recording", got, reader.Truncated())
	}
}

func TestConfigIsKept(t *testing.T) {
	want := takt.Config{
		TickRate: takt.Ratio(60000, 1001), FrameRate: takt.Hz(144), Policy: takt.Queue, Pacing: takt.PaceVblank, Wait: takt.WaitEco,
		MaxBacklog: takt.NoBacklogLimit, MaxCatchUp: 1.1, KeepJitter: true, SavedTick: takt.Tick{Index: 7, Time: time.Hour},
		Vblank:    takt.VblankConfig{Divisor: 2, Offset: -time.Millisecond, AutoDivisor: true, VariableRefresh: takt.Hz(165)},
		Unfocused: takt.UnfocusedConfig{FrameRate: takt.Hz(5), Pause: true},
	}
	want.Quirks = takt.Quirks{Destiny: true, DestinyPump: true, XNA: true}
	header, err := encodeHeader(want, takt.Rate{}, nil, false)
	simtest.Must(t, err)
	if _, reader := indexes(t, header); !reflect.DeepEqual(reader.Config(), want) {
		t.Errorf("got %+v, want %+v", reader.Config(), want)
	}
}

func TestBadConfig(t *testing.T) {
	for want, cfg := range map[string]Config{
		"capture: Buffer is -1; want from 1 to 1048576": {Buffer: -1},
		"capture: Loop: takt: TickRate is 0Hz":          {Loop: takt.Config{TickRate: takt.Hz(0)}},
	} {
		if _, err := NewRecorder(io.Discard, cfg); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	if _, err := NewRecorder(nil, Config{}); err == nil {
		t.Error("a nil writer was accepted")
	}
}

// following moves a frame on to the next, at far less cost than a stepper's.
func following(f *takt.Frame) takt.Frame {
	f.Index, f.LastTick = f.Index+1, f.LastTick+int64(f.TickCount)
	f.Stamp, f.UITime, f.GameTime = f.Stamp+f.Delta, f.UITime+f.Delta, f.GameTime+f.GameDelta
	return *f
}

func TestObserveDoesNotAllocate(t *testing.T) {
	r, _, err := newRecorder(Config{Buffer: 500}) // with no goroutine, so the ring fills as well
	simtest.Must(t, err)
	frame, timing := newFeeder(t).next()
	if allocs := testing.AllocsPerRun(1000, func() { r.Observe(following(&frame), timing) }); allocs != 0 {
		t.Errorf("%v allocations a frame", allocs)
	}
}

// BenchmarkObserve is the cost to the loop. It empties the ring itself: a real
// writer could not keep up, and losing a frame is cheaper than keeping it.
func BenchmarkObserve(b *testing.B) {
	r, _, err := newRecorder(Config{})
	simtest.Must(b, err)
	var observer takt.Observer = r
	frame, timing := newFeeder(b).next()
	b.ReportAllocs()
	for b.Loop() {
		observer.Observe(following(&frame), timing)
		r.queue.pop()
	}
}

// BenchmarkLossless is the whole cost of a frame, with the other goroutine's encoding.
func BenchmarkLossless(b *testing.B) {
	r, err := NewRecorder(io.Discard, Config{Lossless: true})
	simtest.Must(b, err)
	frames := newFeeder(b)
	frames.feed(r, 1000)
	frame, timing := frames.next()
	b.ReportAllocs()
	for b.Loop() {
		r.Observe(following(&frame), timing)
	}
	simtest.Must(b, r.Close())
}

func TestCreateOwnsItsFileAndSparesItFromABadConfig(t *testing.T) {
	path := filepath.Join(t.TempDir(), "run.takt")
	recorder, err := Create(path, Config{})
	simtest.Must(t, err)
	simtest.Must(t, recorder.Close())
	if err := recorder.file.Close(); !errors.Is(err, os.ErrClosed) {
		t.Errorf("closing the file again gave %v", err)
	}
	if _, err := Create(path, Config{Buffer: -1}); err == nil {
		t.Error("a bad config was accepted")
	}
	if data, err := os.ReadFile(path); err != nil || !strings.HasSuffix(string(data), "# end\n") {
		t.Errorf("the file holds %q, %v", data, err)
	}
	if _, err := Create(filepath.Join(path, "inside"), Config{}); err == nil || !strings.Contains(err.Error(), path) {
		t.Errorf("got %v; want an error that names the path", err)
	}
}
