// Package replace writes a file so that a failure leaves the earlier one as it was.
package replace

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Guard lets a command clean up if it is interrupted.
type Guard interface {
	// During runs write, and may return before it has.
	During(write func() error) error
	// Release is called once no temporary file is left.
	Release() error
}

type unguarded struct{}

func (unguarded) During(write func() error) error { return write() }
func (unguarded) Release() error                  { return nil }

// File writes a file beside path and renames it into place. Its errors do not name the path.
// It first removes the temporary files that killed processes have left in that folder.
// If guard is not nil, it is called before the temporary file is made.
func File(path string, write func(io.Writer) error, guard func() Guard) (err error) {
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
	var caught Guard = unguarded{}
	if guard != nil {
		caught = guard()
	}
	defer func() { err = cmp.Or(caught.Release(), err) }()
	removeAbandoned(filepath.Dir(path))
	temp, unlock, err := createTemp(filepath.Dir(path))
	if err != nil {
		return withoutPath(err)
	}
	defer unlock()
	if exists {
		_ = temp.Chmod(old.Mode().Perm()) // Not every file system has permissions.
	}
	err = caught.During(func() error { return errors.Join(writeBuffered(temp, write), temp.Sync()) })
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
