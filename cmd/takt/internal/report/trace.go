package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/takt/takt/cmd/takt/internal/framelog"
)

// writeTrace writes the JSON object form of Chrome's trace-event format, with
// a process for each stream.
func (r *result) writeTrace(w io.Writer) error {
	fmt.Fprint(w, `{"displayTimeUnit":"ms","otherData":{"takt_trace_version":1},"traceEvents":[`)
	for i, s := range r.streams {
		title, err := json.Marshal(s.title())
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
		if loop := s.stream.Loop; loop != nil && len(loop.Zones) > 0 {
			t.thread += len(r.streams)
			t.event("thread_name", "M", 0, `"args":{"name":"zones"}`)
			t.zones(s.stream)
		}
	}
	_, err := fmt.Fprint(w, "\n]}\n")
	return err
}

type track struct {
	w          io.Writer
	id, thread int
}

func (t track) frames(s *summary) {
	var start time.Duration
	for i, frameTime := range s.stream.Times {
		t.event("frame time", "C", start, fmt.Sprintf(`"args":{"ms":%g}`, ms(frameTime)))
		if s.stream.Loop == nil {
			t.slice("frame", start, frameTime, fmt.Sprintf(`"frame":%d`, i+1))
			start += frameTime
			continue
		}
		parts := s.stream.Loop.Parts[i]
		t.slice("frame", start, frameTime, fmt.Sprintf(`"frame":%d,"ticks":%d,"dropped_ticks":%d`, i+1, parts.Ticks, parts.DroppedTicks))
		for _, p := range phases(frameTime, parts, s.stream.Loop.Hosted) {
			if microsBetween(start, p.length) > 0 {
				t.slice(p.name, start, p.length, "")
			}
			start += p.length
		}
	}
}

func (t track) zones(stream *framelog.Stream) {
	var start time.Duration
	left := stream.Loop.Zones
	for i, frameTime := range stream.Times {
		count := 0
		for count < len(left) && left[count].Frame == i {
			count++
		}
		for _, zone := range nested(left[:count], frameTime) {
			name, _ := json.Marshal(zone.Name) // a string always can be
			t.slice(string(name[1:len(name)-1]), start+zone.Offset, zone.Length, "")
		}
		start, left = start+frameTime, left[count:]
	}
}

// nested returns a frame's zones, outer ones first. A viewer needs slices to nest, so one
// that outlasts the zone that it began in, as on another goroutine, is cut short.
func nested(zones []framelog.Zone, frameTime time.Duration) []framelog.Zone {
	zones = slices.Clone(zones)
	slices.Reverse(zones) // of two that are equal, the outer ended last
	slices.SortStableFunc(zones, func(a, b framelog.Zone) int {
		return cmp.Or(cmp.Compare(a.Offset, b.Offset), cmp.Compare(b.Length, a.Length))
	})
	ends := []time.Duration{frameTime}
	for i := range zones {
		z := &zones[i]
		z.Offset = min(max(z.Offset, 0), frameTime)
		for len(ends) > 1 && ends[len(ends)-1] <= z.Offset {
			ends = ends[:len(ends)-1]
		}
		z.Length = min(z.Length, ends[len(ends)-1]-z.Offset)
		ends = append(ends, z.Offset+z.Length)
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
