//go:build amd64 || arm64

package fleet

import "unsafe"

//go:noescape
func prefetchToRead(line unsafe.Pointer)

//go:noescape
func prefetchToWrite(start unsafe.Pointer, bytes uintptr)
