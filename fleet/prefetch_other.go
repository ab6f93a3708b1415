//go:build !amd64 && !arm64

package fleet

func prefetch(*Loop, uintptr) {}
