package x11_test

import (
	"context"
	"fmt"

	"github.com/takt/takt"
	"github.com/takt/takt/vblank/x11"
)

// Pace to the display where there is one, and by timer where there is not.
func Example() {
	var config takt.Config
	source, err := x11.Open(context.Background(), x11.Config{Display: "wayland-0"}) // omit Display for the user's own
	if err != nil {
		fmt.Println(err)
	} else {
		defer func() { _ = source.Close() }()
		config.Pacing, config.Vblank.Display = takt.PaceVblank, source
	}
	fmt.Println("pacing:", config.Pacing) // then takt.New(config)

	// Output:
	// x11: display "wayland-0": want [host]:number[.screen], such as :0
	// pacing: capped
}
