package measure

import "github.com/takt/takt"

var noFindings takt.Findings

// FindingsOf returns the findings of a frame, which must not be changed. A Timing that was kept
// until its loop had reused the findings would give those of a later frame, so it gives none.
func FindingsOf(frame int64, found *takt.Findings) *takt.Findings {
	if found == nil || found.Frame != frame {
		return &noFindings
	}
	return found
}
