// Package xwayland holds the error that vblank/x11 returns under Xwayland, so that the takt
// command can recognise it and give its own advice.
package xwayland

import "errors"

// ErrRootWindow says why the root window cannot be followed.
var ErrRootWindow = errors.New("the X server is Xwayland, whose root window reports a 60 Hz timer and not the monitor's refreshes")
