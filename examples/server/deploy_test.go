package main

import (
	"net/http/httptest"
	"net/netip"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	taktprom "github.com/takt/takt/contrib/prometheus"
	"github.com/takt/takt/fleet"
	"github.com/takt/takt/fleet/durable"
	"github.com/takt/takt/internal/testkit/simtest"
)

var workloads = []string{"kubernetes.yaml", "agones.yaml"}

// findInDeploy returns the group of each match in a file of the deploy folder. There must be one at least.
func findInDeploy(t *testing.T, file, pattern string) (found []string) {
	t.Helper()
	text, err := os.ReadFile("deploy/" + file)
	simtest.Must(t, err)
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(string(text), -1) {
		found = append(found, match[1])
	}
	if found == nil {
		t.Fatalf("%s has nothing like %s", file, pattern)
	}
	return found
}

func numberInDeploy(t *testing.T, file, before string) int {
	t.Helper()
	number, err := strconv.Atoi(findInDeploy(t, file, before+`"?(\d+)`)[0])
	simtest.Must(t, err)
	return number
}

func TestTheAlertRulesPassPromtool(t *testing.T) {
	if _, err := exec.LookPath("promtool"); err != nil {
		t.Skip("it needs promtool, from Debian's prometheus package")
	}
	if output, err := exec.CommandContext(t.Context(), "promtool", "test", "rules", "deploy/alerts_test.yaml").CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}

type idleHost struct{}

func (idleHost) Stats() durable.Stats { return durable.Stats{} }

func TestTheAlertRulesUseMetricsThatAreServed(t *testing.T) {
	f, err := fleet.New(fleet.Config{})
	simtest.Must(t, err)
	served := httptest.NewRecorder()
	registry := prometheus.NewRegistry()
	registry.MustRegister(taktprom.NewFleetCollector("matches", f), taktprom.NewDurableCollector("matches", idleHost{}))
	promhttp.HandlerFor(registry, promhttp.HandlerOpts{}).ServeHTTP(served, httptest.NewRequest("GET", "/metrics", nil))
	for _, name := range findInDeploy(t, "alerts.yaml", `(takt_\w+)`) {
		if !strings.Contains(served.Body.String(), "\n"+name+"{") {
			t.Errorf("the collectors have no metric %s", name)
		}
	}
}

func TestEveryAlertFiresInItsTest(t *testing.T) {
	fired := findInDeploy(t, "alerts_test.yaml", `alertname: (\w+)\s+exp_alerts:`)
	for _, alert := range findInDeploy(t, "alerts.yaml", `alert: (\w+)`) {
		simtest.Equal(t, alert+" fires", slices.Contains(fired, alert), true)
	}
}

// With fewer rooms, a full cluster would never reach the load of ClusterNearlyFull.
func TestAgonesOffersAllTheRoomsThatTheLoadAllows(t *testing.T) {
	f, err := fleet.New(fleet.Config{Workers: numberInDeploy(t, "agones.yaml", "cpu: ")})
	simtest.Must(t, err)
	rooms := f.Room(tickRate(), tickCost)
	simtest.Equal(t, "-agones", numberInDeploy(t, "agones.yaml", "-agones, "), rooms)
	simtest.Equal(t, "a new server's capacity", numberInDeploy(t, "agones.yaml", "capacity: "), rooms)
	simtest.Equal(t, "servers that the buffer keeps open", (numberInDeploy(t, "agones.yaml", "bufferSize: ")+rooms-1)/rooms, 5)
}

func TestAllocationsLeaveOutTheServersThatAnUpdateLabels(t *testing.T) {
	findInDeploy(t, "agones.yaml", `allocationOverflow:.*\s+labels: {(takt/drain: "true")}`)
	findInDeploy(t, "agones.yaml", `metadata:\s+labels: {(takt/drain: "false")}`)
	for _, selector := range findInDeploy(t, "allocation.yaml", `matchLabels: (.*)`) {
		simtest.Equal(t, selector+" asks for the label", strings.Contains(selector, `takt/drain: "false"`), true)
	}
}

func TestTheAdvertisedAddressWorksOnAnyNode(t *testing.T) {
	argument := findInDeploy(t, "kubernetes.yaml", `-advertise, "(.*?)"`)[0]
	for _, node := range []string{"192.0.2.7", "2001:db8::7"} {
		got, err := options{advertise: strings.ReplaceAll(argument, "$(NODE_IP)", node)}.publicAddress(t.Context())
		simtest.Must(t, err)
		simtest.Equal(t, "the host", got.Addr().Unmap(), netip.MustParseAddr(node))
		simtest.Equal(t, "the port", got.Port(), 7777)
	}
}

func TestThePodsAreSafeToStopAndHaveTheLeastRights(t *testing.T) {
	const handOver = 20 * time.Second // the default of durable.Config.Grace
	for _, file := range workloads {
		period := time.Duration(numberInDeploy(t, file, "terminationGracePeriodSeconds: ")) * time.Second
		simtest.Equal(t, file+" leaves time to shut down after the hand-over", period >= handOver+15*time.Second, true)
		simtest.Equal(t, file+": evictions at once", numberInDeploy(t, file, `(?s)kind: PodDisruptionBudget.*?maxUnavailable: `), 1)
		findInDeploy(t, file, `name: STORE_URL\s+valueFrom:\s+(secretKeyRef):`)
		for _, setting := range []string{
			"runAsNonRoot: true", "seccompProfile: {type: RuntimeDefault}",
			"allowPrivilegeEscalation: false", "readOnlyRootFilesystem: true", "capabilities: {drop: [ALL]}",
		} {
			findInDeploy(t, file, "("+regexp.QuoteMeta(setting)+")")
		}
	}
}
