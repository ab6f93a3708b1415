// Package replace writes a file so that a failure leaves the earlier one as it was.
package replace

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/signal"
	"path/filepath"
)

// ErrInterrupted is the error for a write that a signal ended.
var ErrInterrupted = errors.New("interrupted")

// File writes a file beside path and renames it into place. Its errors do not name the path.
// It first removes the temporary files that killed processes have left in that folder.
//
// A signal that killed the process would leave the temporary file behind. So while that file exists,
// File catches the given signals, and returns [ErrInterrupted] without waiting for write.
func File(path string, write func(io.Writer) error, interrupts ...os.Signal) (err error) {
	old, err := os.Stat(path)
	exists := err == nil
	if exists {
		// Opening also refuses a read-only file, which a rename would not.
		file, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return withoutPath(err)
		}
		if !old.Mode().IsRegular() { // A pipe or a device has no content to keep.
			return errors.Join(writeBuffered(file, write), file.Close())
		}
		_ = file.Close()
		path, err = filepath.EvalSymlinks(path)
		if err != nil {
			return err
		}
	}
	caught := make(chan os.Signal, 1)
	if len(interrupts) > 0 { // Notify takes no signals to mean all.
		signal.Notify(caught, interrupts...)
	}
	defer func() {
		signal.Stop(caught)
		if len(caught) > 0 {
			err = ErrInterrupted
		}
	}()
	removeAbandoned(filepath.Dir(path))
	temp, unlock, err := createTemp(filepath.Dir(path))
	if err != nil {
		return withoutPath(err)
	}
	defer unlock()
	if exists {
		_ = temp.Chmod(old.Mode().Perm()) // Not every file system has permissions.
	}
	written := make(chan error, 1)
	go func() { written <- errors.Join(writeBuffered(temp, write), temp.Sync()) }()
	select {
	case err = <-written:
	case <-caught:
		err = ErrInterrupted
	}
	err = cmp.Or(err, temp.Close())
	if err == nil {
		err = os.Rename(temp.Name(), path)
	}
	if err != nil {
		_ = os.Remove(temp.Name())
	}
	return withoutPath(err)
}

// writeBuffered lets write ignore the errors of single writes: the first one
// sticks, and comes back from the flush.
func writeBuffered(w io.Writer, write func(io.Writer) error) error {
	buffer := bufio.NewWriterSize(w, 64<<10)
	if err := write(buffer); err != nil {
		return withoutPath(err)
	}
	return withoutPath(buffer.Flush())
}

// withoutPath keeps the temporary file's name out of a message.
func withoutPath(err error) error {
	if path, ok := errors.AsType[*fs.PathError](err); ok {
		return path.Err
	}
	if rename, ok := errors.AsType[*os.LinkError](err); ok {
		return rename.Err
	}
	return err
}
