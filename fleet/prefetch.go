package fleet

import "unsafe"

// A large fleet does not fit in the cache, and waiting for memory would be most of
// a tick's overhead. These are only hints to the CPU, and are harmless at any address.

// prefetchStart asks for the fields that claiming a loop touches.
func (l *Loop) prefetchStart() { prefetchToWrite(unsafe.Pointer(l)) }

// prefetchTurns asks for what the next two turns will touch. A tick is usually a method
// value or a closure that points to its match, so reaching the match takes two steps.
func prefetchTurns(next, after *Loop) {
	prefetchTurn(unsafe.Pointer(after), after.closure(), next.closure())
}

func (l *Loop) closure() unsafe.Pointer { return *(*unsafe.Pointer)(unsafe.Pointer(&l.tick)) }
