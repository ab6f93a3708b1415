package waitbench

import (
	"bufio"
	"context"
	_ "embed" // the peer's source
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

//go:embed sdl/peer.c
var sdlSource string

// sdlPeer is a C program that waits with SDL_DelayPrecise when it is told to.
type sdlPeer struct {
	dir    string
	cmd    *exec.Cmd
	input  io.WriteCloser
	output *bufio.Reader
}

// startSDL builds and starts the peer, or says why it cannot.
func startSDL(ctx context.Context) (*sdlPeer, error) {
	flags, err := exec.CommandContext(ctx, "pkg-config", "--cflags", "--libs", "sdl3").Output()
	if err != nil {
		return nil, errors.New("pkg-config does not find sdl3")
	}
	dir, err := os.MkdirTemp("", "takt-sdl")
	if err != nil {
		return nil, err
	}
	p := &sdlPeer{dir: dir}
	if err := p.start(ctx, strings.Fields(string(flags))); err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	return p, nil
}

func (p *sdlPeer) start(ctx context.Context, flags []string) error {
	program := filepath.Join(p.dir, "peer")
	args := append([]string{"-O2", "-o", program, "-x", "c", "-"}, flags...)
	for _, flag := range flags {
		if libraries, ok := strings.CutPrefix(flag, "-L"); ok {
			args = append(args, "-Wl,-rpath,"+libraries)
		}
	}
	compile := exec.CommandContext(ctx, "cc", args...)
	compile.Stdin = strings.NewReader(sdlSource)
	if output, err := compile.CombinedOutput(); err != nil {
		return fmt.Errorf("cc: %w: %s", err, output)
	}

	p.cmd = exec.CommandContext(ctx, program)
	input, inputErr := p.cmd.StdinPipe()
	output, outputErr := p.cmd.StdoutPipe()
	if err := errors.Join(inputErr, outputErr); err != nil {
		return err
	}
	p.input, p.output = input, bufio.NewReader(output)
	return p.cmd.Start()
}

func (p *sdlPeer) run(_ context.Context, s slice, into *tally) error {
	if _, err := fmt.Fprintf(p.input, "%d %d %d\n", s.rate.Interval(), s.work, s.frames); err != nil {
		return err
	}
	numbers := make([]time.Duration, 3+s.frames)
	for i := range numbers {
		if _, err := fmt.Fscan(p.output, &numbers[i]); err != nil {
			return fmt.Errorf("reading from the SDL peer: %w", err)
		}
	}
	into.waitCPU += numbers[0] - numbers[1]
	into.wall += numbers[2]
	into.late = append(into.late, numbers[3:]...)
	return nil
}

// close ends the peer. How it exits does not matter once its slices have been read.
func (p *sdlPeer) close() error {
	_, _ = p.input.Close(), p.cmd.Wait()
	return os.RemoveAll(p.dir)
}
