//go:build !windows

package dwm

import (
	"errors"
	"fmt"
	"runtime"
)

func newQuery() func() (timing, error) {
	return func() (timing, error) {
		return timing{}, fmt.Errorf("needs Windows, not %s: %w", runtime.GOOS, errors.ErrUnsupported)
	}
}
