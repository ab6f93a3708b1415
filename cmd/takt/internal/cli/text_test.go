//go:build !takt_profile

package cli

import (
	"os"
	"strings"
	"testing"

	"github.com/takt/takt/internal/testkit/simtest"
)

func writeFile(t *testing.T, name, content string) {
	t.Helper()
	simtest.Must(t, os.WriteFile(name, []byte(content), 0o600))
}

func TestMessagesGiveTheUsersTextWhole(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFile(t, "slow.takt", "50\n")
	writeFile(t, "takt", "5\n-5\n")
	for _, c := range []struct {
		args []string
		want string
	}{
		{[]string{"report", "gone.takt"}, "takt: open gone.takt: "},
		{[]string{"report", "takt"}, "takt: takt: line 2: "},
		{[]string{"report", "slow.takt", "--max-p99=1ms"}, "takt: missed gate --max-p99 1 ms: slow.takt: p99 is 50 ms"},
		{[]string{"report", "slow.takt", "--process", "takt: x"}, `takt: slow.takt: no process "takt: x"`},
		{[]string{"report", "slow.takt", "--csv", "no/out.takt"}, "takt: --csv no/out.takt: "},
		{[]string{"report", "caf\xe9\x1b[2J"}, `takt: open caf\xe9\x1b[2J: `},
		{[]string{"simulate", "--replay", "gone.takt"}, "takt: open gone.takt: "},
		{[]string{"simulate", "--record", "no/caf\xe9.takt"}, `takt: open no/caf\xe9.takt: `},
		// The library's own prefix is not repeated.
		{[]string{"simulate", "--tick-rate", "takt: 5"}, `takt: --tick-rate: "takt: 5" is not a rate`},
		{[]string{"simulate", "--policy", "takt: x"}, `takt: --policy: Policy is "takt: x"`},
		{[]string{"simulate", "--scale=-1", "--draw=-1s"}, "takt: simulate: scale is -1"},
	} {
		var stdout, stderr strings.Builder
		if status := Main(c.args, nil, &stdout, &stderr); status == 0 || !strings.HasPrefix(stderr.String(), c.want) {
			t.Errorf("takt %q: exit %d, %q; want it to start with %q", c.args, status, &stderr, c.want)
		}
	}
}

func TestTableGivesLongNamesWhole(t *testing.T) {
	t.Chdir(t.TempDir())
	side := strings.Repeat("x", 25)
	a, b, process := side+"-a-"+side, side+"-b-"+side, side+"-game-"+side
	writeFile(t, a, "5\n")
	writeFile(t, b, "Application,FrameTime\n"+process+",5\n")
	for args, want := range map[string][]string{
		a:           {"  " + a + "\nframes"},
		a + " " + b: {" [1]  ", " [2]  difference\n", " [3]\n", "\n[1] " + a + "\n[2] " + b + "\n[3] " + process + "\n"},
	} {
		_, stdout, _ := invoke("report " + args)
		for _, part := range want {
			if !strings.Contains(stdout, part) {
				t.Errorf("no %q in\n%s", part, stdout)
			}
		}
	}
}
