package stacks

import (
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
)

// traceOf makes a trace from calls of the form "function file".
func traceOf(calls ...string) Trace {
	dump := "goroutine 1 [running]:\n\ngoroutine 2 [sleep]:\n"
	for _, call := range calls {
		function, file, _ := strings.Cut(call, " ")
		dump += fmt.Sprintf("%s(...)\n\t%s:12 +0x1d\n", function, file)
	}
	trace, _ := Dump(dump + "created by main.start in goroutine 1\n\t/game/main.go:3 +0x1\n").Of(2)
	return trace
}

func TestOwnNamesTheGamesFunction(t *testing.T) {
	p := program{modules: []string{"game", "x.org/my.game", "x.org/takt"}, taktModule: "x.org/takt", taktFolder: "/takt"}
	const (
		sleep   = "time.Sleep /go/src/time/sleep.go"
		library = "x.org/physics.Step /mod/physics/step.go"
		takts   = "x.org/takt.(*Loop).run /takt/loop.go"
		main    = "main.main /game/main.go"
	)
	for _, c := range []struct {
		want  string
		calls []string
	}{
		{"game/world.Step", []string{sleep, library, "game/world.Step /game/world/w.go", main}},
		{"main.main", []string{sleep, "main.main-range2 /game/main.go", main}},
		{"game.(*G).Run.func1", []string{"game.(*G).Run-range1.func1-range12-range3 /game/g.go", main}},
		{"game/long-range2.Aim[...]", []string{"game/long-range2.Aim[...]-range1 /game/long-range2/a.go", main}},
		{"x.org/my%2egame.Step", []string{"x.org/my%2egame.Step /game/g.go", main}},
		{"game_test.play", []string{"game_test.play /game/g_test.go", main}},
		{"main.main", []string{"game_tools.Load /mod/tools/t.go", "gamepad.Poll /mod/pad/p.go", main}},
		{"main.draw", []string{takts, "main.draw.Frame.Ticks.func3 /takt/frame.go", "main.draw /game/main.go", main}},
		{"x.org/physics.Step", []string{sleep, takts, library, "x.org/engine.Run /mod/engine/run.go"}},
		{"", []string{sleep, takts, "x.org/takt/stats.(*Monitor).Observe /takt/stats/stats.go"}},
		{"x.org/takt/stats.loadLevel", []string{"x.org/takt/stats.loadLevel /takt/stats/hitch_test.go"}},
		{"x.org/takt/examples/scene.Draw", []string{"x.org/takt/examples/scene.Draw /takt/examples/scene/s.go", main}},
		{"main.update", []string{"main.update /takt/mygame/main.go", main}},
	} {
		if got, _ := p.ownOf(traceOf(c.calls...)); got != c.want {
			t.Errorf("%q: got %q; want %q", c.calls, got, c.want)
		}
	}
}

func TestOwnModulesAreThoseWithNoVersion(t *testing.T) {
	deps := []*debug.Module{
		{Path: "x.org/physics", Version: "v1.0.0"},
		{Path: "x.org/fork", Version: "v0.0.0", Replace: &debug.Module{Path: "../fork", Version: "(devel)"}},
		{Path: "world", Version: "(devel)"},
	}
	for main, want := range map[string][]string{"": {"world"}, "game": {"game", "world"}} {
		if got := ownModules(&debug.BuildInfo{Main: debug.Module{Path: main}, Deps: deps}); !slices.Equal(got, want) {
			t.Errorf("with the main module %q: got %q; want %q", main, got, want)
		}
	}
}

func TestTaktsOwnFunctionsAreKnownInThisBuild(t *testing.T) {
	stack, _ := new(Reader).read(0)
	trace, _ := Dump("\n\n" + string(stack)).Of(Current(new([64]byte)))
	if got, source := trace.Own(); !strings.Contains(source, "own_test.go:") || strings.Contains(source, " ") || !strings.HasSuffix(trace.Functions[0], ".read") || !strings.HasSuffix(got, "."+t.Name()) {
		t.Errorf("got %q from %q", got, trace.Functions)
	}
}
