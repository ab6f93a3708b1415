//go:build linux && !android

package taktebiten_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hajimehoshi/ebiten/v2"

	taktebiten "github.com/takt/takt/contrib/ebiten"
	"github.com/takt/takt/internal/testkit/simtest"
)

const intoWindow = "mousemove 200 150"

func TestInTheRealEngineEachEventReachesOneTick(t *testing.T) {
	t.Parallel()
	moves := []string{intoWindow, "click --repeat 40 --delay 7 4", "type --delay 9 tickspersecond"}
	moves = append(moves, slices.Repeat([]string{"keydown Up mousedown 1", "keyup Up mouseup 1"}, 3)...)
	seen, _ := hear(t, brief{TPS: 20, Moves: moves}) // so that most frames have no tick
	seen.Ticks, seen.Sum, seen.Widest = 0, 0, 0
	simtest.Equal(t, "what it saw", seen, testimony{Text: "tickspersecond", Presses: 3, Releases: 3, Wheel: 40, Clicks: 3})
}

func TestInTheRealEngineTapsAreSeenOnceEachWhileDrawIsSlow(t *testing.T) {
	t.Parallel()
	moves := append([]string{intoWindow}, slices.Repeat([]string{"key Up"}, 30)...)
	seen, _ := hear(t, brief{TPS: 60, DrawTakes: 100 * time.Millisecond, Moves: moves})
	simtest.Equal(t, "presses and releases", [2]int{seen.Presses, seen.Releases}, [2]int{30, 30})
}

func TestTaktsKeysCanBeMoved(t *testing.T) {
	t.Parallel()
	for move, pauses := range map[string]bool{"key F6": false, "key F7": false, "key p": true} {
		seen, _ := hear(t, brief{TPS: 60, MovesKeys: true, Moves: []string{intoWindow, move}})
		simtest.Equal(t, move+" pauses", seen.PausedUpdates > 0, pauses)
	}
}

func TestBadOptionsAreRefusedByName(t *testing.T) {
	for want, options := range map[string]taktebiten.Options{
		"F4, which takt does not use":  {Keys: map[ebiten.Key]ebiten.Key{ebiten.KeyF4: ebiten.KeyA}},
		"F6 two uses":                  {Keys: map[ebiten.Key]ebiten.Key{ebiten.KeyF3: ebiten.KeyF6}},
		"want one key of the keyboard": {Keys: map[ebiten.Key]ebiten.Key{ebiten.KeyF3: ebiten.KeyShift}},
		"Wrap cannot replay":           {Replay: "game.takt"},
	} {
		if _, err := taktebiten.Wrap(new(witness), &options); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// The engine keeps the window's monitor for as many ticks as its TPS. Between frames
// the driver has that at 0 or -1, so the engine looks the monitor up, twice in each frame.
func BenchmarkMonitorLookUp(b *testing.B) {
	for b.Loop() {
		seen, _ := hear(b, brief{TPS: 60, TimesLookUp: true})
		b.ReportMetric(float64(2*seen.LookUp.Microseconds()), "µs/frame")
	}
}

// timeLookUp returns how much longer the engine takes to name the monitor when it has not kept it.
func timeLookUp() time.Duration {
	defer ebiten.SetTPS(ebiten.TPS())
	median := func(tps int) time.Duration {
		ebiten.SetTPS(tps)
		times := make([]time.Duration, 2000)
		for i := range times {
			began := time.Now()
			ebiten.Monitor()
			times[i] = time.Since(began)
		}
		slices.Sort(times)
		return times[len(times)/2]
	}
	return median(ebiten.SyncWithFPS) - median(ebiten.DefaultTPS)
}
