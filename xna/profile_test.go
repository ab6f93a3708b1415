//go:build takt_profile

package xna_test

import (
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/internal/testkit/simtest"
	"github.com/takt/takt/xna"
)

func TestTagChangesOnlyTheXNAPresets(t *testing.T) {
	for name, c := range map[string]struct {
		cfg    takt.Config
		frames int
	}{"xna1": {xna.V1(), 1001}, "xna2": {xna.V2(), 1001}, "server": {takt.Config{Pacing: takt.PaceServer}, 60}, "default": {takt.Config{}, 60}} {
		rig := simtest.New(t, c.cfg, clock.SimConfig{})
		rig.Update = time.Millisecond
		simtest.Equal(t, name, len(rig.Play(time.Second)), c.frames)
		simtest.Equal(t, name+" wants vsync", rig.WantsVsync(), name == "default")
	}
}
