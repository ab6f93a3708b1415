package fleet

import (
	"runtime"
	"unsafe"

	"github.com/takt/takt/fleet/internal/schedule"
)

// prefetch brings into the cache the loops that are about to tick.
//
// A large fleet does not fit in the cache. A turn reads its loop a field at a time, and so would wait for each
// cache line in turn, with the lock held. These reads do not depend on each other, so the processor waits
// for many lines at once. Go has no prefetch instruction, so they are real reads whose sum is thrown away.
func prefetch(entries []*schedule.Entry[*Loop]) {
	const cacheLine, hotBytes = 64, unsafe.Offsetof(Loop{}.name)
	var sum byte
	for _, entry := range entries {
		hot := (*[hotBytes]byte)(unsafe.Pointer(entry.ID))
		for i := 0; i < len(hot); i += cacheLine {
			sum += hot[i]
		}
	}
	runtime.KeepAlive(sum)
}
