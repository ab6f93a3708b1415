package report

import (
	"cmp"
	"iter"
	"time"

	"github.com/takt/takt/internal/measure"
	"github.com/takt/takt/internal/report/timeline"
)

// unknownCause counts the late frames of a log that has only frame times.
const unknownCause = "unknown"

// standard says what each frame of a stream is held to, and whether it was late. The verdict,
// the counts, the hitches and the plots all take their frames from it, so they cannot disagree.
type standard struct {
	stream  *timeline.Stream
	namedHz float64 // the user's target, or zero
	// displayed is set if the times that are judged are the display's, and not those between presents.
	displayed bool
}

// judgedFrame is a frame whose Length is the time that is judged.
type judgedFrame struct {
	timeline.Frame
	parts  *timeline.Parts // nil unless the log is a recording
	hz     float64         // the frame's target; zero for none
	lateBy time.Duration   // zero unless it made the next frame late
	cause  string
}

func standardFor(stream *timeline.Stream, targetHz float64) standard {
	if stream.Loop != nil {
		return standard{stream: stream, namedHz: cmp.Or(targetHz, stream.Loop.NamedHz)}
	}
	return standard{stream, targetHz, targetHz > 0 && stream.HasDisplayTimes()}
}

// hz returns the stream's chief target, or zero.
func (s standard) hz() float64 {
	if loop := s.stream.Loop; loop != nil {
		return cmp.Or(s.namedHz, loop.UsualHz)
	}
	return s.namedHz
}

func intervalOf(hz float64) time.Duration {
	if hz == 0 {
		return 0
	}
	return time.Duration(1e9 / hz)
}

// frames yields the frames with the times that are judged. One that the display never showed has no such time.
func (s standard) frames() iter.Seq[timeline.Frame] {
	if !s.displayed {
		return s.stream.Frames()
	}
	return func(yield func(timeline.Frame) bool) {
		for f := range s.stream.Frames() {
			if f.Length = s.stream.DisplayTime(f.Index); f.Length > 0 && !yield(f) {
				return
			}
		}
	}
}

// judge takes a recording's own ruling. If there is none, or the user has named another target, it holds the frame's time against that.
func (s standard) judge(f timeline.Frame) judgedFrame {
	j, loop := judgedFrame{Frame: f, hz: s.namedHz}, s.stream.Loop
	var ruling *measure.Late
	if loop != nil {
		j.parts = loop.Parts.At(f.Index)
		ruling = j.parts.Rare().Late
		own := float64(j.parts.Hz)
		chosenLower := own < s.namedHz && (j.parts.Has(timeline.Lowered) || j.parts.Mark == timeline.LowerRate)
		if s.namedHz == 0 || chosenLower || float32(s.namedHz) == j.parts.Hz {
			if j.hz = own; loop.Timed {
				if ruling != nil {
					j.lateBy, j.cause = ruling.By, ruling.Cause.String()
				}
				return j
			}
		}
		if j.parts.Mark != timeline.NoGap || j.parts.Has(timeline.Forced) {
			return j
		}
	}
	target := intervalOf(j.hz)
	if over := f.Length - target; target > 0 && over > measure.Tolerance(target, loop != nil && loop.Hosted) {
		j.lateBy, j.cause = over, s.likelyCause(j.parts, target)
	}
	return j
}

// likelyCause is for a frame that is late by a target which its loop did not know.
func (s standard) likelyCause(parts *timeline.Parts, target time.Duration) string {
	if parts == nil || !s.stream.Loop.Timed {
		return unknownCause
	}
	switch update, draw, _ := parts.Spent(); {
	case parts.Rare().Late != nil:
		return parts.Rare().Late.Cause.String()
	case update+draw >= target && update > draw:
		return measure.Update.String()
	case update+draw >= target:
		return measure.Draw.String()
	case s.stream.Loop.Hosted:
		return measure.Host.String()
	}
	return unknownCause
}
