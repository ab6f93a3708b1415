package report

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"time"

	"github.com/takt/takt/capture"
	"github.com/takt/takt/internal/measure"
	"github.com/takt/takt/internal/report/timeline"
)

// This file has what the live page takes from the report.

const (
	shownFor = 10 * time.Second
	// judgedFor is the span that stands for the present. In that time one hitch is under 1% of a game's frames.
	judgedFor = 2 * time.Second
)

// WritePage writes what "takt report --html" would for all that a ring holds.
func WritePage(w io.Writer, ring *capture.Ring) error {
	stream, warnings, err := timeline.ReadRows(ring.Latest(math.MaxInt64))
	if err != nil {
		return err
	}
	return Page{Files: [][]*Summary{{Summarise("the last seconds", stream, 0)}}, Warnings: warnings}.Write(w)
}

// recentPage is what recent.html shows.
type recentPage struct {
	// Now is the verdict on the present, and Earlier is on the trouble in all of the plot.
	Now, Earlier    measure.Verdict
	NowSpan, Covers string
	Figures         [][]string
	Span            time.Duration
	Plot            *chart
	CutOff          bool // the plot lacks the top of a frame
	PartKeys        []string
	Causes          []CommonCause
	Advice          []advice
	CloseUps        []closeUp
}

// WriteRecent writes the live page's view of a ring.
func WriteRecent(w io.Writer, ring *capture.Ring) error {
	const mostCloseUps = 4
	reader := ring.Latest(shownFor)
	stream, _, err := timeline.ReadRows(reader)
	if errors.Is(err, timeline.ErrNoFrames) {
		var page recentPage
		page.Now.Add(measure.Unknown, "No frame has ended yet. Either the game is still loading, or the ring is not one of its loop's observers.")
		return templates().ExecuteTemplate(w, "recent.html", page)
	} else if err != nil {
		return err
	}
	silence := reader.Silence()
	if frames := stream.Len(); silence.Length == 0 && frames > 1 { // the latest frame is judged when the next one ends
		stream = stream.Between(0, stream.Total-stream.Time(frames-1))
	}
	s := figuresOf(stream, 0)
	page := recentPage{Span: shownFor, PartKeys: partKeys(s), Causes: s.causes, Advice: adviceFor([]*Summary{s}), CloseUps: closeUps(s, seriesClass(0), mostCloseUps)}
	end := stream.Total // a ring has no gaps
	page.Covers = fmt.Sprintf("The last %.0f s", math.Ceil(min(end, shownFor).Seconds()))
	present := s.standard.gather(end-judgedFor, end)
	if present.latest != nil {
		s.TargetFPS = Figure(present.latest.hz)
	}
	page.Plot = partsPlot(s, end)
	page.CutOff = float64(s.Max) > page.Plot.down.most

	clock := pageClock{end + silence.Length}
	page.judgeNow(s.standard, present, silence, clock)
	page.Earlier = s.trouble(end, clock)
	for i := range page.CloseUps {
		page.CloseUps[i].Open, page.CloseUps[i].At = true, Unknown()
	}
	shown := []string{LabelAverage, LabelP99, LabelLongest, LabelLate, LabelHeadroom, LabelDroppedTicks, LabelToScreen}
	for _, line := range SideBySide(s) {
		if slices.Contains(shown, line[0]) && silence.Length == 0 {
			page.Figures = append(page.Figures, line)
		}
	}
	return templates().ExecuteTemplate(w, "recent.html", page)
}

// pageClock is the present, as a time of the stream.
type pageClock struct{ now time.Duration }

func (c pageClock) ago(at time.Duration) string {
	if age := c.now - at; age >= 50*time.Millisecond {
		return fmt.Sprintf("%.1f s ago", age.Seconds())
	}
	return "now"
}

// until says when a hitch ended, after a comma.
func (c pageClock) until(w WorstFrame) string {
	return ", until " + c.ago(time.Duration((w.At+w.Time/1000)*Figure(time.Second)))
}

// judgeNow gives the verdict on the present. After a silence, the latest frames say nothing about that.
func (page *recentPage) judgeNow(s standard, present *evidence, silence capture.Silence, clock pageClock) {
	v, silentFor := &page.Now, math.Floor(silence.Length.Seconds())
	switch {
	case silence.Stack.State != "":
		v.Add(measure.Failed, "A frame has not ended for %.0f s%s.", silentFor, stuckIn(s.stream))
	case silence.Stuck:
		v.Add(measure.Failed, "A frame has not ended for %.0f s: the game is hung, loading or hidden, or its engine has stopped for lack of focus.", silentFor)
	case silence.Length > 0:
		v.Add(measure.Unknown, "No frame has come for %.0f s: the loop has ended, or is not being run.", silentFor)
	case present.latest == nil && present.loading > 0:
		v.Add(measure.Unknown, "The game is loading.")
	default:
		page.NowSpan = fmt.Sprintf("The last %.0f s", judgedFor.Seconds())
		s.addRates(v, present, present.latest)
		s.addHang(v, present, clock.until)
		present.addTicksAndStates(v, true)
	}
	if silence.Length > 0 {
		page.Covers += " that it ran"
	}
	if panicked := s.stream.Loop.Panicked; panicked > 0 {
		v.Add(measure.Failed, "The game panicked in frame %d.", panicked)
	}
}

// trouble says what happened in all of the plot, and how long ago.
func (s *Summary) trouble(end time.Duration, clock pageClock) (v measure.Verdict) {
	const mostSpells = 3
	spells := s.standard.lateSpells()
	for _, spell := range spells[max(len(spells)-mostSpells, 0):] {
		var frames measure.RateTally
		for _, r := range s.standard.gather(spell.from, spell.to).rates {
			frames.Merge(r.RateTally)
		}
		since := "From " + clock.ago(spell.from) + " until"
		if spell.from == 0 { // it may have begun before the plot
			since = "Until"
		}
		v.Add(measure.Remark, "%s %s, %s, and it averaged %.0f frames a second.", since, clock.ago(spell.to), lateText(frames), frames.Average())
	}
	all := s.standard.gather(0, end)
	s.addWorst(&v, all, clock.until)
	all.addTicksAndStates(&v, false)
	return v
}

// spell is a run of trouble: two or more late frames, with under a second between one and the next.
type spell struct {
	from, to time.Duration
	late     int
}

func (s standard) lateSpells() (spells []spell) {
	for f := range s.frames() {
		if s.judge(f).lateBy == 0 {
			continue
		}
		if len(spells) == 0 || f.At-spells[len(spells)-1].to >= time.Second {
			spells = append(spells, spell{from: f.At})
		}
		last := &spells[len(spells)-1]
		last.to, last.late = f.At+f.Length, last.late+1
	}
	return slices.DeleteFunc(spells, func(s spell) bool { return s.late < 2 })
}
