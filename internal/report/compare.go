package report

import (
	"fmt"
	"slices"
)

// comparison says which of several streams is the smoothest: by p99 and by stutters a minute. It is empty for one stream.
func comparison(streams []*summary, names []string) string {
	if len(streams) < 2 {
		return ""
	}
	if slices.ContainsFunc(streams, func(s *summary) bool { return s.Sampled || s.Seconds == 0 }) {
		return "Not every log has its frames, so none can be called smoother."
	}
	word := "smoother"
	if len(streams) > 2 {
		word = "the smoothest"
	}
	for i, s := range streams {
		beaten := true
		for j, other := range streams {
			beaten = beaten && (i == j || s.isBetterIn(other) && !other.isBetterIn(s))
		}
		if beaten {
			return fmt.Sprintf("%s is %s: %s.", names[i], word, smoothness(slices.Concat(streams[i:i+1], streams[:i], streams[i+1:])))
		}
	}
	if slices.ContainsFunc(streams, func(s *summary) bool { return s.isBetterIn(streams[0]) || streams[0].isBetterIn(s) }) {
		return fmt.Sprintf("No log is %s in every way: %s.", word, smoothness(streams))
	}
	return fmt.Sprintf("They are about as smooth: %s.", smoothness(streams))
}

func (s *summary) stuttersAMinute() figure { return figure(s.Stutters) * 60 / s.Seconds }

// isBetterIn reports whether s is clearly ahead in either figure.
func (s *summary) isBetterIn(other *summary) bool {
	return s.P99 < 0.95*other.P99 || s.stuttersAMinute() < 0.8*other.stuttersAMinute()
}

func smoothness(streams []*summary) string {
	var p99, stutters string
	for i, s := range streams {
		before := []string{"", " against ", " and "}[min(i, 2)]
		p99 += fmt.Sprintf("%s%.1f ms", before, s.P99)
		stutters += fmt.Sprintf("%s%.1f", before, s.stuttersAMinute())
	}
	return "p99 " + p99 + ", and " + stutters + " stutters a minute"
}
