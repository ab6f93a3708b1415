//go:build !linux && !windows && !darwin

package clock

import (
	"errors"
	"time"
)

// monotonic reads Go's own monotonic clock.
type monotonic struct{}

// processStart gives every clock the same origin.
var processStart = time.Now()

func newMonotonic() monotonic { return monotonic{} }

func (monotonic) now() time.Duration { return time.Since(processStart) }

// nativeTimer is never made on this platform.
type nativeTimer struct{}

func openNativeTimer(*System) *nativeTimer { return nil }

func (*nativeTimer) sleep(time.Duration) error { return errors.ErrUnsupported }
func (*nativeTimer) interrupt()                {}
func (*nativeTimer) close() error              { return nil }
