// Command gen writes a made-up PresentMon log to standard output.
package main

import (
	"flag"
	"log"
	"os"

	"github.com/takt/takt/cmd/takt/internal/samplelog"
)

func main() {
	frames := flag.Int("frames", 1_000_000, "how many frames to write")
	flag.Parse()
	if err := samplelog.Write(os.Stdout, *frames); err != nil {
		log.Fatal(err)
	}
}
