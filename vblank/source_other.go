//go:build !windows && !(unix && !darwin && !android)

package vblank

import (
	"context"
	"errors"
)

func openSource(context.Context) (source, error) { return nil, errors.ErrUnsupported }
