package job

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
)

var errGoexit = errors.New("job: the work called runtime.Goexit")

// PanicError is a panic in a run, carried to the goroutine that owns the job.
type PanicError struct {
	// Value is what was passed to panic.
	Value any
	// Stack is the trace of the run's goroutine at the panic.
	Stack []byte
}

func newPanicError(value any) error { return &PanicError{value, debug.Stack()} }

// Error gives the value and the stack.
func (e *PanicError) Error() string { return fmt.Sprintf("job: panic: %v\n\n%s", e.Value, e.Stack) }

// Unwrap returns Value if it is an error.
func (e *PanicError) Unwrap() error {
	err, _ := e.Value.(error)
	return err
}

// onlyCancelled is stricter than errors.Is, which would also match a panic, or a
// real failure joined to the cancellation.
func onlyCancelled(err error) bool {
	if _, panicked := errors.AsType[*PanicError](err); panicked {
		return false
	}
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err == context.Canceled //nolint:errorlint // unwrapped above, one chain only
}
