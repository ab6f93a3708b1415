package takt

import (
	"strconv"
	"testing"
	"time"
)

func TestZonesWithTooManyNamesKeepTheirTotal(t *testing.T) {
	log := newZoneLog()
	for i := range 1000 {
		log.add(Span{Name: strconv.Itoa(i), Length: time.Microsecond})
	}
	zones := log.take()
	var total time.Duration
	for _, zone := range zones {
		total += zone.Length
	}
	if last := zones[len(zones)-1]; len(zones) != MaxZones || total != time.Millisecond || last.Name != "(other)" {
		t.Errorf("got %d zones of %v in all, ending with %v; want %d of 1ms, ending with (other)", len(zones), total, last, MaxZones)
	}
}
