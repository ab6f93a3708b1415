package liveview

import (
	"strings"
	"testing"
	"time"

	"github.com/takt/takt"
)

func TestChartKeepsTheNewestFramesAndTheirSpike(t *testing.T) {
	var view View
	var now time.Duration
	for i := range 200 {
		now += 10 * time.Millisecond
		if i == 198 {
			now += 15 * time.Millisecond
		}
		view.Observe(takt.Frame{}, takt.Timing{Start: now})
	}
	got := strings.Join(chart(view.recent(&view.times), 10*time.Millisecond, 4), "\n")
	want := "" +
		" 30.0 ms ┐    \n" +
		"         │  █ \n" +
		"         │  █ \n" +
		" 15.0 ms ┐  █ \n" +
		"         │████\n" +
		"         │████"
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}
