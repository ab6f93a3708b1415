package main

import (
	"strings"
	"testing"

	"github.com/takt/takt/clock"
	"github.com/takt/takt/destiny"
)

func TestPlay(t *testing.T) {
	cfg := destiny.Capped()
	cfg.Clock = clock.NewSim(clock.SimConfig{})
	var out strings.Builder
	const want = `tick 1: grenade thrown
tick 31: grenade recharged
tick 41: grenade thrown
tick 71: grenade recharged
tick 81: grenade thrown
tick 90: round over
real 3001 ms, UI 2970 ms
`
	if err := play(cfg, &out); err != nil || !strings.HasPrefix(out.String(), want) {
		t.Errorf("got %v and\n%s\nwant\n%s", err, &out, want)
	}
}
