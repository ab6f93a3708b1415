// Package progress shows how far a long command has got.
package progress

import (
	"fmt"
	"io"
	"os"
	"time"

	"golang.org/x/term"
)

// Line is a status that is redrawn in place on a terminal, and printed now and
// then anywhere else. It says nothing until the work has taken long enough to notice.
type Line struct {
	out      io.Writer
	terminal bool
	due      time.Time
	shown    bool
}

const (
	quietAtFirst = 300 * time.Millisecond
	onTerminal   = 100 * time.Millisecond
	inLog        = 2 * time.Second

	clearLine = "\r\x1b[K"
	// A line that wraps cannot be redrawn.
	wrapOff, wrapOn = "\x1b[?7l", "\x1b[?7h"
)

// Terminal returns the width of w if it is a terminal that can move its cursor.
func Terminal(w io.Writer) (width int, ok bool) {
	file, ok := w.(*os.File)
	if !ok || os.Getenv("TERM") == "dumb" || !understandsEscapes(file) {
		return 0, false
	}
	width, _, err := term.GetSize(int(file.Fd()))
	return width, err == nil
}

// New returns a Line that writes to out.
func New(out io.Writer) *Line {
	_, terminal := Terminal(out)
	return &Line{out: out, terminal: terminal, due: time.Now().Add(quietAtFirst)}
}

// Show displays the status if it is time to. The status must be safe for a terminal.
func (l *Line) Show(status string) {
	now := time.Now()
	if now.Before(l.due) {
		return
	}
	if l.terminal {
		fmt.Fprint(l.out, clearLine, wrapOff, status, wrapOn)
		l.due, l.shown = now.Add(onTerminal), true
	} else {
		fmt.Fprintln(l.out, status)
		l.due = now.Add(inLog)
	}
}

// Done clears the line.
func (l *Line) Done() {
	if l.shown {
		fmt.Fprint(l.out, clearLine)
		l.shown = false
	}
}
