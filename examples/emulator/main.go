// Emulator runs a 60.0988 Hz console whose ticks make sound, and plays it through PulseAudio.
// Press space on the beat, f for fast-forward, and q to quit.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"time"
)

type options struct {
	server          string
	duration, delay time.Duration
}

func main() {
	if err := run(os.Args[1:], os.Stdin, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "emulator:", err)
		os.Exit(1)
	}
}

func run(args []string, keyboard *os.File, out io.Writer) error {
	var opts options
	flags := flag.NewFlagSet("emulator", flag.ExitOnError)
	flags.StringVar(&opts.server, "server", "", "PulseAudio `address`, such as unix:/path/to/socket (default: the desktop's)")
	flags.DurationVar(&opts.duration, "duration", 0, "how long to play (default: until q)")
	flags.DurationVar(&opts.delay, "delay", 0, "time from the device to the ear, as over Bluetooth")
	if err := flags.Parse(args); err != nil {
		return err
	}
	if flags.NArg() > 0 {
		return fmt.Errorf("unexpected argument %q", flags.Arg(0))
	}
	if opts.duration < 0 {
		return errors.New("-duration must not be negative")
	}
	return play(context.Background(), opts, keyboard, out)
}
