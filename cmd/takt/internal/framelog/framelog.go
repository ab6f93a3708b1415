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

	"github.com/takt/takt/internal/report/timeline"
)

// Limits, all far above any real log. Reading stops with an error as soon as a file exceeds one.
const (
	maxLineBytes     = 1 << 20
	maxPreambleLines = 1000
	maxLines         = timeline.MaxFrames
	maxStreams       = 10_000
	maxNameBytes     = 1024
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
	Streams  []*timeline.Stream // never empty; the one with most frames is first
	Warnings []string           // each starts with the file's name
}

func (l *Log) warner(name string) func(string) {
	return func(message string) { l.Warnings = append(l.Warnings, name+": "+message) }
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
	slices.SortStableFunc(log.Streams, func(a, b *timeline.Stream) int { return cmp.Compare(len(b.Times), len(a.Times)) })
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
		cause = path.Err // A PathError would repeat the name.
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
