//go:build js || android || ios || nintendosdk || playstation5 || ebitenginesinglethread || ebitensinglethread

package taktebiten

import "time"

// Here the engine polls on the thread that swaps, or the system does, so there is nothing to hold.
const canHold = false

type hold struct{}

func newHold(func() time.Duration) *hold { return nil }

func (*hold) begin(time.Duration) {}

func (*hold) end() {}

func (*hold) close() {}
