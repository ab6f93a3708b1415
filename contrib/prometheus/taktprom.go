// Package taktprom exposes takt loops, fleets and durable hosts to Prometheus.
//
//	registry := prometheus.NewRegistry()
//	registry.MustRegister(taktprom.NewFleetCollector("matches", f))
//	http.Handle("/metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
//
// Each collector yields a fixed set of series, labelled with the name that it is
// given. A fleet's are totals, with no label for each match, so their number does
// not grow with the fleet. Any string may be a name: bytes that are not UTF-8 are
// replaced, and a name over 128 bytes is shortened and given a hash of the whole.
package taktprom

import (
	"fmt"
	"hash/crc32"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
)

const maxNameBytes = 128

// labelValue makes name fit for a label, where invalid UTF-8 would fail the scrape.
func labelValue(name string) string {
	valid := strings.ToValidUTF8(name, "\uFFFD")
	if len(valid) <= maxNameBytes {
		return valid
	}
	hash := fmt.Sprintf("~%08x", crc32.ChecksumIEEE([]byte(name)))
	return strings.ToValidUTF8(valid[:maxNameBytes-len(hash)], "") + hash
}

// subject is what a collector describes. Its kind is in each metric's name, and its name is the value of the label.
type subject struct{ kind, label, name string }

func (s subject) metricName(suffix string) string { return "takt_" + s.kind + "_" + suffix }

func (s subject) labels() prometheus.Labels { return prometheus.Labels{s.label: labelValue(s.name)} }

func (s subject) desc(suffix, help string, variableLabels ...string) *prometheus.Desc {
	return prometheus.NewDesc(s.metricName(suffix), help, variableLabels, s.labels())
}

// scrape sends a subject's metrics for one call of Collect.
type scrape struct {
	subject
	out chan<- prometheus.Metric
}

func (s scrape) gauge(suffix, help string, value float64) {
	s.out <- prometheus.MustNewConstMetric(s.desc(suffix, help), prometheus.GaugeValue, value)
}

func (s scrape) counter(suffix, help string, value float64) {
	s.out <- prometheus.MustNewConstMetric(s.desc(suffix, help), prometheus.CounterValue, value)
}

// collector is a function that always yields the same series.
type collector struct {
	subject
	collect func(scrape)
}

func (c collector) Describe(out chan<- *prometheus.Desc) { prometheus.DescribeByCollect(c, out) }
func (c collector) Collect(out chan<- prometheus.Metric) { c.collect(scrape{c.subject, out}) }

// refusal is a collector that no registry accepts, and that says why.
func refusal(name, kind string) prometheus.Collector {
	return invalid{fmt.Errorf("taktprom: the %s named %q is nil; want a %[1]s", kind, name)}
}

type invalid struct{ err error }

func (c invalid) Describe(out chan<- *prometheus.Desc) { out <- prometheus.NewInvalidDesc(c.err) }
func (c invalid) Collect(chan<- prometheus.Metric)     {}
