package live

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/url"
	"time"

	"github.com/takt/takt/capture"
	"github.com/takt/takt/internal/report"
)

// loopView is the report of a ring's latest frames. The budget's lock guards what it remembers.
type loopView struct {
	ring     *capture.Ring
	targetHz float64

	text      bytes.Buffer
	lastFrame int64
	seenAt    time.Time // when that was first seen
	ranAt     time.Time // the loop surely ended a frame after this
	lookedAt  time.Time
	interval  time.Duration
}

const (
	shownFor = 10 * time.Second
	// A fast loop is shown for less time, or it would cost more to show.
	mostFrames = 600
)

func (v *loopView) render(w io.Writer, _ url.Values) error {
	span := shownFor
	if v.interval > 0 {
		span = min(max((mostFrames*v.interval).Round(time.Second), 2*time.Second), shownFor)
	}
	v.text.Reset()
	if _, err := v.ring.WriteLatest(&v.text, span); err != nil { // a buffer cannot fail, so the ring is empty
		return templates().ExecuteTemplate(w, "notice", "There is no frame yet. The ring must be one of the loop's observers.")
	}
	recent, err := report.ReadRecent(&v.text, v.targetHz)
	if err != nil {
		return err
	}
	html, err := recent.HTML(span, v.doubt(recent))
	if err == nil {
		_, err = io.WriteString(w, string(html))
	}
	return err
}

// doubt says why the frames may not be the present ones. A ring has only those that ended, so it takes two looks to know that the loop runs.
func (v *loopView) doubt(recent report.Recent) report.Doubt {
	now, patience := time.Now(), max(2*time.Second, 3*recent.Interval)
	if recent.LastFrame != v.lastFrame {
		v.lastFrame, v.interval, v.seenAt, v.ranAt = recent.LastFrame, recent.Interval, now, v.lookedAt
	}
	v.lookedAt = now
	switch silence := now.Sub(v.seenAt); {
	case silence > patience/2:
		return report.Doubt{Text: fmt.Sprintf("No frame has ended for %s or more: the loop is stuck, hidden or stopped. These were its last.", timeText(silence)), Bad: true}
	case now.Sub(v.ranAt) > 2*patience:
		return report.Doubt{Text: "Waiting for its next frame."}
	}
	return report.Doubt{}
}

func (v *loopView) writeRecording(w io.Writer) error {
	if _, err := v.ring.WriteTo(w); !errors.Is(err, capture.ErrIncomplete) { // it still suits a report, and tells a replay why not
		return err
	}
	return nil
}

func (v *loopView) writeReport(w io.Writer) error {
	var recording bytes.Buffer
	if err := v.writeRecording(&recording); err != nil {
		return err
	}
	return report.WritePage(w, "the last seconds", &recording, v.targetHz)
}
