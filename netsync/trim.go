package netsync

import "time"

// trim corrects a client's lead by how early the server finds its inputs. Pings cannot
// show that inputs are sent in batches, resent after a loss, or read at another time.
type trim struct {
	lead      time.Duration
	earliness float64 // the latest report
	age       time.Duration
	reported  bool
}

const (
	// The server's figure covers its last 64 ticks, so the lead must change more slowly than
	// that. These are time constants in ticks. Late inputs are worse than early ones.
	trimUp, trimDown = 128, 512
	mostTrim         = time.Second
	reportLasts      = 500 * time.Millisecond
)

// update takes the ticks that inputs should have to spare, and those by which the client is
// off its target, which steering will remove anyway. The lead falls by at most margin.
func (t *trim) update(elapsed time.Duration, want, ahead float64, margin time.Duration) {
	t.age += elapsed
	if !t.reported || t.age > reportLasts {
		return
	}
	const rounding = 0.5 // the server counts whole ticks
	const mostError = 16 // so that one wild report does little
	short, over := min(max(want-rounding-(t.earliness-ahead), -mostError), mostError), float64(trimUp)
	if short < 0 {
		over = trimDown
	}
	t.lead = min(max(t.lead+time.Duration(short/over*float64(elapsed)), -margin), mostTrim)
}
