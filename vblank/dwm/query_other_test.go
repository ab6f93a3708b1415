//go:build !windows

package dwm

import (
	"errors"
	"testing"
)

func TestOtherSystemsAreUnsupported(t *testing.T) {
	if _, err := Open(); !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("err = %v", err)
	}
}
