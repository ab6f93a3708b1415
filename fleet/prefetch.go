package fleet

import "unsafe"

// A large fleet does not fit in the cache, and waiting for memory would be most of
// a tick's overhead. These are only hints to the CPU: nothing is read through them.

// prefetchStart asks for the fields that claiming a loop touches.
func (l *Loop) prefetchStart() { prefetchToWrite(unsafe.Pointer(l), 1) }

// prefetchTurn asks for the whole loop, and for the closure that its tick points to.
func (l *Loop) prefetchTurn() {
	prefetchToWrite(unsafe.Pointer(l), unsafe.Sizeof(*l))
	prefetchToRead(*(*unsafe.Pointer)(unsafe.Pointer(&l.tick)))
}
