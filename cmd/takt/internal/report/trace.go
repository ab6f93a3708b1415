package report

import (
	"encoding/json"
	"fmt"
	"io"
	"time"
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
		t := track{w, i + 1}
		fmt.Fprintf(w, "\n"+`{"name":"process_name","ph":"M","pid":%d,"tid":%[1]d,"ts":0,"args":{"name":%s}}`, t.id, title)
		t.event("thread_name", "M", 0, `"args":{"name":"frames"}`)
		t.frames(s)
	}
	_, err := fmt.Fprint(w, "\n]}\n")
	return err
}

type track struct {
	w  io.Writer
	id int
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

// microsBetween truncates both ends to whole microseconds, not the length, so
// that slices meet and nest exactly even in a viewer that adds floats.
func microsBetween(start, length time.Duration) int64 {
	return (start + length).Microseconds() - start.Microseconds()
}

func (t track) slice(name string, start, length time.Duration, args string) {
	t.event(name, "X", start, fmt.Sprintf(`"dur":%d,"args":{%s}`, microsBetween(start, length), args))
}

func (t track) event(name, kind string, at time.Duration, rest string) {
	fmt.Fprintf(t.w, ",\n"+`{"name":"%s","ph":"%s","pid":%d,"tid":%[3]d,"ts":%d,%s}`, name, kind, t.id, at.Microseconds(), rest)
}
