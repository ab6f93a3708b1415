//go:build unix && !aix

package replace

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// lock takes a file's lock without waiting, or gives errLocked. The lock outlasts the file's Close. Call unlock even after an error.
func lock(file *os.File) (unlock func(), err error) {
	// The descriptor is duplicated, not opened again, since SMB lets only the lock's holder write.
	fd, err := unix.FcntlInt(file.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return func() {}, err
	}
	err = unix.Flock(fd, unix.LOCK_EX|unix.LOCK_NB)
	if errors.Is(err, unix.EWOULDBLOCK) {
		err = errLocked
	}
	return func() { _ = unix.Close(fd) }, err
}
