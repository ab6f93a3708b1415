package logreport

import (
	"fmt"
	"slices"

	"github.com/takt/takt/internal/report"
)

// comparison says which of several streams is the smoothest: by p99 and by stutters a minute. It is empty for one stream.
func comparison(streams []*report.Summary) string {
	if len(streams) < 2 {
		return ""
	}
	if slices.ContainsFunc(streams, func(s *report.Summary) bool { return s.Sampled || s.Seconds == 0 }) {
		return "Not every log has its frames, so none can be called smoother."
	}
	word := "smoother"
	if len(streams) > 2 {
		word = "the smoothest"
	}
	for i, s := range streams {
		beaten := true
		for j, other := range streams {
			beaten = beaten && (i == j || isAhead(s, other) && !isAhead(other, s))
		}
		if beaten {
			return fmt.Sprintf("%s is %s: %s.", report.FileNames(streams)[i], word, smoothness(slices.Concat(streams[i:i+1], streams[:i], streams[i+1:])))
		}
	}
	if slices.ContainsFunc(streams, func(s *report.Summary) bool { return isAhead(s, streams[0]) || isAhead(streams[0], s) }) {
		return fmt.Sprintf("No log is %s in every way: %s.", word, smoothness(streams))
	}
	return fmt.Sprintf("They are about as smooth: %s.", smoothness(streams))
}

func stuttersAMinute(s *report.Summary) report.Figure {
	return report.Figure(s.Stutters) * 60 / s.Seconds
}

// isAhead reports whether s is clearly better than other in either figure.
func isAhead(s, other *report.Summary) bool {
	return s.P99 < 0.95*other.P99 || stuttersAMinute(s) < 0.8*stuttersAMinute(other)
}

func smoothness(streams []*report.Summary) string {
	var p99, stutters string
	for i, s := range streams {
		before := []string{"", " against ", " and "}[min(i, 2)]
		p99 += fmt.Sprintf("%s%.1f ms", before, s.P99)
		stutters += fmt.Sprintf("%s%.1f", before, stuttersAMinute(s))
	}
	return "p99 " + p99 + ", and " + stutters + " stutters a minute"
}
