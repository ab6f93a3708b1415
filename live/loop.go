package live

import (
	"errors"
	"io"
	"net/url"

	"github.com/takt/takt/capture"
	"github.com/takt/takt/internal/report"
)

// loopView is the report of a ring's latest frames.
type loopView struct{ ring *capture.Ring }

func (v *loopView) render(w io.Writer, _ url.Values) error { return report.WriteRecent(w, v.ring) }

func (v *loopView) writeReport(w io.Writer) error { return report.WritePage(w, v.ring) }

func (v *loopView) writeRecording(w io.Writer) error {
	if _, err := v.ring.WriteTo(w); !errors.Is(err, capture.ErrIncomplete) { // it still suits a report, and tells a replay why not
		return err
	}
	return nil
}
