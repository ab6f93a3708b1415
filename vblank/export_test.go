package vblank

import "github.com/takt/takt"

// OpenWith is Open on a system that has this source, or none if it is nil.
func OpenWith(source takt.Display) *Display { return &Display{source: source} }
