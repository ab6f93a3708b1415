// Command ebitengine is a small game on takt's adapter, with every option. Steer with the arrows, click
// to jump, and press H for a hitch. P or F6 pauses, F7 steps, F8 changes the speed, and F9 saves bug.takt.
//
//	go -C examples/ebitengine run . -record run.takt
//	go -C examples/ebitengine run . -replay run.takt
package main

import (
	"flag"
	"log"

	"github.com/hajimehoshi/ebiten/v2"

	taktebiten "github.com/takt/takt/contrib/ebiten"
)

func main() {
	record := flag.String("record", "", "record the game to this `file`")
	replay := flag.String("replay", "", "watch this `file`")
	plain := flag.Bool("plain", false, "run with no option")
	game := new(game)
	flag.DurationVar(&game.duration, "duration", 0, "quit after this much game time; 0 for never")
	flag.Parse()
	log.SetFlags(0)

	ebiten.SetWindowSize(width, height)
	ebiten.SetWindowTitle("takt with Ebitengine")
	var err error
	if *plain {
		err = runPlainly(game)
	} else {
		err = runWithOptions(game, *record, *replay)
	}
	if err != nil {
		log.Fatal(err)
	}
	frame := taktebiten.Frame()
	log.Printf("%d frames and %d ticks in %.1f s", frame.Index, frame.LastTick, frame.UITime.Seconds())
}

func runPlainly(game *game) error {
	game.start(1)
	err := taktebiten.RunGame(game) // was ebiten.RunGame(game)
	return err
}

func runWithOptions(game *game, record, replay string) error {
	options := &taktebiten.Options{
		Controls: true, Overlay: true, LogLateFrames: true,
		Record: record, Replay: replay, // file names, or empty
		Seed: game.start, Checksum: game.checksum,
	}
	options.UpdatePaused = togglePause
	options.Ring, options.Save, options.Load = "bug.takt", game.save, game.load
	return taktebiten.RunGameWithOptions(game, options)
}
