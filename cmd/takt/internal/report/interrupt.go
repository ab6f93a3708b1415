package report

import (
	"errors"
	"os"
	"os/signal"
	"syscall"
)

var errInterrupted = errors.New("interrupted")

// interrupts keeps Ctrl-C and SIGTERM from killing the process while it has a
// temporary file to remove.
type interrupts chan os.Signal

func catchInterrupts() interrupts {
	caught := make(interrupts, 1)
	signal.Notify(caught, os.Interrupt, syscall.SIGTERM)
	return caught
}

// during returns the result of work, or errInterrupted without waiting for it:
// drawing a page can take seconds between writes.
func (caught interrupts) during(work func() error) error {
	done := make(chan error, 1)
	go func() { done <- work() }()
	select {
	case err := <-done:
		return err
	case <-caught:
		return errInterrupted
	}
}

// release lets the signals kill again. It returns errInterrupted if one has come
// that during did not report.
func (caught interrupts) release() error {
	signal.Stop(caught)
	if len(caught) > 0 {
		return errInterrupted
	}
	return nil
}
