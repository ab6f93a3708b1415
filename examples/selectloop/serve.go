package main

import (
	"context"
	"time"

	"github.com/takt/takt"
)

const tickInterval = 20 * time.Millisecond

// serveWithLoop runs the ticks that fell due during a message as soon as it has been handled.
func serveWithLoop(ctx context.Context, m *match, inbox <-chan message) error {
	// No LowLatency: a server has no frames to hold its ticks in phase with.
	loop, err := takt.New(takt.Config{TickRate: takt.Every(tickInterval), Pacing: takt.PaceServer})
	if err != nil {
		return err
	}
	defer loop.Close()

	for {
		select {
		case <-loop.Ready():
			frame, err := loop.Next(ctx)
			if err != nil {
				return err
			}
			for range frame.Ticks() {
				m.step()
			}
		case msg := <-inbox:
			m.handle(msg)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// serveWithTicker runs one of the ticks that fell due during a message, and loses the rest.
func serveWithTicker(ctx context.Context, m *match, inbox <-chan message) error {
	ticker := time.NewTicker(tickInterval)
	defer ticker.Stop()

	for {
		select {
		case <-ticker.C:
			m.step()
		case msg := <-inbox:
			m.handle(msg)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
