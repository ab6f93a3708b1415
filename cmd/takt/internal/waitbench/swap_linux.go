package waitbench

import "golang.org/x/sys/unix"

// swap blocks the thread in the kernel, as a buffer swap does.
func swap() {
	left := unix.NsecToTimespec(int64(swapLength))
	for unix.Nanosleep(&left, &left) != nil { // only a signal makes it fail
		continue
	}
}
