package stats

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/takt/takt/internal/testkit/simtest"
)

// A program that is built from a list of files has no main module in its build information.
func TestTheGamesFunctionIsNamedHoweverItIsRun(t *testing.T) {
	simtest.SkipWithoutStacks(t)
	const module = "github.com/takt/takt"
	root, err := filepath.Abs("..")
	simtest.Must(t, err)
	game := t.TempDir()
	simtest.Must(t, os.CopyFS(game, os.DirFS("testdata/game")))
	for _, name := range []string{"go.mod", "go.sum"} { // takt's own, so that nothing is downloaded
		text, err := os.ReadFile(filepath.Join(root, name))
		simtest.Must(t, err)
		simtest.Must(t, os.WriteFile(filepath.Join(game, name), text, 0o600))
	}
	goCommand := func(args ...string) string {
		t.Helper()
		var messages strings.Builder
		command := exec.CommandContext(t.Context(), "go", args...)
		command.Dir, command.Env, command.Stderr = game, append(os.Environ(), "GOWORK=off", "GOARCH="), &messages
		out, err := command.Output()
		if err != nil {
			t.Fatalf("go %v: %v\n%s", args, err, &messages)
		}
		return string(out)
	}
	goCommand("mod", "edit", "-module=mygame", "-require="+module+"@v0.0.0", "-replace="+module+"="+root)
	for _, target := range []string{"main.go", "."} {
		simtest.Equal(t, "with go run "+target+", the functions", goCommand("run", target),
			"mygame/world.Step\nmygame/world.StepAll\nmain.load\nmain.main\n")
	}
}
