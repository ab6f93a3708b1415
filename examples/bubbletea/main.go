// Bubbletea is squash in a terminal: 10 ticks a second, drawn 60 times a second.
package main

import (
	"log"

	tea "charm.land/bubbletea/v2"

	"github.com/takt/takt"
)

func main() {
	if err := play(); err != nil {
		log.Fatal(err)
	}
}

func play(options ...tea.ProgramOption) error {
	loop, err := takt.New(takt.Config{TickRate: takt.Hz(10), FrameRate: takt.Hz(60), LowLatency: true})
	if err != nil {
		return err
	}
	// Bubble Tea cannot stop a command. Closing the loop ends the one that waits for a frame.
	defer loop.Close()

	game, err := newModel(loop)
	if err != nil {
		return err
	}
	_, err = tea.NewProgram(game, options...).Run()
	return err
}
