//go:build !amd64 && !arm64

package fleet

import "unsafe"

func prefetchToRead(unsafe.Pointer)           {}
func prefetchToWrite(unsafe.Pointer, uintptr) {}
