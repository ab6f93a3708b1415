package report

import (
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"golang.org/x/term"
)

// progress is a reader that says how far it has got, once reading has taken
// long enough to notice. On a terminal it keeps to one line and clears it.
type progress struct {
	r          io.Reader
	name       string
	size, done int64 // size is 0 for a pipe

	out      io.Writer
	terminal bool
	now      func() time.Time
	due      time.Time
	width    int
}

const (
	progressAfter      = 300 * time.Millisecond
	progressOnTerminal = 100 * time.Millisecond
	progressInLog      = 2 * time.Second
)

func newProgress(r io.Reader, name string, size int64, out io.Writer) *progress {
	file, isFile := out.(*os.File)
	return &progress{
		r: r, name: name, size: size,
		out: out, terminal: isFile && term.IsTerminal(int(file.Fd())),
		now: time.Now, due: time.Now().Add(progressAfter),
	}
}

func (p *progress) Read(buffer []byte) (int, error) {
	n, err := p.r.Read(buffer)
	p.done += int64(n)
	if now := p.now(); n > 0 && !now.Before(p.due) {
		p.show(now)
	}
	return n, err
}

func (p *progress) show(now time.Time) {
	amount := fmt.Sprintf("%d MB", p.done/1e6)
	if p.size >= p.done {
		amount = fmt.Sprintf("%d%% of %d MB", 100*p.done/p.size, p.size/1e6)
	}
	if !p.terminal {
		fmt.Fprintf(p.out, "reading %s: %s\n", p.name, amount)
		p.due = now.Add(progressInLog)
		return
	}
	line := fmt.Sprintf("reading %s: %s", shorten(p.name, 50), amount) // A line that wraps cannot be redrawn.
	fmt.Fprint(p.out, "\r", line)
	p.width, p.due = textWidth(line), now.Add(progressOnTerminal)
}

func (p *progress) finish() {
	if p.width > 0 {
		fmt.Fprint(p.out, "\r", strings.Repeat(" ", p.width), "\r")
	}
}
