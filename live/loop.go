package live

import (
	"bytes"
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
	if recent.LastFrame != v.lastFrame {
		v.lastFrame, v.seenAt, v.interval = recent.LastFrame, time.Now(), recent.Interval
	}
	var trouble string
	if silence := time.Since(v.seenAt); silence > max(time.Second, 3*v.interval) {
		trouble = fmt.Sprintf("No frame has ended for %s or more: the loop is stuck, hidden or stopped. These were its last.", timeText(silence))
	}
	html, err := recent.HTML(span, trouble)
	if err == nil {
		_, err = io.WriteString(w, string(html))
	}
	return err
}

func (v *loopView) writeRecording(w io.Writer) error {
	_, err := v.ring.WriteTo(w)
	return err
}

func (v *loopView) writeReport(w io.Writer) error {
	var recording bytes.Buffer
	if err := v.writeRecording(&recording); err != nil {
		return err
	}
	return report.WritePage(w, "the last seconds", &recording, v.targetHz)
}
