package main

import (
	"bufio"
	"io"
	"os"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/input"
	"golang.org/x/term"
)

const ctrlC = 3

// press keeps its own stamp, since the audio clock needs real time and an input.Event has game time.
type press struct {
	key byte
	at  time.Duration
}

// makeRaw makes a terminal hand over each key at once. It leaves a pipe alone.
func makeRaw(keyboard *os.File) (restore func(), err error) {
	fd := int(keyboard.Fd())
	if !term.IsTerminal(fd) {
		return func() {}, nil
	}
	before, err := term.MakeRaw(fd)
	return func() { _ = term.Restore(fd, before) }, err
}

// readKeys stamps each key as it arrives, until the input ends.
func readKeys(keyboard io.Reader, loop *takt.Loop, presses *input.Stamped[press]) {
	keys := bufio.NewReader(keyboard)
	for {
		key, err := keys.ReadByte()
		if err != nil {
			return
		}
		now := loop.Now()
		presses.Push(press{key, now}, now)
	}
}
