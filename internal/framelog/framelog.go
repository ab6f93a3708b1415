// Package framelog reads frame-time logs: the PresentMon family, CapFrameX, MangoHud,
// FRAPS, Unreal, plain lists and tables, and takt's own recordings, as their tools wrote them or as a
// spreadsheet saved them. It reads in one pass and keeps only the figures.
package framelog

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"time"
)

// Limits, all far above any real log. A file beyond one is refused there and then.
const (
	maxLineBytes     = 1 << 20
	maxPreambleLines = 1000
	maxLines         = 50_000_000
	maxStreams       = 10_000
	maxNameBytes     = 1024
	maxTotal         = 100 * 365 * 24 * time.Hour // Keeps every sum of frame times inside an int64.
)

// Format names a kind of log.
type Format string

// The formats that Read knows.
const (
	PresentMon Format = "presentmon"
	MangoHud   Format = "mangohud"
	List       Format = "list"
	Recording  Format = "takt"
	CapFrameX  Format = "capframex"
)

// Log is the content of one file.
type Log struct {
	Format   Format
	Streams  []*Stream // never empty; the one with most frames is first
	Warnings []string  // each starts with the file's name
}

func (l *Log) warner(name string) func(string) {
	return func(message string) { l.Warnings = append(l.Warnings, name+": "+message) }
}

// Select returns the streams that match a process and a swap chain, or an
// error that lists those there are. An empty name matches all.
func (l *Log) Select(process, swapChain string) ([]*Stream, error) {
	streams, err := choose(l.Streams, "process", process, (*Stream).Matches, func(s *Stream) string { return s.Process })
	if err != nil {
		return nil, err
	}
	return choose(streams, "swap chain", swapChain, (*Stream).HasSwapChain, func(s *Stream) string { return s.SwapChain })
}

func choose(streams []*Stream, what, want string, matches func(*Stream, string) bool, name func(*Stream) string) ([]*Stream, error) {
	const mostListed = 20
	var matched []*Stream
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

// Read reads a log of any format. Errors and warnings start with name, and
// with the line where there is one.
func Read(name string, r io.Reader) (*Log, error) { return ReadWith(name, r, Options{}) }

// Options say what a log does not, or overrule it. A recording needs none.
type Options struct {
	// Unit is that of the frame times.
	Unit time.Duration
	// Column is the name of a table's column that holds the frame times or a clock, or its number from 1.
	Column string
}

// ReadWith is Read with options.
func ReadWith(name string, r io.Reader, o Options) (*Log, error) {
	decoded, err := decode(bufio.NewReader(r))
	if err != nil {
		return nil, fileError(name, err)
	}
	text := bufio.NewReader(decoded)
	if o.Column != "" && (isRecording(text) || isJSON(text)) {
		return nil, fileError(name, errors.New("--column is only for a table, and this is a recording or JSON"))
	}
	if isRecording(text) {
		return readRecording(name, text)
	}
	if isJSON(text) {
		return readCapFrameX(name, text, o.Unit)
	}
	log, err := readTable(newLines(name, text), o)
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(log.Streams, func(a, b *Stream) int { return cmp.Compare(len(b.Times), len(a.Times)) })
	return log, nil
}

// FrameTimes returns the frame times of the longest stream in a file, or of
// the longest of process if that is not empty, and any warnings about the file.
func FrameTimes(path, process string) (times []time.Duration, warnings []string, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = file.Close() }()
	log, err := Read(path, file)
	if err != nil {
		return nil, nil, err
	}
	streams, err := log.Select(process, "")
	if err != nil {
		return nil, nil, fileError(path, err)
	}
	return streams[0].Times, log.Warnings, nil
}

func fileError(name string, cause error) error {
	if path, ok := errors.AsType[*fs.PathError](cause); ok {
		cause = path.Err // It would give the name a second time.
	}
	return fmt.Errorf("%s: %w", name, cause)
}

func lineError(name string, line int, cause error) error {
	return fmt.Errorf("%s: line %d: %w", name, line, cause)
}

// excerpt quotes text from a file for a message, short and safe to print.
func excerpt(text []byte) string {
	const most = 40
	if len(text) > most {
		return fmt.Sprintf("%q...", text[:most])
	}
	return fmt.Sprintf("%q", text)
}
