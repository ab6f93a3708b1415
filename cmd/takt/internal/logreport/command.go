// Package logreport is the "takt report" command: statistics, plots, exports and
// gates for the logs that package framelog reads.
package logreport

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"syscall"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/cmd/takt/internal/framelog"
	"github.com/takt/takt/cmd/takt/internal/progress"
	"github.com/takt/takt/internal/report"
	"github.com/takt/takt/internal/report/timeline"
	"github.com/takt/takt/internal/sys/replace"
)

// Command holds the command's arguments, tagged for kong.
type Command struct {
	Files  []string  `arg:"" name:"file" help:"A takt recording; a log of PresentMon, OCAT, CapFrameX, FrameView, MangoHud, FRAPS or Unreal; or a list of frame times. - is standard input."`
	Target takt.Rate `placeholder:"HZ" help:"The frame rate that the game aims for, such as 60. A recording knows its own."`
	Unit   string    `enum:",ns,us,ms,s,fps" default:"" placeholder:"UNIT" help:"The unit of the frame times, whatever the log says: ns, us, ms or s; or fps, if they are rates."`

	Column    string         `group:"Selection" placeholder:"NAME" help:"The table's column that holds the frame times, or a clock: its name, or its number from 1."`
	Process   string         `group:"Selection" placeholder:"NAME" help:"Only this process, by name or ID."`
	SwapChain string         `group:"Selection" placeholder:"ADDRESS" help:"Only this swap chain."`
	From      time.Duration  `group:"Selection" placeholder:"TIME" help:"Only from this far into the log, such as 10s."`
	To        *time.Duration `group:"Selection" placeholder:"TIME" help:"Only up to this far into the log."`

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
	switch {
	case c.From < 0:
		return fmt.Errorf("--from is %v: want 0 or more", c.From)
	case c.To != nil && *c.To <= c.From:
		return fmt.Errorf("--to is %v: want more than --from, which is %v", *c.To, c.From)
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
	streams  []*report.Summary   // file by file, each file's longest first
	files    [][]*report.Summary // the same, grouped
	warnings []string
	checks   []check
}

// Run prints the report to stdout, and warnings and progress to stderr. A
// missed gate is an error, returned once every output has been written.
func (c *Command) Run(stdout, stderr io.Writer) error {
	// A log stays in memory to the end, so by default its garbage would grow as large before it was collected.
	defer debug.SetGCPercent(debug.SetGCPercent(25))
	var r result
	for _, path := range c.Files {
		if err := r.addFile(path, c, stderr); err != nil {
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

// export writes each file. It continues after a failure, and stops at an interrupt.
func (r *result) export(exports []export) error {
	var failures []error
	for _, e := range exports {
		err := replace.File(e.path, func(w io.Writer) error { return e.write(r, w) }, os.Interrupt, syscall.SIGTERM)
		if err != nil {
			failures = append(failures, fmt.Errorf("%s %s: %w", e.flag, e.path, err))
		}
		if errors.Is(err, replace.ErrInterrupted) {
			break
		}
	}
	return errors.Join(failures...)
}

func (r *result) addFile(path string, c *Command, stderr io.Writer) error {
	units := map[string]time.Duration{"ns": time.Nanosecond, "us": time.Microsecond, "ms": time.Millisecond, "s": time.Second}
	log, err := readLog(path, framelog.Options{Unit: units[c.Unit], Rates: c.Unit == "fps", Column: c.Column}, stderr)
	if err != nil {
		return err
	}
	for _, warning := range log.Warnings {
		fmt.Fprintln(stderr, "warning:", report.Printable(warning))
	}
	r.warnings = append(r.warnings, log.Warnings...)
	streams, err := c.choose(log)
	if err != nil {
		return fmt.Errorf("%s: %w", report.Printable(path), err)
	}
	chains := map[[2]string]int{}
	for _, stream := range log.Streams {
		chains[[2]string{stream.Process, stream.ProcessID}]++
	}
	var file []*report.Summary
	for _, stream := range streams {
		s := report.Summarise(path, stream, c.Target.Hz())
		s.Format = string(log.Format)
		s.HasSibling = chains[[2]string{stream.Process, stream.ProcessID}] > 1
		s.Unmarked.HasSibling = s.HasSibling
		file = append(file, s)
	}
	r.streams, r.files = append(r.streams, file...), append(r.files, file)
	return nil
}

// choose returns the streams that the flags ask for, longest first.
func (c *Command) choose(log *framelog.Log) ([]*timeline.Stream, error) {
	streams, err := log.Select(c.Process, c.SwapChain)
	if err != nil || c.From == 0 && c.To == nil {
		return streams, err
	}
	var narrowed []*timeline.Stream
	for _, stream := range streams {
		if some := stream.Between(c.From, *cmp.Or(c.To, new(time.Duration(math.MaxInt64)))); some.Len() > 0 {
			narrowed = append(narrowed, some)
		}
	}
	if _, end := streams[0].Span(); len(narrowed) == 0 {
		return nil, fmt.Errorf("no frames between --from and --to: the log lasts %.2f s", end.Seconds())
	}
	return narrowed, nil
}

func (r *result) writePage(w io.Writer) error {
	page := report.Page{Files: r.files, Comparison: comparison(report.Shown(r.files)), Checks: notices(r.checks), Warnings: r.warnings}
	return page.Write(w)
}

func readLog(path string, options framelog.Options, stderr io.Writer) (*framelog.Log, error) {
	name, file := "standard input", os.Stdin
	if path != standardInput {
		var err error
		file, err = os.Open(path)
		if err != nil {
			return nil, err
		}
		defer func() { _ = file.Close() }()
		name = report.Printable(path)
	}
	var size int64
	if info, err := file.Stat(); err == nil {
		size = info.Size()
	}
	if err := framelog.CheckLength(name, file, size); err != nil {
		return nil, err
	}
	status := progress.New(stderr)
	p := &progressReader{r: file, name: name, size: size, show: status.Show}
	defer status.Done()
	return framelog.ReadWith(name, p, options)
}
