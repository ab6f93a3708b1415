package report

import (
	"fmt"
	"io"
)

// progressReader says how far reading has got.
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
		p.show(fmt.Sprintf("reading %s: %d%% of %d MB", p.name, 100*p.done/p.size, p.size/1e6))
	default:
		p.show(fmt.Sprintf("reading %s: %d MB", p.name, p.done/1e6))
	}
	return n, err
}
