// Package job runs work beside a game loop, one run at a time.
//
// Make a [Job] once, and call [Job.Start] in every frame. Start begins a run only if
// the last run has ended and [Config.MinGap] has passed since that run began, so slow
// work never piles up. The gap is measured on the time that you pass in, usually
// the frame's Stamp, so it works on a simulated clock too.
//
// [Job.Run] is for work that the frame must wait for. Until the work is done, Run keeps
// calling a function on the caller's goroutine, such as a network poll. That function is the pump.
//
// A run's error, or its panic as a [*PanicError], is returned exactly once: by
// the first call of Start, Run, Wait or Close after the run has ended.
package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"
)

// Config describes a [Job]. The zero value starts a run whenever none is going.
type Config struct {
	// MinGap is the least time from one run begun by [Job.Start] to the next.
	MinGap time.Duration
	// PumpInterval is the longest that [Job.Run] rests between calls of its pump.
	// The default is 1 ms. The end of the run cuts the rest short.
	PumpInterval time.Duration
}

// ErrClosed is returned by Start and Run after Close.
var ErrClosed = errors.New("job: the job is closed")

// Job is a function that runs in the background, never overlapping itself. Each
// run is handed a T, such as the frame or a snapshot of the world. Starting a run
// allocates nothing, and between runs a Job has no goroutine.
//
// Its methods belong to one goroutine. What a run wrote is safe to read once Wait,
// Run or Close has returned, or Running has reported false.
type Job[T any] struct {
	cfg  Config
	work func(context.Context, T) error
	body func() // j.perform, bound once so that a go statement need not allocate

	ctx    context.Context
	cancel context.CancelFunc
	arg    T
	ended  chan error // holds the result of a run until it is collected
	rest   *time.Timer

	lastStart time.Duration
	started   bool // lastStart is set
	pending   bool // a run's result is yet to be collected
	closed    bool
}

// New returns a Job that runs work. The context given to work is cancelled when
// the run is no longer wanted: by Close, or by a pump that fails.
func New[T any](work func(context.Context, T) error, cfg Config) (*Job[T], error) {
	switch {
	case work == nil:
		return nil, errors.New("job: the work is nil; want a function")
	case cfg.MinGap < 0:
		return nil, fmt.Errorf("job: MinGap is %v; want 0 or more", cfg.MinGap)
	case cfg.PumpInterval < 0:
		return nil, fmt.Errorf("job: PumpInterval is %v; want a positive duration, or 0 for the default", cfg.PumpInterval)
	}
	cfg.PumpInterval = cmp.Or(cfg.PumpInterval, time.Millisecond)
	j := &Job[T]{cfg: cfg, work: work, ended: make(chan error, 1), rest: time.NewTimer(cfg.PumpInterval)}
	j.rest.Stop()
	j.body = j.perform
	j.ctx, j.cancel = context.WithCancel(context.Background())
	return j, nil
}

// Start begins a run if the last has ended and began at least MinGap before now.
// It never waits. If the last run failed, Start returns that error and begins
// nothing; a later call may begin again.
func (j *Job[T]) Start(now time.Duration, arg T) (started bool, err error) {
	if j.closed {
		return false, ErrClosed
	}
	// After a clock steps back, wait one gap, not until it has regained its place.
	j.lastStart = min(j.lastStart, now)
	if j.Running() {
		return false, nil
	}
	if err := j.Wait(); err != nil || j.started && now-j.lastStart < j.cfg.MinGap {
		return false, err
	}
	j.lastStart, j.started = now, true
	j.begin(arg)
	return true, nil
}

// Run begins a run whatever the gap, and calls pump on the caller's goroutine, at
// least once, until the run has ended. A run that Start left going is pumped to
// its end first, and if it fails no other begins.
//
// If pump fails or panics, the run's context is cancelled and the run is waited
// for, so it never outlives the call. Run returns the errors of both.
func (j *Job[T]) Run(arg T, pump func() error) error {
	if pump == nil {
		return errors.New("job: the pump is nil; want a function")
	}
	if j.pending {
		if err := j.pumpToEnd(pump); err != nil {
			return err
		}
	}
	if j.closed {
		return ErrClosed
	}
	j.begin(arg)
	return j.pumpToEnd(pump)
}

func (j *Job[T]) pumpToEnd(pump func() error) error {
	defer func() {
		j.rest.Stop()
		if j.pending { // the pump is panicking; the run's result keeps for the next call
			j.ended <- j.abandon()
			j.pending = true
		}
	}()
	for {
		if err := pump(); err != nil {
			return errors.Join(err, j.abandon())
		}
		if !j.pending { // the pump itself called Wait or Close
			return nil
		}
		j.rest.Reset(j.cfg.PumpInterval)
		select {
		case err := <-j.ended:
			j.pending = false
			return err
		case <-j.rest.C:
		}
	}
}

// Running reports whether a run is going.
func (j *Job[T]) Running() bool {
	select {
	case err := <-j.ended: // unlike len, a receive orders the run's writes before our reads
		j.ended <- err
		return false
	default:
		return j.pending
	}
}

// Wait waits for the latest run to end, and returns its error unless that has been
// returned already.
func (j *Job[T]) Wait() error {
	if !j.pending {
		return nil
	}
	j.pending = false
	return <-j.ended
}

// Close cancels any run, waits for it, and returns its error, unless that is only
// the cancellation. To let a run finish, call Wait first.
func (j *Job[T]) Close() error {
	j.closed = true
	return j.abandon()
}

func (j *Job[T]) begin(arg T) {
	j.arg, j.pending = arg, true
	go j.body()
}

// abandon cancels the run and waits for it.
func (j *Job[T]) abandon() error {
	running := j.Running()
	j.cancel()
	err := j.Wait()
	j.ctx, j.cancel = context.WithCancel(context.Background())
	if running && onlyCancelled(err) {
		return nil
	}
	return err
}

func (j *Job[T]) perform() {
	err := errGoexit
	defer func() {
		if value := recover(); value != nil {
			err = newPanicError(value)
		}
		var zero T
		j.arg = zero // so as not to keep a snapshot alive between runs
		j.ended <- err
	}()
	err = j.work(j.ctx, j.arg)
}
