//go:build !amd64 && !arm64

package clock

func pause()                 {}
func readCounter() uint64    { return 0 }
func hasSteadyCounter() bool { return false }
