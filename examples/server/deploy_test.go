package main

import (
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/takt/takt/fleet"
	"github.com/takt/takt/internal/testkit/simtest"
)

func TestTheAlertRulesPassPromtool(t *testing.T) {
	if _, err := exec.LookPath("promtool"); err != nil {
		t.Skip("it needs promtool, from Debian's prometheus package")
	}
	if output, err := exec.CommandContext(t.Context(), "promtool", "test", "rules", "deploy/alerts_test.yaml").CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}

func TestTheAlertRulesUseMetricsThatAreServed(t *testing.T) {
	f, err := fleet.New(fleet.Config{})
	simtest.Must(t, err)
	served := httptest.NewRecorder()
	newCounters().handler(f).ServeHTTP(served, httptest.NewRequest("GET", "/metrics", nil))
	rules, err := os.ReadFile("deploy/alerts.yaml")
	simtest.Must(t, err)
	for _, name := range regexp.MustCompile(`takt_\w+`).FindAllString(string(rules), -1) {
		if !strings.Contains(served.Body.String(), "\n"+name+"{") {
			t.Errorf("the server has no metric %s", name)
		}
	}
}
