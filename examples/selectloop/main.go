// Selectloop ticks a match from a select, beside an inbox of slow messages. It plays the match
// with a time.Ticker, which loses ticks, and then with a takt.Loop, which does not.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"time"
)

// The half interval keeps the end of the match clear of its last tick.
const matchLength = 100*tickInterval + tickInterval/2

func main() {
	if err := compare(context.Background(), os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func compare(ctx context.Context, out io.Writer) error {
	for _, way := range []struct {
		name  string
		serve server
	}{{"time.Ticker", serveWithTicker}, {"takt.Loop", serveWithLoop}} {
		m, err := play(ctx, way.serve, 110*time.Millisecond)
		if err != nil {
			return err
		}
		fmt.Fprintf(out, "%-11s  %d messages, %d of %d ticks\n", way.name, m.messages, m.ticks, int(matchLength/tickInterval))
	}
	return nil
}

// play serves one match, and sends it four messages that each take cost to handle.
func play(ctx context.Context, serve server, cost time.Duration) (match, error) {
	ctx, cancel := context.WithTimeout(ctx, matchLength)
	defer cancel()

	inbox := make(chan message, 4)
	for i := range cap(inbox) {
		at := 205*time.Millisecond + time.Duration(i)*400*time.Millisecond
		time.AfterFunc(at, func() { inbox <- message{cost} })
	}
	var m match
	if err := serve(ctx, &m, inbox); !errors.Is(err, context.DeadlineExceeded) {
		return m, err
	}
	return m, nil
}
