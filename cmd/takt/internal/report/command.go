// Package report is the "takt report" command: statistics, plots, exports and
// gates for the logs that package framelog reads.
package report

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/takt/takt/cmd/takt/internal/framelog"
	"github.com/takt/takt/cmd/takt/internal/printable"
	"github.com/takt/takt/cmd/takt/internal/progress"
)

// Command holds the command's arguments, tagged for kong.
type Command struct {
	Files   []string `arg:"" name:"file" help:"A takt recording, a PresentMon, OCAT, CapFrameX, FrameView or MangoHud CSV, or a list of frame times in ms. - is standard input."`
	Process string   `placeholder:"NAME" help:"Only this process, by name or ID."`

	JSON  bool   `name:"json" group:"Output" help:"Print JSON instead of the table."`
	HTML  string `name:"html" group:"Output" placeholder:"OUT" help:"Write one self-contained page of plots."`
	CSV   string `name:"csv" group:"Output" placeholder:"OUT" help:"Write the frames as PresentMon-style CSV."`
	Trace string `group:"Output" placeholder:"OUT" help:"Write the frames as Chrome trace JSON, for Perfetto."`

	Gates `group:"Gates (exit 1 if any stream misses one)"`
}

const standardInput = "-"

// export is a file that the user asked for.
type export struct {
	flag, path string
	write      func(*result, io.Writer) error
}

func (c *Command) exports() []export {
	return slices.DeleteFunc([]export{
		{"--html", c.HTML, (*result).writePage},
		{"--csv", c.CSV, (*result).writeCSV},
		{"--trace", c.Trace, (*result).writeTrace},
	}, func(e export) bool { return e.path == "" })
}

// Validate reports bad usage.
func (c *Command) Validate() error {
	if c.CSV != "" && len(c.Files) > 1 {
		return fmt.Errorf("--csv takes one input file, not %d: their streams would run together", len(c.Files))
	}
	taken := slices.Clone(c.Files)
	for _, e := range c.exports() {
		if e.path == standardInput {
			return fmt.Errorf("%s needs a file name: standard output carries the report", e.flag)
		}
		for _, other := range taken {
			if sameFile(e.path, other) {
				return fmt.Errorf("%s %s would overwrite %s, which this command also uses", e.flag, e.path, other)
			}
		}
		taken = append(taken, e.path)
	}
	return c.validate()
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	if errA == nil && errB == nil {
		return os.SameFile(infoA, infoB)
	}
	absA, errA := filepath.Abs(a)
	absB, errB := filepath.Abs(b)
	return errA == nil && errB == nil && absA == absB
}

// result is everything that the outputs show.
type result struct {
	streams  []*summary   // file by file, each file's longest first
	files    [][]*summary // the same, grouped
	warnings []string
	checks   []check
}

// Run prints the report to stdout, and warnings and progress to stderr. A
// missed gate is an error, returned once every output has been written.
func (c *Command) Run(stdout, stderr io.Writer) error {
	var r result
	for _, path := range c.Files {
		if err := r.addFile(path, c.Process, stderr); err != nil {
			return err
		}
	}
	r.checks = c.check(r.streams)

	show := r.writeTable
	if c.JSON {
		show = r.writeJSON
	}
	return errors.Join(show(stdout), r.export(c.exports()), missed(r.checks))
}

// export goes on after a file that fails, but not after an interrupt.
func (r *result) export(exports []export) error {
	var failures []error
	for _, e := range exports {
		err := replaceFile(e.path, func(w io.Writer) error { return e.write(r, w) })
		if err != nil {
			failures = append(failures, fmt.Errorf("%s %s: %w", e.flag, e.path, err))
		}
		if errors.Is(err, errInterrupted) {
			break
		}
	}
	return errors.Join(failures...)
}

func (r *result) addFile(path, process string, stderr io.Writer) error {
	log, err := readLog(path, stderr)
	if err != nil {
		return err
	}
	for _, warning := range log.Warnings {
		fmt.Fprintln(stderr, "warning:", printable.Text(warning))
	}
	r.warnings = append(r.warnings, log.Warnings...)
	streams, err := log.Select(process)
	if err != nil {
		return fmt.Errorf("%s: %w", printable.Text(path), err)
	}
	var file []*summary
	for _, stream := range streams {
		s := summarise(stream)
		s.File, s.Format = path, log.Format
		file = append(file, s)
	}
	r.streams, r.files = append(r.streams, file...), append(r.files, file)
	return nil
}

// longest returns each file's longest stream: those shown side by side.
func (r *result) longest() (streams []*summary) {
	for _, file := range r.files {
		streams = append(streams, file[0])
	}
	return streams
}

func readLog(path string, stderr io.Writer) (*framelog.Log, error) {
	name, file := "standard input", os.Stdin
	if path != standardInput {
		var err error
		if file, err = os.Open(path); err != nil {
			return nil, err
		}
		defer func() { _ = file.Close() }()
		name = printable.Text(path)
	}
	var size int64
	if info, err := file.Stat(); err == nil {
		size = info.Size()
	}
	status := progress.New(stderr)
	p := &progressReader{r: file, name: name, size: size, show: status.Show}
	defer status.Done()
	return framelog.Read(name, p)
}
