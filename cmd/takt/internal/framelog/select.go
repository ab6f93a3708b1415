package framelog

import (
	"fmt"
	"slices"
	"strings"

	"github.com/takt/takt/internal/report/timeline"
)

// Select returns the streams that match a process and a swap chain, or an
// error that lists those there are. An empty name matches all.
func (l *Log) Select(process, swapChain string) ([]*timeline.Stream, error) {
	streams, err := choose(l.Streams, "process", process, isProcess, func(s *timeline.Stream) string { return s.Process })
	if err != nil {
		return nil, err
	}
	return choose(streams, "swap chain", swapChain, hasSwapChain, func(s *timeline.Stream) string { return s.SwapChain })
}

func choose(streams []*timeline.Stream, what, want string, matches func(*timeline.Stream, string) bool, name func(*timeline.Stream) string) ([]*timeline.Stream, error) {
	const mostListed = 20
	var matched []*timeline.Stream
	var others []string
	for _, s := range streams {
		if matches(s, want) {
			matched = append(matched, s)
		} else if name(s) != "" && len(others) < mostListed && !slices.Contains(others, name(s)) {
			others = append(others, name(s))
		}
	}
	switch {
	case len(matched) > 0:
		return matched, nil
	case len(others) == 0:
		return nil, fmt.Errorf("no %s %q: the log does not name its %[1]s", what, want)
	}
	return nil, fmt.Errorf("no %s %q: the log has %q", what, want, others)
}

// isProcess reports whether name is the stream's process, by name (in any case,
// with or without ".exe") or by ID. An empty name matches every stream.
func isProcess(s *timeline.Stream, name string) bool {
	return name == "" || name == s.ProcessID ||
		strings.EqualFold(name, s.Process) || strings.EqualFold(name+".exe", s.Process)
}

// hasSwapChain compares addresses in any case, with or without 0x and leading zeros. An empty one matches every stream.
func hasSwapChain(s *timeline.Stream, address string) bool {
	digits := func(text string) string {
		return strings.TrimLeft(strings.TrimPrefix(strings.ToLower(text), "0x"), "0")
	}
	return address == "" || s.SwapChain != "" && digits(address) == digits(s.SwapChain)
}
