// Package cli is the takt command.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"reflect"
	"runtime"
	"runtime/debug"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/takt/takt/cmd/takt/internal/fleetbench"
	"github.com/takt/takt/cmd/takt/internal/logreport"
	"github.com/takt/takt/cmd/takt/internal/waitbench"
)

type grammar struct {
	Run      runCommand      `cmd:"" help:"Pace a real loop with synthetic work, and say how punctual it was."`
	Simulate simulateCommand `cmd:"" help:"Run the same loop on the simulated clock."`
	Bench    struct {
		Wait  waitbench.Command  `cmd:"" default:"withargs" help:"Measure takt's waiting beside its peers (the default)."`
		Fleet fleetbench.Command `cmd:"" help:"Measure a fleet beside a goroutine and a ticker for each match."`
		Burn  waitbench.Burner   `cmd:"" hidden:""`
	} `cmd:"" help:"Measure takt beside its peers on this machine."`
	Report logreport.Command `cmd:"" help:"Give statistics and plots of a recording or another tool's log."`
	Help   struct {
		Command []string `arg:"" optional:"" help:"A command, such as report or bench fleet."`
	} `cmd:"" help:"Show the help for takt or for one command."`

	Version kong.VersionFlag `help:"Print the version."`
}

const (
	exitFailure = 1
	exitUsage   = 2
)

// usageError is bad usage that only shows once a command has begun.
type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

// Main runs the command and returns its exit status.
func Main(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	if len(args) == 0 {
		args = []string{"--help"}
	}
	var g grammar
	answered := false // by --help or --version
	parser := kong.Must(&g, kong.Name("takt"), kong.Description("The time engine for games and game servers."),
		kong.Writers(stdout, stderr), kong.Vars{"version": version()}, kong.WithHyphenPrefixedParameters(true),
		kong.KindMapper(reflect.String, kong.MapperFunc(exactString)), kong.Exit(func(int) { answered = true }))
	parsed, err := parser.Parse(args)
	if answered {
		return 0
	}
	switch {
	case err != nil:
		err = usageError{err}
	case parsed.Selected().Name == "help":
		return Main(append(g.Help.Command, "--help"), stdin, stdout, stderr)
	default:
		err = g.execute(parsed.Selected().Name, stdin, stdout, stderr)
	}
	if err == nil {
		return 0
	}
	fmt.Fprintln(stderr, message(err))
	if errors.As(err, new(usageError)) {
		return exitUsage
	}
	return exitFailure
}

func (g *grammar) execute(verb string, stdin io.Reader, stdout, stderr io.Writer) error {
	switch verb {
	case "report":
		return g.Report.Run(stdout, stderr)
	case "burn":
		return g.Bench.Burn.Run(stdin)
	}
	// The first Ctrl-C ends a run with its summary. The second kills.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	defer context.AfterFunc(ctx, stop)()
	switch verb {
	case "run":
		return g.Run.run(ctx, stdout, stderr)
	case "simulate":
		return g.Simulate.run(ctx, stdout, stderr)
	case "fleet":
		return g.Bench.Fleet.Run(ctx, stdout, stderr)
	}
	return g.Bench.Wait.Run(ctx, stdout, stderr)
}

func version() string {
	module := "(devel)"
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		module = info.Main.Version
	}
	return fmt.Sprintf("takt %s %s %s/%s", module, runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
