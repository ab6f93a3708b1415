// Package x11 follows a display's refreshes through the X server's Present extension. It
// speaks the protocol itself, on a connection of its own, and needs neither cgo nor Xlib.
//
// Give the [Source] to a loop as its display. If the server stalls or dies, the source goes
// stale and the loop carries on by its timer; [Source.Err] says what happened.
//
// Most games should use vblank.Open in place of this package. It checks the source against the game's
// own swaps, and a Source alone can be misled in two ways:
//   - Under Xwayland, a window that is idle or drawn in software gets its events from a timer at about 60 Hz.
//   - With NVIDIA's own driver, the developers of picom and mpv report noisy intervals that miss the monitor's rate.
//
// A Source knows nothing of the swaps, so a loop sees the swap queue only if the game calls [takt.Loop.Presented].
// The loop must be on the system clock or the TSC. Only MIT-MAGIC-COOKIE-1 cookies are supported.
package x11

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/internal/sys/xwire"
	"github.com/takt/takt/vblank/internal/estimate"
)

const defaultTimeout = 3 * time.Second // servers answer once a second for a screen that is off

// Config says which display to follow. The zero value is the user's own.
type Config struct {
	// Display names the server, as in ":0", "host:10.0" or the path of a socket.
	// The default is $DISPLAY.
	Display string

	// Authority is the path of the cookie file. The default is $XAUTHORITY, or else
	// .Xauthority in the home directory.
	Authority string

	// Window is the window whose monitor to follow, wherever it moves. The default is the
	// root window, for which the server picks a monitor. Under Xwayland the root window
	// follows no monitor, so Open refuses it.
	Window uint32

	// Timeout bounds Open, and is how long the server may then be silent before Err says so.
	// The default is 3 s.
	Timeout time.Duration
}

// Source is a [takt.Display] fed by an X server. It is safe for concurrent use.
type Source struct {
	estimator estimate.Estimator
	config    Config
	watcher   *watcher
	done      chan struct{}

	mu     sync.Mutex
	err    error
	closed bool
}

// Open connects to the server and follows it until [Source.Close]. The context bounds only
// the connecting. The source locks about eight refreshes later.
func Open(ctx context.Context, config Config) (*Source, error) {
	if config.Timeout < 0 {
		return nil, fmt.Errorf("x11: Timeout is %v, want 0 or more", config.Timeout)
	}
	config.Timeout = cmp.Or(config.Timeout, defaultTimeout)
	config.Display = cmp.Or(config.Display, os.Getenv("DISPLAY"))

	ctx, cancel := context.WithTimeoutCause(ctx, config.Timeout, config.silence())
	defer cancel()
	w, err := connect(ctx, config)
	if err != nil {
		return nil, config.explain(err)
	}
	s := &Source{config: config, watcher: w, done: make(chan struct{})}
	go s.follow()
	return s, nil
}

// Refresh implements [takt.Display], on the system clock.
func (s *Source) Refresh(now time.Duration) (takt.Refresh, bool) { return s.estimator.Refresh(now) }

// Err says why refreshes have stopped coming. It is nil while they come, and Close does not
// change it. An error that wraps [os.ErrDeadlineExceeded] is a silence, and clears if the
// server answers again; any other is final.
func (s *Source) Err() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.err
}

// Close disconnects and waits for the source's goroutine. It may be called more than once.
func (s *Source) Close() (err error) {
	s.mu.Lock()
	if !s.closed {
		s.closed = true
		err = s.watcher.Socket.Close()
	}
	s.mu.Unlock()
	<-s.done
	return err
}

func (s *Source) follow() {
	defer close(s.done)
	system := clock.NewSystem() // only read, so it holds nothing to close
	var previous time.Duration
	for {
		r, err := s.await()
		s.setErr(err)
		if errors.Is(err, os.ErrDeadlineExceeded) {
			continue // a grab, another console or a debugger can hold things up for any time
		}
		if err != nil {
			return
		}
		// A server on another machine stamps by another clock. Arrival is the next best thing.
		arrived := system.Now()
		if (arrived - r.At).Abs() > time.Second {
			r.At = arrived
		}
		s.estimator.Add(r.Count, r.At)

		// A server that answers without waiting must not cost a whole core.
		if (r.At - previous).Abs() < 250*time.Microsecond {
			time.Sleep(time.Millisecond)
		}
		previous = r.At
	}
}

func (s *Source) await() (xwire.Completion, error) {
	if err := s.watcher.Socket.SetDeadline(time.Now().Add(s.config.Timeout)); err != nil {
		return xwire.Completion{}, err
	}
	r, err := s.watcher.await()
	if errors.Is(err, os.ErrDeadlineExceeded) {
		err = s.config.silence()
	}
	return r, err
}

func (s *Source) setErr(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.closed {
		s.err = s.config.explain(err)
	}
}

func (c Config) silence() error {
	return fmt.Errorf("no answer in %v: %w", c.Timeout, os.ErrDeadlineExceeded)
}

func (c Config) explain(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		err = fmt.Errorf("the server closed the connection: %w", err)
	}
	return fmt.Errorf("x11: display %q: %w", c.Display, err)
}
