package capture

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/sys/timekind"
)

// Config describes a [Recorder] or a [Ring]. The zero value records a loop made from the
// zero [takt.Config].
type Config struct {
	// Loop is the config of the loop or stepper to be recorded, for reports and for [Reader.Config].
	Loop takt.Config
	// Target is the frame rate that reports and the live page hold the game to. The recording keeps it.
	// The default is the loop's own rate, or under [takt.PaceHost] the best that the host has kept.
	Target takt.Rate
	// Header is whatever the game needs to start a replay, such as a seed or a saved
	// world, up to 32 MiB. [Reader.Header] gives it back.
	Header []byte
	// Save returns the game's state, in the form of Header. If Header is empty, the constructor calls Save
	// for one. A [Ring] also calls it for its checkpoints: on the loop's goroutine, after a frame has
	// ended, six times in the ring's length. That goes on while the game is paused.
	// An error or an empty state fails the constructor, or is reported when the ring is saved.
	Save func() ([]byte, error)
	// Stacks records where a frame was while it overran, as stats.Config.Stacks does.
	// If any observer of a loop asks for stacks, all get them.
	Stacks bool
	// Buffer is how many frames can wait to be written, up to 1,048,576. The
	// default, 4,096, rides out a disk that stalls for a minute at 60 Hz.
	Buffer int
	// Lossless makes the loop wait when the buffer is full, rather than lose the frame.
	// A loop on simulated time always waits, since that costs it none of its time.
	Lossless bool
}

// ErrIncomplete is wrapped by the error for a recording that was written, but that a replay cannot
// play from start to end, or whose ring's [Config.Save] is failing. A report can still read the file.
var ErrIncomplete = errors.New("capture: the recording was written, but cannot be replayed whole")

// savedGame calls a [Config.Save], and checks that a replay could start from the result.
func savedGame(save func() ([]byte, error)) ([]byte, error) {
	state, err := save()
	if err != nil {
		return nil, fmt.Errorf("the game's Save failed: %w", err)
	}
	if len(state) == 0 || len(state) > maxHeaderBytes {
		return nil, fmt.Errorf("the game's Save gave %d bytes; want from 1 to %d", len(state), maxHeaderBytes)
	}
	return state, nil
}

// prepare checks the config, and fills in Header from Save.
func (c *Config) prepare() (err error) {
	if len(c.Header) == 0 && c.Save != nil {
		if c.Header, err = savedGame(c.Save); err != nil {
			return fmt.Errorf("capture: %w", err)
		}
	}
	if len(c.Header) > maxHeaderBytes {
		return fmt.Errorf("capture: Header has %d bytes; want at most %d", len(c.Header), maxHeaderBytes)
	}
	if err := checkTarget(c.Target); err != nil {
		return fmt.Errorf("capture: %w", err)
	}
	loop := c.Loop
	loop.Observers = nil
	if _, err := takt.NewStepper(loop); err != nil {
		return fmt.Errorf("capture: Loop: %w", err)
	}
	return nil
}

const (
	defaultBuffer = 4096
	maxBuffer     = 1 << 20
	// flushEvery bounds what a crash can lose.
	flushEvery = 100 * time.Millisecond
	// longestWait is how long a panic or a sprint is held up for a disk that has stalled.
	longestWait = 2 * time.Second
)

