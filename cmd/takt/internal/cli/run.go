package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/takt/takt/clock"
	"github.com/takt/takt/cmd/takt/internal/liveview"
	"github.com/takt/takt/cmd/takt/internal/progress"
	"github.com/takt/takt/cmd/takt/internal/sysdisplay"
	"github.com/takt/takt/internal/sys/cputime"
)

type runCommand struct {
	Scenario scenario `embed:""`
	Serve    bool     `help:"Serve a live page of the run, which then lasts an hour unless --duration says otherwise."`
	Listen   string   `default:"127.0.0.1:7780" placeholder:"ADDRESS" help:"Where --serve listens (default: ${default})."`
}

func (c *runCommand) Validate() error { return c.Scenario.check() }

func (c *runCommand) run(ctx context.Context, stdout, stderr io.Writer) (err error) {
	s, system, view := &c.Scenario, clock.NewSystem(), new(liveview.View)
	defer func() { err = errors.Join(err, system.Close()) }()
	on := realStage(ctx, system)
	on.watch = view
	if s.Vblank {
		source, openErr := sysdisplay.Open(ctx)
		if openErr != nil {
			return openErr
		}
		on.display = source
		defer func() {
			if lost := source.Err(); lost != nil {
				fmt.Fprintln(stderr, "the display stopped, and the loop went on by timer:", lost)
			}
			err = errors.Join(err, source.Close())
		}()
	}
	t, err := newTally(s.config(), s.Record, realTime)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, t.close()) }()
	length := 5 * time.Second
	if c.Serve {
		length = time.Hour
	}
	g, err := newGame(s, on, t, s.duration(length))
	if err != nil {
		return err
	}
	if c.Serve {
		server, err := serve(c.Listen, g, stderr)
		if err != nil {
			return errors.Join(err, g.loop.Close())
		}
		defer func() { _ = server.Close() }() // it only cuts off viewers
	}

	viewCtx, hide := context.WithCancel(ctx)
	var showing sync.WaitGroup
	_, live := progress.Terminal(stdout)
	showing.Go(func() { view.Show(viewCtx, stderr, g.loop, live) })
	cpu := cputime.Process()
	elapsed, _ := g.play(ctx) // fails only at a size limit
	cpu = cputime.Process() - cpu
	hide()
	showing.Wait()

	sum := t.summarise(elapsed)
	sum.WaitCPU = new(share(max(cpu-t.worked, 0), elapsed))
	return sum.write(stdout, s.JSON)
}

func realStage(ctx context.Context, system *clock.System) stage {
	return stage{
		clock: system,
		work: func(d time.Duration) {
			for end := system.Now() + d; d > 0 && system.Now() < end && ctx.Err() == nil; {
				continue
			}
		},
		freeze: func(d time.Duration) {
			select {
			case <-time.After(d):
			case <-ctx.Done():
			}
		},
		after: func(d time.Duration, call func()) { time.AfterFunc(d, call) },
	}
}
