package waitbench

import (
	"fmt"
	"io"
	"text/tabwriter"
	"time"

	"github.com/takt/takt/cmd/takt/internal/output"
	"github.com/takt/takt/internal/engine"
)

// onTime is the tolerance that Destiny's pump allows itself.
const onTime = engine.DestinyStartWithin

const legend = `On time: a frame starts within 13 µs of its deadline. CPU: the whole process's,
less the work, as a share of one core. Gaps under 5 points of on-time share are noise.
`

type caseResult struct {
	RateHz     float64  `json:"rate_hz"`
	WorkMicros float64  `json:"work_us"`
	Load       load     `json:"load"`
	Window     bool     `json:"window"`
	Strategies []result `json:"strategies"`
}

type result struct {
	Name   string  `json:"name"`
	Frames int     `json:"frames"`
	OnTime float64 `json:"on_time"`
	Late   struct {
		Mean float64 `json:"mean"`
		output.Spread
	} `json:"late_us"`
	// CPU is left out under load, when neither the process's CPU nor the work's is the wait's.
	CPU *float64 `json:"cpu,omitempty"`
}

func summarise(name string, t *tally, under load) result {
	r := result{Name: name, Frames: len(t.late)}
	var sum time.Duration
	var punctual int
	for _, late := range t.late {
		sum += late
		if late.Abs() <= onTime {
			punctual++
		}
	}
	r.OnTime = float64(punctual) / float64(r.Frames)
	r.Late.Mean = output.Micros(sum) / float64(r.Frames)
	r.Late.Spread = output.SpreadOf(t.late)
	if under == idle {
		r.CPU = new(max(float64(t.waitCPU)/float64(t.wall), 0))
	}
	return r
}

func (c *caseResult) title() string {
	title := fmt.Sprintf("%.6g Hz, %.4g ms of work, %s", c.RateHz, c.WorkMicros/1000, c.Load.describe())
	if c.Window {
		title += ", with a window"
	}
	return title
}

func (c *caseResult) writeTable(w io.Writer) error {
	fmt.Fprintln(w, c.title())
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintf(table, "%-16s\ton time\tCPU\tlate µs: mean\tp50\tp99\tmax\t\n", "")
	for _, r := range c.Strategies {
		cpu := "-"
		if r.CPU != nil {
			cpu = fmt.Sprintf("%.1f%%", 100**r.CPU)
		}
		fmt.Fprintf(table, "%-16s\t%.1f%%\t%s\t%.1f\t%.1f\t%.1f\t%.0f\t\n", r.Name, 100*r.OnTime, cpu, r.Late.Mean, r.Late.P50, r.Late.P99, r.Late.Max)
	}
	fmt.Fprintln(table)
	return table.Flush()
}
