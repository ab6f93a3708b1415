// Package quirk holds the presets' rules, and the sealed types that carry them and a frame's
// hidden facts through takt's public structs. The released API names this path, SealedSet and
// SealedFrame, so those must stay, and stay comparable. The rest may change.
package quirk

import (
	"sync/atomic"

	"github.com/takt/takt/internal/hidden"
)

// Set is the quirks of one Config. The zero value has none. [Set.Rules] says what each does.
type Set struct {
	Destiny bool
	// DestinyPump is apart from Destiny, so that the preset can use another wait.
	DestinyPump bool
	// ForceOneTick, if set, is Destiny's flag of that name, read once a frame.
	ForceOneTick *atomic.Bool
	XNA          bool
}

// SealedSet carries a Set through a public struct. Only this module can look
// inside, so no user's program can come to depend on it.
type SealedSet struct{ set Set }

// SealedFrame does the same for a frame's hidden facts.
type SealedFrame struct{ frame hidden.Frame }

// Seal wraps a set for takt.Config.
func Seal(set Set) SealedSet { return SealedSet{set} }

// Of opens a config's quirks.
func Of(sealed *SealedSet) *Set { return &sealed.set }

// OfFrame opens a frame's hidden facts.
func OfFrame(sealed *SealedFrame) *hidden.Frame { return &sealed.frame }
