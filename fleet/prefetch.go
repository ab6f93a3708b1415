//go:build amd64 || arm64

package fleet

// prefetch asks the CPU for the first so many bytes of a loop. A large fleet does
// not fit in the cache, and waiting for memory would be half of a tick's overhead.
//
//go:noescape
func prefetch(l *Loop, bytes uintptr)
