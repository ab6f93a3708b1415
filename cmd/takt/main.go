// Takt runs, simulates and measures game loops. See "takt --help".
package main

import (
	"os"

	"github.com/takt/takt/cmd/takt/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:], os.Stdin, os.Stdout, os.Stderr)) }
