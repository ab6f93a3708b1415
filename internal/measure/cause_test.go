package measure

import (
	"strings"
	"testing"

	"github.com/takt/takt"
)

func TestTheCallerIsTheGamesNextFunction(t *testing.T) {
	for stack, want := range map[string]string{
		"main.burn main.(*colony).dig main.main":                                       "main.(*colony).dig",
		"main.near.func1 sort.partition_func sort.Slice main.near main.spawn":          "main.spawn",
		"main.step main.main-range1-range2 github.com/x/takt.Frame.Ticks main.main":    "main.main",
		"github.com/me/game/ai.Path github.com/other/lib.Each github.com/me/game.Tick": "game.Tick",
		"game/ai.Path slices.SortFunc game/world.Step":                                 "world.Step",
		"main.main": "",
		"":          "",
	} {
		functions := strings.Split(stack, " ")
		late := Late{Stack: takt.Stack{Function: functions[0], Functions: strings.Join(functions, "\n")}}
		if got := late.Caller(); got != want {
			t.Errorf("the caller in %q is %q; want %q", stack, got, want)
		}
	}
}
