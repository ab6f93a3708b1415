// Package timeline holds the frames of a log in order of time, with the gaps between them,
// and reads them from a takt recording.
package timeline

import (
	"errors"
	"iter"
	"time"
)

// Stream is the frames of one swap chain of one process. Its names come from
// the file, so they need escaping wherever they are shown.
type Stream struct {
	Process, ProcessID, SwapChain string

	Total   time.Duration // the sum of the frame times, of which none is negative
	Gaps    []Gap         // in order
	Sampled bool          // the rows are periodic samples, not every frame

	Display Display
	Loop    *Loop // nil unless the log is a takt recording

	// Whole is the stream that Between narrowed, or nil. Earlier counts Whole's frames before the narrowed span.
	Whole   *Stream
	Earlier int

	times  Column[time.Duration] // of the stored frames, which narrowed streams share
	picked selection
	count  int
}

// Gap is time between two of a stream's frames. It moves the later ones' times and numbers.
type Gap struct {
	Kind   GapKind
	Before int // a frame's index, or the number of frames
	Length time.Duration
	Frames int64
}

// GapKind says what was in a Gap.
type GapKind uint8

// The kinds of gap.
const (
	NoGap      GapKind = iota
	Outside            // before the recording began, or outside the span that was asked for
	Lost               // frames that the log should have
	Unsampled          // the time between samples
	Load               // a frame that was followed by Reset
	LowerRate          // frames that were on time at a rate that the game chose
	Unfinished         // after the last frame of a recording that is cut short, or whose next frame never ended
)

// Frame is one of a stream's frames.
type Frame struct {
	Index      int   // from 0
	Number     int64 // from 1; in a recording, the loop's own
	At, Length time.Duration
}

// Limits, far above any real log.
const (
	MaxFrames = 50_000_000
	MaxTotal  = 100 * 365 * 24 * time.Hour // keeps every sum of frame times inside an int64
)

// ErrTooLong is the error for a stream longer than MaxTotal.
var ErrTooLong = errors.New("the frame times add up to more than 100 years")

// Len returns the number of frames.
func (s *Stream) Len() int { return s.count }

// Time returns the frame time of frame i.
func (s *Stream) Time(i int) time.Duration { return s.times.At(s.Stored(i)) }

// Add appends a frame.
func (s *Stream) Add(frameTime time.Duration) error {
	if frameTime > MaxTotal-s.Total {
		return ErrTooLong
	}
	s.times.Add(frameTime)
	s.count++
	s.Total += frameTime
	return nil
}

// AddGap appends a gap, or extends the last gap if it has the same kind and place.
func (s *Stream) AddGap(gap Gap) {
	if last := len(s.Gaps) - 1; last >= 0 && s.Gaps[last].Before == gap.Before && s.Gaps[last].Kind == gap.Kind {
		s.Gaps[last].Length += gap.Length
		s.Gaps[last].Frames += gap.Frames
	} else {
		s.Gaps = append(s.Gaps, gap)
	}
}

// walk visits the gaps and frames in order of time, until frame reports false.
func (s *Stream) walk(gap func(Gap, time.Duration), frame func(Frame) bool) {
	next, gaps := Frame{Number: 1}, s.Gaps
	for ; ; next.Index, next.Number, next.At = next.Index+1, next.Number+1, next.At+next.Length {
		for ; len(gaps) > 0 && gaps[0].Before == next.Index; gaps = gaps[1:] {
			gap(gaps[0], next.At)
			next.Number, next.At = next.Number+gaps[0].Frames, next.At+gaps[0].Length
		}
		if next.Index == s.count {
			return
		}
		next.Length = s.Time(next.Index)
		if !frame(next) {
			return
		}
	}
}

// Frames yields the frames, each at its own time.
func (s *Stream) Frames() iter.Seq[Frame] {
	return func(yield func(Frame) bool) { s.walk(func(Gap, time.Duration) {}, yield) }
}

// EachGap calls visit with each gap and when it began.
func (s *Stream) EachGap(visit func(gap Gap, at time.Duration)) {
	if len(s.Gaps) > 0 {
		s.walk(visit, func(Frame) bool { return true })
	}
}

// SumOf adds up the gaps of one kind.
func (s *Stream) SumOf(kind GapKind) (sum Gap) {
	for _, gap := range s.Gaps {
		if gap.Kind == kind {
			sum = Gap{Kind: kind, Length: sum.Length + gap.Length, Frames: sum.Frames + gap.Frames}
		}
	}
	return sum
}

// Span returns when the stream begins and ends.
func (s *Stream) Span() (from, to time.Duration) {
	to = s.Total
	for i, gap := range s.Gaps {
		if i == 0 && gap.Kind == Outside && gap.Before == 0 {
			from = gap.Length
		} else if gap.Kind == Outside {
			continue
		}
		to += gap.Length
	}
	return from, to
}

// Between returns the frames that overlap a span of time.
func (s *Stream) Between(from, to time.Duration) *Stream {
	var earlier int
	some := s.keep(func(at, length time.Duration, index int, kind GapKind) GapKind {
		before := at < from && at+length <= from
		if before && kind == NoGap {
			earlier = index + 1
		}
		if before || at >= to {
			return Outside
		}
		return kind
	})
	some.Whole, some.Earlier = s, earlier
	return some
}

// Unmarked returns the stream without its loads and its frames at a lower rate,
// or s itself if that would leave out no frame or every frame.
func (s *Stream) Unmarked() *Stream {
	if s.Loop == nil || !s.Loop.Parts.Any(func(p *Parts) bool { return p.Mark != NoGap }) {
		return s
	}
	rest := s.keep(func(_, _ time.Duration, i int, kind GapKind) GapKind {
		if kind == NoGap {
			return s.Loop.Parts.At(i).Mark
		}
		return kind
	})
	if rest.count == 0 {
		return s
	}
	return rest
}

// keep returns a view of s in which each frame and gap has the kind that choose gives. A frame has
// the kind NoGap, and becomes a gap if it is given another.
func (s *Stream) keep(choose func(at, length time.Duration, index int, kind GapKind) GapKind) *Stream {
	kept := *s
	kept.picked, kept.count, kept.Total, kept.Gaps = nil, 0, 0, nil
	s.walk(func(gap Gap, at time.Duration) {
		kept.AddGap(Gap{choose(at, gap.Length, gap.Before, gap.Kind), kept.count, gap.Length, gap.Frames})
	}, func(f Frame) bool {
		if kind := choose(f.At, f.Length, f.Index, NoGap); kind != NoGap {
			kept.AddGap(Gap{kind, kept.count, f.Length, 1})
		} else {
			kept.picked = kept.picked.with(kept.count, s.Stored(f.Index))
			kept.count, kept.Total = kept.count+1, kept.Total+f.Length
		}
		return true
	})
	if s.Loop != nil {
		kept.Loop = new(*s.Loop)
		kept.Loop.Parts = s.Loop.Parts.pick(kept.picked, kept.count)
	}
	return &kept
}
