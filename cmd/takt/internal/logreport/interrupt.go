package logreport

import (
	"errors"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/takt/takt/internal/sys/replace"
)

var errInterrupted = errors.New("interrupted")

// interrupts keeps Ctrl-C and SIGTERM from killing the process while it has a
// temporary file to remove.
type interrupts chan os.Signal

func catchInterrupts() replace.Guard {
	caught := make(interrupts, 1)
	signal.Notify(caught, os.Interrupt, syscall.SIGTERM)
	return caught
}

// During returns the result of work, or errInterrupted without waiting for it:
// drawing a page can take seconds between writes.
func (caught interrupts) During(work func() error) error {
	done := make(chan error, 1)
	go func() { done <- work() }()
	select {
	case err := <-done:
		return err
	case <-caught:
		return errInterrupted
	}
}

// Release lets the signals kill again. It returns errInterrupted if one has come
// that During did not report.
func (caught interrupts) Release() error {
	signal.Stop(caught)
	if len(caught) > 0 {
		return errInterrupted
	}
	return nil
}

// replaceFile writes the file at path. After a failure or an interrupt, the old file is unchanged.
func replaceFile(path string, write func(io.Writer) error) error {
	return replace.File(path, write, catchInterrupts)
}
