package drive_test

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/capture"
	"github.com/takt/takt/contrib/ebiten/internal/drive"
	"github.com/takt/takt/internal/report"
	"github.com/takt/takt/internal/testkit/simtest"
)

// The classes of a verdict's colours.
const isGreen, isGrey, isRed = `class="verdict pass"`, `class="verdict "`, `class="verdict FAIL"`

// watched is a game with an overlay, and with the ring that the recipe gives to the live page.
type watched struct {
	*engine
	ring *capture.Ring
}

func watch(t *testing.T, hz int, cfg drive.Config) watched {
	ring, err := capture.NewRing(30*time.Second, capture.Config{Stacks: true})
	simtest.Must(t, err)
	cfg.Overlay, cfg.Controls, cfg.Observers = true, true, []takt.Observer{ring}
	return watched{newEngine(t, hz, 60, cfg, idle), ring}
}

// want plays on, and then looks for words in the live page's verdict. The overlay must agree with its colour.
func (w watched) want(after time.Duration, words ...string) {
	w.t.Helper()
	w.play(after)
	var page strings.Builder
	simtest.Must(w.t, report.WriteRecent(&page, w.ring))
	verdict, _, _ := strings.Cut(page.String(), "</li>")
	for _, word := range words {
		simtest.Equal(w.t, fmt.Sprint(verdict, " has ", word), strings.Contains(verdict, word), true)
	}
	simtest.Equal(w.t, fmt.Sprint("the overlay is red beside ", verdict), w.Readout.Slow, strings.Contains(verdict, isRed))
}

func TestTheLivePageSaysWhatTheGameIsDoing(t *testing.T) {
	for _, hz := range []int{50, 60, 144} {
		t.Run(fmt.Sprint(hz, " Hz"), func(t *testing.T) {
			var loaded bool
			w, holds := watch(t, hz, drive.Config{Loaded: func() bool { return loaded }}), fmt.Sprint("It holds its target of ", hz, " ")
			w.want(3*time.Second, isGrey, "still loading")
			loaded = true
			w.want(5*time.Second, isGreen, holds)

			w.tap(pauseKey)
			w.want(3*time.Second, isGreen, holds, "The game is paused.")
			w.tap(pauseKey)
			w.tap(speedKey)
			w.want(3*time.Second, isGreen, holds, "The game is in slow motion.")

			w.display = takt.Hz(20)
			w.want(30*time.Second, isRed, fmt.Sprint("It misses its target of ", hz, " "), "mostly host")
			w.display = takt.Hz(hz)
			w.want(3*time.Second, isGreen, holds)

			w.unfocused = true
			w.want(3*time.Second, isGreen, "The game is without the focus.")
			w.unfocused = false
			w.want(3*time.Second, isGreen, holds)
		})
	}
}

func TestATargetThatIsNamedOnceReachesEveryJudge(t *testing.T) {
	watch(t, 30, drive.Config{}).want(5*time.Second, isRed, "It misses its target of 60")

	record, ring := tempRecording(t), tempRecording(t)
	w := watch(t, 30, drive.Config{Target: takt.Hz(30), Record: record, Ring: ring, LogLateFrames: true})
	w.want(5*time.Second, isGreen, "It holds its target of 30")
	w.tap(ringKey)
	simtest.Must(t, w.Close())
	simtest.Equal(t, "log", w.log.String(), "takt: saved the last minute to "+ring+"\n")
	for _, path := range []string{record, ring} {
		text, err := os.ReadFile(path)
		simtest.Must(t, err)
		reader, err := capture.NewReader(bytes.NewReader(text))
		simtest.Must(t, err)
		simtest.Equal(t, "the file's target", reader.Target(), takt.Hz(30))
	}
}
