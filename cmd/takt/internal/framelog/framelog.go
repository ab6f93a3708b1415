// Package framelog reads frame-time logs: the PresentMon family, MangoHud,
// plain lists and takt's own recordings, as their tools wrote them or as a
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
	"strings"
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
)

// Log is the content of one file.
type Log struct {
	Format   Format
	Streams  []*Stream // never empty; the one with most frames is first
	Warnings []string  // each starts with the file's name
}

// Stream is the frames of one swap chain of one process. Its names come from
// the file, so they need escaping wherever they are shown.
type Stream struct {
	Process, ProcessID, SwapChain string

	Times   []time.Duration // never empty, never negative
	Total   time.Duration   // the sum of Times
	Sampled bool            // the rows are periodic samples, not every frame

	// Each of these is nil if the log lacks it, and otherwise parallel to Times.
	NotDisplayed     []bool
	DisplayedMs      []float32 // NaN where unknown
	AnimationErrorMs []float32 // NaN where unknown

	Loop *Loop // nil unless the log is a takt recording
}

var errTooLong = errors.New("the frame times add up to more than 100 years")

func (s *Stream) add(frameTime time.Duration) error {
	if frameTime > maxTotal-s.Total {
		return errTooLong
	}
	s.Times = append(s.Times, frameTime)
	s.Total += frameTime
	return nil
}

// Matches reports whether name is the stream's process, by name (in any case,
// with or without ".exe") or by ID. An empty name matches every stream.
func (s *Stream) Matches(name string) bool {
	return name == "" || name == s.ProcessID ||
		strings.EqualFold(name, s.Process) || strings.EqualFold(name+".exe", s.Process)
}

// Select returns the streams that match process, or an error that lists the
// processes there are.
func (l *Log) Select(process string) ([]*Stream, error) {
	const mostListed = 20
	var matched []*Stream
	var others []string
	for _, s := range l.Streams {
		if s.Matches(process) {
			matched = append(matched, s)
		} else if s.Process != "" && len(others) < mostListed && !slices.Contains(others, s.Process) {
			others = append(others, s.Process)
		}
	}
	switch {
	case len(matched) > 0:
		return matched, nil
	case len(others) == 0:
		return nil, fmt.Errorf("no process %q: the log does not name its process", process)
	default:
		return nil, fmt.Errorf("no process %q: the log has %q", process, others)
	}
}

// Read reads a log of any format. Errors and warnings start with name, and
// with the line where there is one.
func Read(name string, r io.Reader) (*Log, error) {
	decoded, err := decode(bufio.NewReader(r))
	if err != nil {
		return nil, fileError(name, err)
	}
	text := bufio.NewReader(decoded)
	if isRecording(text) {
		return readRecording(name, text)
	}
	log, err := readTable(newLines(name, text))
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
	streams, err := log.Select(process)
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
