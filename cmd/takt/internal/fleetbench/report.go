package fleetbench

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/takt/takt/cmd/takt/internal/output"
)

const formatVersion = 1

type report struct {
	Version   int           `json:"version"`
	Go        string        `json:"go"`
	Platform  string        `json:"platform"`
	Procs     int           `json:"gomaxprocs"`
	Cases     []caseResult  `json:"cases"`
	RealShape []shapeResult `json:"real_shape,omitempty"`
}

type caseResult struct {
	workload workload
	Loops    int      `json:"loops"`
	RateHz   float64  `json:"rate_hz"`
	CostUS   float64  `json:"cost_us"`
	Fleet    figures  `json:"fleet"`
	Tickers  figures  `json:"tickers"`
	Floor    *figures `json:"floor,omitempty"` // only on Linux
}

// figures are one design's. Those of CPU are nil where the platform does not say.
type figures struct {
	LateUS       output.Spread `json:"tick_late_us"`
	Ticks        int64         `json:"ticks"`
	LostTicks    int64         `json:"lost_ticks"`
	OverheadUS   *float64      `json:"overhead_us"`
	BytesPerLoop int64         `json:"bytes_per_loop"`
	IdleCPU      *float64      `json:"idle_cpu"` // a fraction of one core
}

func (r *report) writeTable(out io.Writer) error {
	var text strings.Builder
	fmt.Fprintf(&text, "%s, %s, GOMAXPROCS %d\n", r.Go, r.Platform, r.Procs)
	if len(r.Cases) > 0 {
		r.writeCases(&text)
	}
	if len(r.RealShape) > 0 {
		r.writeRealShape(&text)
	}
	_, err := io.WriteString(out, text.String())
	return err
}

func (r *report) writeRealShape(text *strings.Builder) {
	table := tabwriter.NewWriter(text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\nthe real shape\tdesign\tlate p50\tlate p99\tticks lost\tCPU\tbad ticks")
	for _, c := range r.RealShape {
		fmt.Fprintf(table, "%d bad matches\tfleet\t%s\n\ttickers\t%s\n", c.BadMatches, c.Fleet.cells(), c.Tickers.cells())
	}
	_ = table.Flush() // a Builder cannot fail
	text.WriteString("\n1,000 matches at 30 Hz take 16 µs a tick, wait 5 ms about once a second, and get 200 joins and 4,000 messages a second.\n" +
		"A bad match takes 10 ms a tick. Lateness and loss are the healthy matches'.\n" +
		"The process's CPU and the time in bad ticks are shares of one core.\n")
}

func (f *shapeFigures) cells() string {
	cpu := "-"
	if f.CPU != nil {
		cpu = fmt.Sprintf("%.0f%%", 100**f.CPU)
	}
	return fmt.Sprintf("%.2f ms\t%.2f ms\t%.1f%%\t%s\t%.0f%%", f.LateUS.P50/1000, f.LateUS.P99/1000, 100*f.Lost, cpu, 100*f.BadWork)
}

func (r *report) writeCases(text *strings.Builder) {
	text.WriteString("\n")
	table := tabwriter.NewWriter(text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "loops × rate × cost\tdesign\tlate p50\tlate p99\tticks lost\toverhead\tmemory\tidle CPU")
	for _, c := range r.Cases {
		fmt.Fprintf(table, "%v\tfleet\t%s\n", c.workload, c.Fleet.cells())
		fmt.Fprintf(table, "\ttickers\t%s\n", c.Tickers.cells())
		if c.Floor != nil {
			fmt.Fprintf(table, "\tfloor\t%s\n", c.Floor.cells())
		}
	}
	_ = table.Flush() // a Builder cannot fail
	text.WriteString("\ntickers: a goroutine and a time.Ticker for each match, with phases spread.\n" +
		"floor: a thread for each processor walks a fixed array and naps; it has no controls or guards.\n" +
		"Lateness and overhead are medians of the rounds.\n" +
		"Overhead is CPU a tick, less the work. Memory is for each loop. Idle is with every loop paused.\n")
}

func (f *figures) cells() string {
	lost, overhead, idle := "0", "-", "-"
	if f.LostTicks > 0 {
		lost = fmt.Sprintf("%d (%.1f%%)", f.LostTicks, 100*float64(f.LostTicks)/float64(f.LostTicks+f.Ticks))
	}
	if f.OverheadUS != nil {
		overhead = fmt.Sprintf("%.2f µs", *f.OverheadUS)
	}
	if f.IdleCPU != nil {
		idle = fmt.Sprintf("%.2f%%", 100**f.IdleCPU)
	}
	return fmt.Sprintf("%.2f ms\t%.2f ms\t%s\t%s\t%d B\t%s", f.LateUS.P50/1000, f.LateUS.P99/1000, lost, overhead, f.BytesPerLoop, idle)
}
