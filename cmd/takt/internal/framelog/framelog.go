// Package framelog reads frame-time logs: the PresentMon family, CapFrameX, MangoHud,
// FRAPS, Unreal, plain lists and tables, and takt's own recordings, as their tools wrote them or as a
// spreadsheet saved them. It reads in one pass and keeps only the figures.
package framelog

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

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
	// Rates says that the numbers are frames a second, and not times.
	Rates bool
	// Column is the name of a table's column that holds the frame times or a clock, or its number from 1.
	Column string
}

// ReadWith is Read with options.
func ReadWith(name string, r io.Reader, o Options) (*Log, error) {
	// The bytes of a file without a byte-order mark are left as they are.
	text := bufio.NewReader(transform.NewReader(bufio.NewReaderSize(r, 64<<10), unicode.BOMOverride(transform.Nop)))
	switch recording, json := isRecording(text), isJSON(text); {
	case (recording || json) && (o.Column != "" || o.Rates):
		return nil, fileError(name, errors.New("--column and --unit fps are only for a table, and this is a recording or JSON"))
	case json:
		return readCapFrameX(name, text, o)
	case recording:
		return readRecording(name, text)
	}
	return readTable(newLines(name, text), o)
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
	for f := range streams[0].Frames() {
		times = append(times, f.Length)
	}
	return times, log.Warnings, nil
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
func excerpt[T string | []byte](text T) string {
	const most = 40
	if len(text) > most {
		return fmt.Sprintf("%q...", text[:most])
	}
	return fmt.Sprintf("%q", text)
}
