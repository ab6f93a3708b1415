package logreport

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/report"
	"github.com/takt/takt/internal/report/timeline"
)

// writeTrace writes the JSON object form of Chrome's trace-event format, with
// a process for each stream.
func (r *result) writeTrace(w io.Writer) error {
	fmt.Fprint(w, `{"displayTimeUnit":"ms","otherData":{"takt_trace_version":1},"traceEvents":[`)
	for i, s := range r.streams {
		title, err := json.Marshal(s.Title())
		if err != nil {
			return err
		}
		if i > 0 {
			fmt.Fprint(w, ",")
		}
		t := track{w, i + 1, i + 1}
		fmt.Fprintf(w, "\n"+`{"name":"process_name","ph":"M","pid":%d,"tid":%[1]d,"ts":0,"args":{"name":%s}}`, t.id, title)
		t.event("thread_name", "M", 0, `"args":{"name":"frames"}`)
		t.frames(s)
		if loop := s.Stream.Loop; loop != nil && loop.Parts.Any(func(p *timeline.Parts) bool { return len(p.Rare().Zones) > 0 }) {
			t.thread += len(r.streams)
			t.event("thread_name", "M", 0, `"args":{"name":"zones"}`)
			t.zones(s.Stream)
		}
	}
	_, err := fmt.Fprint(w, "\n]}\n")
	return err
}

type track struct {
	w          io.Writer
	id, thread int
}

func (t track) frames(s *report.Summary) {
	loop := s.Stream.Loop
	for f := range s.Stream.Frames() {
		t.event("frame time", "C", f.At, fmt.Sprintf(`"args":{"ms":%g}`, report.Milliseconds(f.Length)))
		if loop == nil {
			t.slice("frame", f.At, f.Length, fmt.Sprintf(`"frame":%d`, f.Number))
			continue
		}
		parts := loop.Parts.At(f.Index)
		args := fmt.Sprintf(`"frame":%d,"ticks":%d,"dropped_ticks":%d`, f.Number, parts.Ticks, parts.Rare().DroppedTicks)
		if late := parts.Rare().Late; late != nil {
			args += fmt.Sprintf(`,"cause":"%v","stack":"%s"`, late.Cause, jsonText(late.Stack.Functions))
		} else if parts.Mark != timeline.NoGap {
			args += fmt.Sprintf(`,"mark":"%s"`, report.GapName(parts.Mark))
		}
		t.slice("frame", f.At, f.Length, args)
		start := f.At
		for _, p := range report.Phases(f.Length, parts, loop.Hosted) {
			if microsBetween(start, p.Length) > 0 {
				t.slice(p.Name, start, p.Length, "")
			}
			start += p.Length
		}
	}
}

// jsonText returns what goes between the quotes of a JSON string.
func jsonText(text string) string {
	quoted, _ := json.Marshal(text) // marshalling a string cannot fail
	return string(quoted[1 : len(quoted)-1])
}

func (t track) zones(stream *timeline.Stream) {
	for f := range stream.Frames() {
		for _, zone := range nested(stream.Loop.Parts.At(f.Index).Rare().Zones, f.Length) {
			t.slice(jsonText(zone.Name), f.At+zone.Start, zone.Length, "")
		}
	}
}

// nested returns a frame's zones, outer ones first. A viewer needs slices to nest, so a zone
// that outlasts its enclosing zone, as on another goroutine, is cut short.
func nested(zones []takt.Span, frameTime time.Duration) []takt.Span {
	zones = slices.Clone(zones)
	slices.Reverse(zones) // zones are listed as they end, so this puts the outer of two equal zones first
	slices.SortStableFunc(zones, func(a, b takt.Span) int {
		return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(b.Length, a.Length))
	})
	ends := []time.Duration{frameTime}
	for i := range zones {
		z := &zones[i]
		z.Start = min(max(z.Start, 0), frameTime)
		for len(ends) > 1 && ends[len(ends)-1] <= z.Start {
			ends = ends[:len(ends)-1]
		}
		z.Length = min(z.Length, ends[len(ends)-1]-z.Start)
		ends = append(ends, z.Start+z.Length)
	}
	return zones
}

// microsBetween truncates both ends to whole microseconds, not the length, so
// that slices meet and nest exactly even in a viewer that adds floats.
func microsBetween(start, length time.Duration) int64 {
	return (start + length).Microseconds() - start.Microseconds()
}

func (t track) slice(name string, start, length time.Duration, args string) {
	t.event(name, "X", start, fmt.Sprintf(`"dur":%d,"args":{%s}`, microsBetween(start, length), args))
}

func (t track) event(name, kind string, at time.Duration, rest string) {
	fmt.Fprintf(t.w, ",\n"+`{"name":"%s","ph":"%s","pid":%d,"tid":%d,"ts":%d,%s}`, name, kind, t.id, t.thread, at.Microseconds(), rest)
}
