// Package vsync paces a loop that knows its monitor only through a buffer swap and a
// refresh rate in whole hertz, as with GLFW.
package vsync

import (
	"cmp"

	"github.com/takt/takt"
	"github.com/takt/takt/vblank"
)

// Config returns a configuration that draws on every refresh. reportedHz is the rate that the
// window library gives, or 0 if it has none.
func Config(reportedHz int) takt.Config {
	swaps := new(vblank.Swaps)
	swaps.SetReportedRate(float64(reportedHz))
	return takt.Config{
		Pacing: takt.PaceVblank,
		Vblank: takt.VblankConfig{Display: swaps, Divisor: 1},
		// This paces frames until the swaps reveal the true rate, and must not be below that rate.
		// A 59.94 Hz monitor may be reported as 59, which would repeat a frame each second.
		FrameRate: takt.Hz(cmp.Or(reportedHz, 60) + 1),
	}
}
