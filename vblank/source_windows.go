package vblank

import (
	"context"

	"github.com/takt/takt/vblank/dwm"
)

func openSource(context.Context) (source, error) { return dwm.Open() }
