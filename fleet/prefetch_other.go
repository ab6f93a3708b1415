//go:build !amd64 && !arm64

package fleet

import "unsafe"

func prefetchToWrite(unsafe.Pointer)      {}
func prefetchTurn(_, _, _ unsafe.Pointer) {}