// Recorder writes the frames that it observes. Observe, Input and Checksum belong to
// the loop's goroutine; the other methods are safe from any.
//
// To start in the middle of a game, put the game's state in [Config.Header] after a
// frame's ticks, and call [takt.Loop.AddObserver] in the same frame.
//
// Once its loop has ended, a Recorder may be given to another. If that goes on from the last tick, as a
// resumed match does, so does the recording. If not, a replay stops there, and [Recorder.Close] says why.
type Recorder struct {
	scribe
	queue      queue
	codec      codec // the writer's
	record     record
	text       []byte        // an empty buffer for the record's notes
	unfinished atomic.Bool   // there is input for a frame that has not been observed
	flushed    atomic.Uint64 // the rows that have left the queue and been written
	lossless   bool
	file       *os.File // nil unless Create opened it

	lost     atomic.Int64          // in all
	unmarked atomic.Int64          // since the last frame that found room
	flaw     atomic.Pointer[error] // the first lost input, or break between frames
	failure  atomic.Pointer[error]

	filling, drained chan struct{}
	stop, stopped    chan struct{}
	closing          sync.Once
	closedEarly      bool
	closed           atomic.Bool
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
	r.file, err = os.Create(path)
	if err != nil {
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
	if err := cfg.prepare(); err != nil {
		return nil, nil, err
	}
	header, err = encodeHeader(cfg.Loop, cfg.Target, cfg.Header, false)
	if err != nil {
		return nil, nil, fmt.Errorf("capture: Loop: %w", err)
	}
	r = &Recorder{
		codec: newCodec(version, &cfg.Loop), queue: queue{slots: make([]slot, cfg.Buffer)},
		lossless: cfg.Lossless || timekind.Of(cfg.Loop.Clock) == timekind.Simulated,
		filling:  make(chan struct{}, 1), drained: make(chan struct{}, 1),
		stop: make(chan struct{}), stopped: make(chan struct{}),
	}
	r.init(&cfg)
	return r, header, nil
}

// Input records the game's input for a tick of the frame in progress, in any form. Call
// it before the tick runs, so that it is kept if the tick panics. It copies data, and a second
// call for one tick adds to the first. A frame can have about 32 MiB: beyond that it
// returns an error, and a replay will stop at that frame.
//
// On a nil Recorder, Input and Checksum do nothing, so a game may call them whether it records or not.
func (r *Recorder) Input(tick int64, data []byte) error {
	if r == nil || r.closed.Load() {
		return nil
	}
	r.unfinished.Store(true)
	return r.input(tick, data)
}

// Message records something that changes the game between two ticks, such as a join in a function that is
// posted to a fleet's loop. [Reader.Messages] gives it back before the frame's ticks. The limit is that of Input.
func (r *Recorder) Message(data []byte) error {
	if r == nil || r.closed.Load() {
		return nil
	}
	r.unfinished.Store(true)
	return r.message(data)
}

// Checksum records a digest of the game's state after a tick of the frame in
// progress, for [Reader.Verify]. It need not be called for every tick.
func (r *Recorder) Checksum(tick int64, sum uint64) {
	if r != nil && !r.closed.Load() {
		r.checksum(tick, sum)
	}
}

// Observe records a frame. It allocates only for longer notes than it has seen, or over 1 MiB of them.
// A stalled disk must not stall the game, so a frame that finds the buffer full is lost, and [Recorder.Close] says so.
// Observe waits for the disk only under [Config.Lossless], on simulated time, and for up to 2 s in a sprint or a panic.
// After Close it does nothing.
func (r *Recorder) Observe(frame takt.Frame, timing takt.Timing) {
	if frame.Index == 0 || r.closed.Load() { // frame 0 only sets a Stepper's origin
		return
	}
	notes := r.describe(&frame, &timing, r.jointOf(&frame), &r.record).appendText(r.text)
	r.text = emptied(notes)
	if flaw := cmp.Or(r.record.broken, r.record.loss); flaw != nil {
		r.record.inputLost = true // so that a replay stops here
		r.flaw.CompareAndSwap(nil, new(flaw))
	}
	var patience <-chan time.Time
	if r.record.panicked {
		patience = time.After(longestWait)
	}
	if !r.queue.hasRoom(len(notes)) && !r.awaitRoom(len(notes), patience) {
		r.lost.Add(1)
		r.unmarked.Add(1)
		r.unfinished.Store(false)
		return
	}
	lostBefore := r.unmarked.Load()
	if lostBefore > 0 {
		lostBefore = r.unmarked.Swap(0)
	}
	// Waking a goroutine costs far more than the rest, so it is left to its timer
	// unless the queue is filling.
	if r.queue.push(&r.record, notes, lostBefore) {
		signal(r.filling)
	}
	if r.unfinished.Load() {
		r.unfinished.Store(false)
	}
	for more := r.record.panicked; more && r.flushed.Load() < r.queue.written.Load(); {
		more = r.awaitWriter(patience)
	}
}

// awaitRoom waits for room in the queue if the frame has no deadline to miss, and reports whether there is room.
func (r *Recorder) awaitRoom(notes int, patience <-chan time.Time) bool {
	bubbled := r.source.Load() != nil && timekind.InBubble()
	switch {
	case r.lossless || r.simulated() || bubbled || r.record.panicked:
	case r.record.frame.Forced && r.unmarked.Load() == 0: // a sprint outruns any disk, but waits only once for one that has stalled
		patience = time.After(longestWait)
	default:
		return false
	}
	for !r.queue.hasRoom(notes) {
		if !r.awaitWriter(patience) {
			return false
		}
	}
	return true
}

// awaitWriter waits for the writer to make progress. It reports false if the writer has ended, or patience has run out.
func (r *Recorder) awaitWriter(patience <-chan time.Time) bool {
	signal(r.filling)
	select {
	case <-r.drained:
		return true
	case <-r.stopped:
	case <-patience:
	}
	return false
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

var errClosedEarly = errors.New("some input is lost, as the recorder never saw its frame end; want the recorder among the loop's observers, and closed after the loop by the goroutine that runs the frames")

// Close writes what is left and marks the recording as ended. Call it once the loop has ended. It returns
// [Recorder.Err], or else an error that wraps [ErrIncomplete] and says which frames or input were lost, or where the ticks jumped.
// Closing again gives the same result. Closing a nil Recorder does nothing.
func (r *Recorder) Close() error {
	if r == nil {
		return nil
	}
	r.closing.Do(func() {
		r.closed.Store(true)
		r.closedEarly = r.unfinished.Load()
		if r.closedEarly {
			r.lost.Add(1)
			r.unmarked.Add(1)
		}
		close(r.stop)
	})
	<-r.stopped
	if err := r.Err(); err != nil {
		return err
	}
	var causes []error
	dropped := r.Lost()
	if r.closedEarly {
		dropped, causes = dropped-1, append(causes, errClosedEarly)
	}
	if dropped > 0 {
		causes = append(causes, fmt.Errorf("%d frames were lost, as they came faster than they could be written; want a larger Buffer, or Lossless", dropped))
	}
	if flaw := r.flaw.Load(); flaw != nil {
		causes = append(causes, *flaw)
	}
	return incomplete(errors.Join(causes...))
}

// incomplete returns nil if there is no cause.
func incomplete(cause error) error {
	if cause == nil {
		return nil
	}
	return fmt.Errorf("%w: %w", ErrIncomplete, cause)
}
