// Destiny runs three seconds of a game as Destiny's engine would: a frame job with
// the network pumped meanwhile, the resource-event job, the published record, one
// input record a tick, timers in ticks and the truncating UI clock.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"sync"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/destiny"
	"github.com/takt/takt/input"
	"github.com/takt/takt/job"
	"github.com/takt/takt/timer"
)

func main() {
	cfg := destiny.Capped()
	flag.TextVar(&cfg.FrameRate, "frame-rate", takt.Rate{}, "try 60: every timer runs twice as fast")
	flag.TextVar(&cfg.Policy, "policy", cfg.Policy, "queue turns the fixed clock off")
	flag.Parse()

	tsc := clock.NewTSC()
	cfg.Clock = tsc
	if err := errors.Join(play(cfg, os.Stdout), tsc.Close()); err != nil {
		log.Fatal(err)
	}
}

type event string

const (
	trigger   event = "trigger"
	recharged event = "grenade recharged"
	roundOver event = "round over"
)

type game struct {
	out     io.Writer
	pad     *input.Buffer[event]
	timers  timer.Set[event]
	ui      destiny.UIClock
	records destiny.Publisher
	charged bool

	resources *job.Job[takt.Frame]
	streamed  int // by the resource job alone
	pumps     int // by the loop's goroutine alone
}

// play leaves LowLatency off: it does not move this preset's ticks.
func play(cfg takt.Config, out io.Writer) (err error) {
	g := &game{out: out, charged: true}
	loop, loopErr := takt.New(cfg)
	pad, padErr := input.NewBuffer[event](input.Config{})
	frameJob, frameErr := job.New(g.frame, job.Config{})
	resources, resourceErr := job.New(g.stream, job.Config{MinGap: destiny.ResourceJobGap})
	if err := errors.Join(loopErr, padErr, frameErr, resourceErr); err != nil {
		return err
	}
	defer loop.Close()
	g.pad, g.resources = pad, resources
	g.timers.After(timer.Ticks(90), roundOver)

	ctx, stop := context.WithCancel(context.Background())
	var audio sync.WaitGroup
	audio.Go(func() { g.mixAudio(ctx) })

	for frame := range loop.Frames(ctx) {
		if !frame.SkipInput && frame.Index%20 == 1 {
			g.pad.Push(trigger) // stands in for polling a controller
		}
		err = frameJob.Run(frame, g.pumpNetwork)
		if err != nil {
			break
		}
	}
	stop()
	audio.Wait()
	if errors.Is(err, takt.ErrStop) {
		err = nil
	}
	err = errors.Join(err, frameJob.Close(), resources.Close())
	fmt.Fprintf(out, "real %d ms, UI %d ms\n", loop.Latest().UITime.Milliseconds(), g.ui.Now)
	fmt.Fprintf(out, "%d resource jobs, %d network pumps\n", g.streamed, g.pumps)
	return err
}

// frame is the frame body. It runs as a job while the loop's goroutine pumps the network.
func (g *game) frame(_ context.Context, frame takt.Frame) error {
	g.records.Publish(frame)
	g.ui.Add(frame.Delta)
	if _, err := g.resources.Start(frame.Stamp, frame); err != nil {
		return err
	}
	for tick := range frame.Ticks() {
		for fired := range g.timers.Advance(tick) {
			fmt.Fprintf(g.out, "tick %d: %s\n", tick.Index, fired.Payload)
			if fired.Payload == roundOver {
				return takt.ErrStop
			}
			g.charged = true
		}
		if presses, _ := g.pad.Take(); len(presses) > 0 && g.charged {
			fmt.Fprintf(g.out, "tick %d: grenade thrown\n", tick.Index)
			g.charged = false
			g.timers.After(timer.Ticks(destiny.GlobalsAt(frame, tick).Ticks(1)), recharged)
		}
	}
	return nil
}

func (g *game) stream(context.Context, takt.Frame) error {
	g.streamed++
	return nil
}

func (g *game) pumpNetwork() error {
	g.pumps++
	return nil
}

// mixAudio reads the record at its own pace, without ever holding up a frame.
func (g *game) mixAudio(ctx context.Context) {
	for mix := time.Tick(10 * time.Millisecond); ; {
		select {
		case <-ctx.Done():
			return
		case <-mix:
			if length := g.records.Latest().FrameTime(); length > 0.25 {
				log.Printf("audio: a frame took %.2f s; fading out", length)
			}
		}
	}
}
