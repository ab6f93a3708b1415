package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/measure"
	"github.com/takt/takt/internal/testkit/xvfb"
)

type observerFunc func(takt.Frame, takt.Timing)

func (f observerFunc) Observe(frame takt.Frame, timing takt.Timing) { f(frame, timing) }

func onXvfb(t *testing.T) (game, xvfb.Server) {
	t.Helper()
	t.Setenv("XAUTHORITY", os.DevNull)
	server := xvfb.Start(t, 60)
	return game{display: server.Display, hz: 60, duration: 3 * time.Second}, server
}

func TestFramesAreShownAndTheLoopAcceptsTheirTimes(t *testing.T) {
	for name, fullQueue := range map[string]bool{"the recipe": false, "a full queue": true} {
		t.Run(name, func(t *testing.T) {
			g, _ := onXvfb(t)
			var frames, accepted, last int64
			g.fullQueue = fullQueue
			g.observers = []takt.Observer{observerFunc(func(frame takt.Frame, timing takt.Timing) {
				frames++
				for _, shown := range measure.FindingsOf(frame.Index, timing.Findings).Shown {
					if shown.Frame <= last {
						t.Errorf("frame %d was shown after frame %d", shown.Frame, last)
					}
					accepted, last = accepted+1, shown.Frame
				}
			})}
			figures, err := g.play(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			t.Logf("%d frames, %d reports accepted, %+v", frames, accepted, figures)
			// The last reports come after the last frame, and a stalled machine may spoil some others.
			if accepted == 0 || accepted < (frames-depth-1)*9/10 {
				t.Errorf("the loop accepted the times of %d frames out of %d", accepted, frames)
			}
			if figures.Lead < work || figures.Latency < work {
				t.Errorf("%+v: frames were shown before their work was done", figures)
			}
		})
	}
}

func TestTheGameEndsWithItsServer(t *testing.T) {
	g, server := onXvfb(t)
	g.duration = time.Hour
	g.observers = []takt.Observer{observerFunc(func(frame takt.Frame, _ takt.Timing) {
		if frame.Index == 10 {
			server.Kill()
		}
	})}
	wantError(t, g, server.Display)
}

func TestFaultsAreNamed(t *testing.T) {
	wantError(t, game{hz: 60}, "DISPLAY is not set")
	wantError(t, game{hz: 60, display: filepath.Join(t.TempDir(), "absent")}, "absent")
	wantError(t, game{}, "-hz is 0")

	g, _ := onXvfb(t)
	g.duration = 0
	wantError(t, g, "want a longer -duration")
}

func wantError(t *testing.T, g game, want string) {
	t.Helper()
	if _, err := g.play(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("err = %v, want %q", err, want)
	}
}
