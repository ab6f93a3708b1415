package lagrig

import (
	"flag"
	"fmt"
	"testing"
	"time"

	"github.com/takt/takt/internal/simdisplay"
	"github.com/takt/takt/internal/testkit/simtest"
)

const ms = time.Millisecond

var (
	settle = flag.Duration("settle", simdisplay.WarmUp, "how long a program with takt runs before it is measured")
	length = flag.Duration("length", 15*time.Second, "how long each is then measured for")
)

type namedScene struct {
	name string
	scene
}

// scenes returns steady work on each display, and then each kind of trouble at 60 Hz and depth 3.
func scenes() (all []namedScene) {
	for _, hz := range []int{60, 50, 144} {
		for depth := 3; depth >= 1; depth-- {
			all = append(all, namedScene{fmt.Sprintf("%dHz-depth%d", hz, depth), scene{hz: hz, depth: depth, cpu: 3 * ms, gpu: ms}})
		}
	}
	add := func(name string, change func(*scene)) {
		s := all[0].scene
		change(&s)
		all = append(all, namedScene{name, s})
	}
	add("cursor", func(s *scene) { s.cursor = true })
	add("spikes", func(s *scene) { s.spike = s.period() / 2 })
	add("slow-GPU", func(s *scene) { s.gpu = 5 * ms })
	add("no-source", func(s *scene) { s.sourceHz = noSource })
	add("another-monitor", func(s *scene) { s.hz, s.sourceHz = 50, 60 })
	add("vsync-off", func(s *scene) { s.sync = simdisplay.NoVsync })
	add("variable-refresh", func(s *scene) { s.sync = simdisplay.VariableRefresh })
	add("compositor", func(s *scene) { s.composited = 1 })
	add("too-much-work", func(s *scene) { s.cpu = 20 * ms })
	add("busy-machine", func(s *scene) { s.busy = 2 })
	return all
}

// BenchmarkLag runs each program with takt and without, by turns. Each turn of -benchtime takes about a minute a scene.
func BenchmarkLag(b *testing.B) {
	r := newRig(b)
	for _, program := range []string{"glfw", "ebitengine"} {
		b.Run(program, func(b *testing.B) {
			r.build(b, program)
			for _, s := range scenes() {
				command := program
				if program == "ebitengine" { // a tick in every frame, as in the other program
					command += fmt.Sprint(" -tps ", s.hz)
				} else if s.cursor {
					continue
				}
				b.Run(s.name, func(b *testing.B) { compare(b, r, command, s.scene) })
			}
		})
	}
}

func compare(b *testing.B, r rig, command string, s scene) {
	sums := map[string]float64{}
	for b.Loop() {
		for _, turn := range []struct {
			flag, prefix string
			settle       time.Duration
		}{{"", "", *settle}, {" -plain", "plain-", 2 * time.Second}} { // plain vsync has nothing to learn
			f := r.run(b, command+turn.flag, s, turn.settle, *length)
			sums[turn.prefix+"ms"] += f.lag.Seconds() * 1000
			sums[turn.prefix+"fps"] += f.fps
			sums[turn.prefix+"%missed"] += f.missed * 100
			if testing.Verbose() && f.output != "" {
				b.Log(f.output)
			}
		}
	}
	for unit, sum := range sums {
		b.ReportMetric(sum/float64(b.N), unit)
	}
	b.ReportMetric(0, "ns/op")
}

func TestLagIsFromEachPressToTheNextChange(t *testing.T) {
	frames := []shown{{10 * ms, false}, {20 * ms, false}, {30 * ms, true}, {50 * ms, true}, {60 * ms, false}}
	got := measure(t, frames, []time.Duration{12 * ms, 50 * ms}, 10*ms)
	simtest.Equal(t, "figures", got, figures{lag: 14 * ms, fps: 75, missed: 0.25, presses: 2})
}
