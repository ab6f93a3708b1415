//go:build !takt_profile

package main

import (
	"strings"
	"testing"

	"github.com/takt/takt/clock"
	"github.com/takt/takt/xna"
)

func TestPlay(t *testing.T) {
	cfg, sim := xna.V2(), clock.NewSim(clock.SimConfig{})
	cfg.Clock = sim
	var out strings.Builder
	const want = "vsync: true\n1.0 s: level loaded\n1.3 s: running slowly, so effects are off\n180 updates, "
	if err := play(cfg, sim.Advance, &out); err != nil || !strings.HasPrefix(out.String(), want) {
		t.Errorf("got %v and\n%s\nwant\n%s", err, &out, want)
	}
}
