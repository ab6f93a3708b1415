package dwm_test

import (
	"context"
	"fmt"

	"github.com/takt/takt"
	"github.com/takt/takt/vblank/dwm"
)

// Pace to the compositor on Windows, and by timer elsewhere.
func Example() {
	var config takt.Config
	if source, err := dwm.Open(); err == nil {
		defer func() { _ = source.Close() }()
		config.Pacing, config.Vblank.Display = takt.PaceVblank, source
	}
	loop, err := takt.New(config)
	if err != nil {
		fmt.Println(err)
		return
	}
	defer loop.Close()

	for frame := range loop.Frames(context.Background()) {
		fmt.Println("frame", frame.Index)
		if frame.Index == 2 {
			break
		}
	}
	// Output:
	// frame 1
	// frame 2
}
