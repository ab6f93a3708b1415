//go:build unix && !darwin && !android

package vblank

import (
	"context"

	"github.com/takt/takt/vblank/x11"
)

func openSource(ctx context.Context) (source, error) { return x11.Open(ctx, x11.Config{}) }
