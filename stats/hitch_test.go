package stats

import (
	"bytes"
	"fmt"
	"runtime/trace"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/internal/testkit/simtest"
)

func TestALateFrameNamesTheZoneThatGrew(t *testing.T) {
	g := newGame(t, takt.Config{TickRate: takt.Hz(50)}, clock.SimConfig{})
	zone := func(name string, length time.Duration, inside func()) {
		defer g.loop.Zone(name).End()
		g.sim.Advance(length)
		if inside != nil {
			inside()
		}
	}
	g.run(t, 200, func(index int64) {
		extra := func(at int64) time.Duration {
			if index == at {
				return 15 * ms
			}
			return 0
		}
		zone("physics", 9*ms, nil)
		zone("ai", ms+extra(80), func() {
			zone("pathfind", ms+extra(50)+extra(110)/2, nil)
			zone("plan", extra(110)/2, nil)
		})
		for range 1000 {
			zone("entity", time.Microsecond+extra(140)/1000, nil)
		}
		g.sim.Advance(extra(170))
	})
	var got []string
	for len(g.monitor.LateFrames()) > 0 {
		got = append(got, (<-g.monitor.LateFrames()).String())
	}
	simtest.Equal(t, "late frames", strings.Join(got, "\n"), `frame 51 was 7ms late: draw, zone "pathfind"
frame 81 was 7ms late: draw, zone "ai"
frame 111 was 7ms late: draw, zone "ai"
frame 141 was 7ms late: draw, zone "entity"
frame 171 was 7ms late: draw`)
}

func TestZonesAllocateNothing(t *testing.T) {
	g := newGame(t, takt.Config{}, clock.SimConfig{})
	allocs := testing.AllocsPerRun(100, func() {
		_, _ = g.loop.Next(t.Context())
		for range 300 {
			g.loop.Zone("entity").End()
		}
	})
	simtest.Equal(t, "allocations", allocs, 0)
}

func TestAZoneIsARegionOfTheExecutionTrace(t *testing.T) {
	var file bytes.Buffer
	loop, err := takt.New(takt.Config{})
	simtest.Must(t, err)
	simtest.Must(t, trace.Start(&file))
	_, err = loop.Next(t.Context())
	simtest.Must(t, err)
	loop.Zone("a zone of takt's").End()
	trace.Stop()
	simtest.Must(t, loop.Close())
	simtest.Equal(t, "the trace has it", bytes.Contains(file.Bytes(), []byte("a zone of takt's")), true)
}

func loadLevel()   { time.Sleep(40 * ms) }
func saveGame()    { <-time.After(time.Second) }
func drawShadows() { time.Sleep(15 * ms) }

func TestALateFrameNamesTheFunctionThatOverran(t *testing.T) {
	simtest.SkipWithoutStacks(t)
	synctest.Test(t, func(t *testing.T) {
		monitor := newMonitor(t, Config{Stacks: true, IgnoreGC: true})
		loop, err := takt.New(takt.Config{Observers: []takt.Observer{monitor}, MaxBacklog: ms})
		simtest.Must(t, err)
		update := map[int64]func(){10: loadLevel, 20: func() { loadLevel(); saveGame() }, 40: func() { time.Sleep(9 * ms) }}
		for range 60 {
			done := make(chan struct{})
			go func() { // as an engine may, on another goroutine each time
				defer close(done)
				frame, _ := loop.Next(t.Context())
				for range frame.Ticks() {
					if hitch := update[frame.Index]; hitch != nil {
						hitch()
					}
				}
				drawShadows()
				if frame.Index == 30 {
					loadLevel()
				}
				loop.EndWork()
				if frame.Index == 50 {
					loadLevel()
				}
			}()
			<-done
		}
		simtest.Must(t, loop.Close())
		var got []string
		for _, late := range monitor.Total().LastLate {
			_, why, _ := strings.Cut(late.String(), "late: ")
			got = append(got, fmt.Sprint(late.Index, " ", why))
		}
		simtest.Equal(t, "late frames", strings.Join(got, "\n"), `11 update, in stats.loadLevel, waiting (sleep)
21 update, in stats.saveGame, waiting (chan receive)
31 draw, in stats.loadLevel, waiting (sleep)
41 update
51 vsync`)
		lines := strings.Split(monitor.Total().LastLate[0].Stack, "\n")
		simtest.Equal(t, "the first two functions", fmt.Sprint(lines[:2]), "[time.Sleep github.com/takt/takt/stats.loadLevel]")
	})
}

func TestALateFrameOfSeveralTicksNamesTheOneThatWasSlow(t *testing.T) {
	simtest.SkipWithoutStacks(t)
	synctest.Test(t, func(t *testing.T) {
		monitor := newMonitor(t, Config{Stacks: true, IgnoreGC: true})
		loop, err := takt.New(takt.Config{TickRate: takt.Hz(240), FrameRate: takt.Hz(60), Observers: []takt.Observer{monitor}})
		simtest.Must(t, err)
		for range 240 {
			frame, _ := loop.Next(t.Context())
			for tick := range frame.Ticks() {
				if tick.Index == 617 || tick.Index == 864 {
					loadLevel()
				}
			}
		}
		simtest.Must(t, loop.Close())
		var ticks []int64
		for _, late := range monitor.Total().LastLate {
			ticks = append(ticks, late.Tick)
		}
		simtest.Equal(t, "ticks", fmt.Sprint(ticks), "[617 864]")
	})
}

func BenchmarkZone(b *testing.B) {
	for name, observers := range map[string][]takt.Observer{"no observer": nil, "a monitor": {newMonitor(b, Config{})}} {
		b.Run(name, func(b *testing.B) {
			loop, err := takt.New(takt.Config{Pacing: takt.PaceUncapped, Observers: observers})
			simtest.Must(b, err)
			defer loop.Close()
			names := [...]string{"input", "ai", "pathfind", "physics", "audio", "cull", "shadows", "ui"}
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				if observers != nil && i%128 == 0 { // so the monitor's share is counted too
					_, _ = loop.Next(b.Context())
				}
				loop.Zone(names[i%8]).End()
			}
		})
	}
}
