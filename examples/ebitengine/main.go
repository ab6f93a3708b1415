// Command ebitengine shows takt inside an engine that owns the loop: input for
// each tick, a cap, a monitor and a recording.
//
//	cd examples/ebitengine && go run . -cap 30 -record run.takt
//
// On Linux it needs a C compiler and the X11 and OpenGL headers.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"time"

	"github.com/hajimehoshi/ebiten/v2"

	"github.com/takt/takt"
	"github.com/takt/takt/capture"
	"github.com/takt/takt/examples/internal/scene"
	"github.com/takt/takt/stats"
)

func main() {
	config := takt.Config{TickRate: takt.Hz(scene.TickHz), Pacing: takt.PaceHost, LowLatency: true}
	flag.TextVar(&config.FrameRate, "cap", takt.Rate{}, "start with frames capped at this `rate`; the c key switches the cap")
	record := flag.String("record", "", "record every frame, with its input, to this `file`")
	duration := flag.Duration("duration", 0, "quit after this long; 0 for never")
	flag.Parse()
	log.SetFlags(0)

	var err error
	if *record == "" {
		err = play(config, nil, *duration)
	} else {
		err = playAndRecord(config, *duration, *record)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func playAndRecord(config takt.Config, duration time.Duration, path string) error {
	recorder, err := capture.Create(path, capture.Config{Loop: config})
	if err != nil {
		return err
	}
	config.Observers = append(config.Observers, recorder)
	err = play(config, recorder, duration) // closes the loop, which gives the recorder its last frame
	return errors.Join(err, recorder.Close())
}

func play(config takt.Config, recorder *capture.Recorder, duration time.Duration) error {
	monitor, err := stats.New(stats.Config{Stacks: true})
	if err != nil {
		return err
	}
	config.Observers = append(config.Observers, monitor)
	loop, err := takt.New(config)
	if err != nil {
		return err
	}
	defer loop.Close()
	g, err := newGame(loop, monitor, recorder, config.FrameRate, duration)
	if err != nil {
		return err
	}

	// Switch the engine's own fixed step off, so that it calls Update once a frame.
	ebiten.SetTPS(ebiten.SyncWithFPS)
	ebiten.SetWindowSize(scene.Width, scene.Height)
	ebiten.SetWindowTitle("takt with Ebitengine")
	if err := ebiten.RunGame(g); err != nil {
		return err
	}
	fmt.Println(g.world.Summary())
	for _, late := range monitor.Total().LastLate {
		fmt.Println(late)
	}
	return nil
}
