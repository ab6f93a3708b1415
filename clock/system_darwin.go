package clock

import (
	"errors"
	"time"

	"golang.org/x/sys/unix"
)

// monotonic reads CLOCK_UPTIME_RAW, which is mach_absolute_time in nanoseconds.
type monotonic struct{}

func newMonotonic() monotonic { return monotonic{} }

func (monotonic) now() time.Duration {
	var ts unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_UPTIME_RAW, &ts) // cannot fail for this clock
	return time.Duration(ts.Nano())
}

// nativeTimer waits in a kqueue of its own, for a timer or for a user event. Ordinary
// timers are coalesced to save power; NOTE_CRITICAL asks for as little of that as possible.
type nativeTimer struct {
	clock *System
	queue int
}

func openNativeTimer(c *System) *nativeTimer {
	queue, err := unix.Kqueue()
	if err != nil {
		return nil
	}
	unix.CloseOnExec(queue)
	t := &nativeTimer{clock: c, queue: queue}
	if t.change(unix.Kevent_t{Filter: unix.EVFILT_USER, Flags: unix.EV_ADD | unix.EV_CLEAR}) != nil {
		_ = t.close()
		return nil
	}
	return t
}

// sleep goes only part of a long way, and System.Sleep calls it again. A timer's lateness
// grows with its length, so the one that ends at the deadline should be short.
func (t *nativeTimer) sleep(deadline time.Duration) error {
	const lastStage, longestStage = 2 * time.Millisecond, time.Hour

	stage := max(deadline-t.clock.Now(), 1)
	if stage > lastStage {
		stage = min(stage-stage/4, longestStage)
	}
	// This replaces any timer that an interrupted sleep left behind.
	timer := []unix.Kevent_t{{
		Filter: unix.EVFILT_TIMER,
		Flags:  unix.EV_ADD | unix.EV_ONESHOT,
		Fflags: unix.NOTE_NSECONDS | unix.NOTE_CRITICAL,
		Data:   int64(stage),
	}}
	var fired [1]unix.Kevent_t
	n, err := unix.Kevent(t.queue, timer, fired[:], nil)
	if errors.Is(err, unix.EINTR) {
		return nil
	}
	if n > 0 && fired[0].Flags&unix.EV_ERROR != 0 {
		return unix.Errno(fired[0].Data)
	}
	return err
}

func (t *nativeTimer) interrupt() {
	_ = t.change(unix.Kevent_t{Filter: unix.EVFILT_USER, Fflags: unix.NOTE_TRIGGER})
}

func (t *nativeTimer) change(event unix.Kevent_t) error {
	for {
		if _, err := unix.Kevent(t.queue, []unix.Kevent_t{event}, nil, nil); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}

func (t *nativeTimer) close() error { return unix.Close(t.queue) }
