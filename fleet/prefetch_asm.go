//go:build amd64 || arm64

package fleet

import "unsafe"

//go:noescape
func prefetchToWrite(line unsafe.Pointer)

// prefetchTurn asks for the first 192 bytes of loop, for closure, and for what the two words
// after fetched's code pointer point to. It reads only within fetched's page, which is mapped.
//
//go:noescape
func prefetchTurn(loop, closure, fetched unsafe.Pointer)
