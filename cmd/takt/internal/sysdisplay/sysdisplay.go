// Package sysdisplay opens whichever source of refreshes the system has.
package sysdisplay

import (
	"context"
	"errors"
	"fmt"
	"runtime"

	"github.com/takt/takt"
	"github.com/takt/takt/vblank/dwm"
	"github.com/takt/takt/vblank/x11"
)

// Source is a display that must be closed. Err says why its refreshes stopped, if they did.
type Source interface {
	takt.Display
	Err() error
	Close() error
}

// Open returns X11 Present on Linux and the Desktop Window Manager on Windows. Elsewhere its
// error wraps [errors.ErrUnsupported]. The context bounds only the opening.
func Open(ctx context.Context) (Source, error) { return open(ctx, runtime.GOOS) }

func open(ctx context.Context, system string) (source Source, err error) {
	switch system {
	case "linux":
		source, err = x11.Open(ctx, x11.Config{})
		if errors.Is(err, x11.ErrRootWindow) { // x11 advises passing a window, and the command has none
			err = fmt.Errorf("--vblank: %w; leave out --vblank and set --frame-rate to the monitor's rate, or log in to an X11 session", x11.ErrRootWindow)
		}
	case "windows":
		source, err = dwm.Open()
	default:
		err = fmt.Errorf("sysdisplay: vblank needs X11 on Linux, or Windows, and this is %s: %w", system, errors.ErrUnsupported)
	}
	if err != nil {
		return nil, err // not a nil pointer inside an interface
	}
	return source, nil
}
