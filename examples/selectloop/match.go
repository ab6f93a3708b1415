package main

import (
	"context"
	"time"
)

// message asks the match for something that takes a while, such as a save.
type message struct{ cost time.Duration }

// match counts what a real one would do. One goroutine owns it, so it needs no lock.
type match struct {
	ticks, messages int
}

func (m *match) step() { m.ticks++ }

func (m *match) handle(msg message) {
	time.Sleep(msg.cost)
	m.messages++
}

// server ticks a match and hands it its messages, until ctx ends.
type server func(ctx context.Context, m *match, inbox <-chan message) error
