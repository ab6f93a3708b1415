package logreport

import (
	"fmt"
	"io"
)

// progressReader says how far reading has got. The name comes last, so that a
// long one cannot push the figures off the terminal.
type progressReader struct {
	r          io.Reader
	name       string
	size, done int64 // size is 0 for a pipe
	show       func(status string)
}

func (p *progressReader) Read(buffer []byte) (int, error) {
	n, err := p.r.Read(buffer)
	p.done += int64(n)
	switch {
	case n == 0:
	case p.size >= p.done:
		p.show(fmt.Sprintf("reading, %d%% of %d MB: %s", 100*p.done/p.size, p.size/1e6, p.name))
	default:
		p.show(fmt.Sprintf("reading, %d MB: %s", p.done/1e6, p.name))
	}
	return n, err
}
