// Command ebitengine is a small game on takt's adapter, with every option. Steer with the arrows, click
// to jump, and press H for a hitch. P or F6 pauses, F7 steps, F8 changes the speed, and F9 saves bug.takt.
//
//	go -C examples/ebitengine run . -record run.takt
//	go -C examples/ebitengine run . -replay run.takt
//	go -C examples/ebitengine run . -serve 127.0.0.1:7780
package main

import (
	"flag"
	"log"
	"net/http"
	"time"

	"github.com/hajimehoshi/ebiten/v2"

	"github.com/takt/takt"
	"github.com/takt/takt/capture"
	taktebiten "github.com/takt/takt/contrib/ebiten"
	"github.com/takt/takt/live"
)

func main() {
	record := flag.String("record", "", "record the game to this `file`")
	replay := flag.String("replay", "", "watch this `file`")
	address := flag.String("serve", "", "serve the live page, /debug/takt/, at this `address`")
	target := flag.Int("target", 0, "hold the game to this frame `rate`; 0 for the best that the display keeps")
	plain := flag.Bool("plain", false, "run with no option")
	overlay := flag.Bool("overlay", false, "run with no option but the overlay")
	game := new(game)
	flag.DurationVar(&game.duration, "duration", 0, "quit after this much game time; 0 for never")
	flag.Parse()
	log.SetFlags(0)

	ebiten.SetWindowSize(width, height)
	ebiten.SetWindowTitle("takt with Ebitengine")
	var err error
	switch {
	case *plain:
		err = runPlainly(game)
	case *overlay:
		err = runWithOverlay(game)
	default:
		err = runWithOptions(game, *record, *replay, *address, *target)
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

func runWithOverlay(game *game) error {
	game.start(1)
	options := &taktebiten.Options{Overlay: true}
	err := taktebiten.RunGameWithOptions(game, options)
	return err
}

func runWithOptions(game *game, record, replay, address string, target int) error {
	options := new(taktebiten.Options)
	options.Overlay, options.LogLateFrames, options.Controls = true, true, true
	options.Record, options.Replay = record, replay // file names, or empty
	options.Seed, options.Checksum = game.start, game.checksum
	options.UpdatePaused = togglePause
	options.Ring, options.Save, options.Load = "bug.takt", game.save, game.load
	if target > 0 {
		options.Target = takt.Hz(target)
	}
	if address != "" {
		if err := serveLivePage(options, address); err != nil {
			return err
		}
	}
	return taktebiten.RunGameWithOptions(game, options)
}

func serveLivePage(options *taktebiten.Options, address string) error {
	ring, err := capture.NewRing(30*time.Second, capture.Config{Stacks: true})
	if err != nil {
		return err
	}
	options.Observers = append(options.Observers, ring)
	mux := http.NewServeMux()
	go func() { log.Print(http.ListenAndServe(address, mux)) }()
	return live.Mount(mux, live.Config{Ring: ring})
}
