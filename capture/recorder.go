package capture

import (
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/takt/takt"
)

// Config describes a [Recorder]. The zero value records a loop made from the
// zero [takt.Config].
type Config struct {
	// Loop is the config of the loop or stepper to be recorded. Replay needs it.
	Loop takt.Config
	// Buffer is how many frames can wait to be written, up to 1,048,576. The
	// default, 4,096, rides out a disk that stalls for a minute at 60 Hz.
	Buffer int
	// Lossless makes the loop wait when the buffer is full, rather than lose the
	// frame. It is for a simulated clock, on which frames come faster than any disk.
	Lossless bool
}

const (
	defaultBuffer = 4096
	maxBuffer     = 1 << 20
	// flushEvery bounds what a crash can lose.
	flushEvery = 100 * time.Millisecond
)

// Recorder writes the frames that it observes. Observe belongs to one goroutine,
// the loop's; the other methods are safe from any.
type Recorder struct {
	// The ring has one producer and one consumer. It holds the frames from read up
	// to written, and each side moves only its own count.
	ring          []slot
	written, read atomic.Uint64
	lossless      bool
	file          *os.File // nil unless Create opened it

	lost     atomic.Int64 // in all
	unmarked atomic.Int64 // since the last frame that found room
	failure  atomic.Pointer[error]

	filling, drained chan struct{}
	stop, stopped    chan struct{}
	closing          sync.Once
	closed           atomic.Bool
}

type slot struct {
	row        Row
	lostBefore int64
}

// NewRecorder starts a recording on w, which it does not close. All writing is
// done by another goroutine, so errors from w come from [Recorder.Err] and
// [Recorder.Close], not from here. Give it a file, not a buffered writer: it
// batches its writes already, and what stays in a buffer is lost in a crash.
func NewRecorder(w io.Writer, cfg Config) (*Recorder, error) {
	if w == nil {
		return nil, errors.New("capture: the writer is nil; want a file or another io.Writer")
	}
	r, header, err := newRecorder(cfg)
	if err != nil {
		return nil, err
	}
	go r.run(w, header)
	return r, nil
}

// Create starts a recording in a new file at path, in place of any that is there.
// [Recorder.Close] closes the file too.
func Create(path string, cfg Config) (*Recorder, error) {
	r, header, err := newRecorder(cfg) // first, so that a bad config costs no file
	if err != nil {
		return nil, err
	}
	if r.file, err = os.Create(path); err != nil {
		return nil, err // it names the path
	}
	go r.run(r.file, header)
	return r, nil
}

func newRecorder(cfg Config) (r *Recorder, header []byte, err error) {
	if cfg.Buffer < 0 || cfg.Buffer > maxBuffer {
		return nil, nil, fmt.Errorf("capture: Buffer is %d; want from 1 to %d, or 0 for the default", cfg.Buffer, maxBuffer)
	}
	if cfg.Buffer == 0 {
		cfg.Buffer = defaultBuffer
	}
	if _, err = takt.NewStepper(cfg.Loop); err == nil {
		header, err = encodeHeader(cfg.Loop)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("capture: Loop: %w", err)
	}
	return &Recorder{
		ring: make([]slot, cfg.Buffer), lossless: cfg.Lossless,
		filling: make(chan struct{}, 1), drained: make(chan struct{}, 1),
		stop: make(chan struct{}), stopped: make(chan struct{}),
	}, header, nil
}

// Observe records a frame. It does not allocate, and unless [Config.Lossless] is
// set it never waits: a frame that finds the buffer full is lost, and counted.
// After Close it does nothing.
func (r *Recorder) Observe(frame takt.Frame, timing takt.Timing) {
	if frame.Index == 0 || r.closed.Load() { // frame 0 only sets a Stepper's origin
		return
	}
	size, written := uint64(len(r.ring)), r.written.Load()
	for written-r.read.Load() == size {
		if !r.lossless {
			r.lost.Add(1)
			r.unmarked.Add(1)
			return
		}
		signal(r.filling)
		select {
		case <-r.drained:
		case <-r.stopped:
			return
		}
	}
	s := &r.ring[written%size]
	s.row.set(&frame, &timing)
	if s.lostBefore = r.unmarked.Load(); s.lostBefore > 0 {
		s.lostBefore = r.unmarked.Swap(0)
	}
	r.written.Store(written + 1)
	// Waking a goroutine costs far more than the rest, so it is left to its timer
	// unless the ring is filling.
	if written-r.read.Load() == size/2 {
		signal(r.filling)
	}
}

func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// Lost returns how many frames have not reached the writer, because the buffer
// was full or writing had failed.
func (r *Recorder) Lost() int64 { return r.lost.Load() }

// Err returns the write error that ended the recording, if there has been one.
// The loop runs on regardless, and what was written before stays readable.
func (r *Recorder) Err() error {
	if err := r.failure.Load(); err != nil {
		return *err
	}
	return nil
}

// Close writes what is left, marks the recording complete and returns
// [Recorder.Err]. Call it once the loop has ended. Closing again does nothing.
func (r *Recorder) Close() error {
	r.closing.Do(func() {
		r.closed.Store(true)
		close(r.stop)
	})
	<-r.stopped
	return r.Err()
}
