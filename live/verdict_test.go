package live

import (
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/takt/takt/fleet"
	"github.com/takt/takt/internal/measure"
)

// A figure that is added to the fleet or to durable fails this test, until it is judged or is listed here as harmless.
func TestEveryFigureIsJudgedOrKnownToBeHarmless(t *testing.T) {
	harmless := strings.Fields(`Workers Loops PausedLoops SleepingLoops Load MaxLoad Draining Ticks Calls Busy Blocked Admitted Added
		BlockedLoops SlowLoops Lateness LateSeconds TickCost CallWait Matches Saves Takeovers slow`)
	// The matches' own clocks give the first two, and a costly match's trouble is the ticks that it drops.
	judgedOtherwise := []string{"HungLoops", "OwedTicks", "costly", "Incidents"}
	check := func(name string, worsen func(*reading)) {
		to := &reading{at: time.Second, matches: 1, Stats: fleet.Stats{Ticks: 60}}
		if grade := judgeFleet(span{new(reading), to}).Grade(); grade != measure.Met {
			t.Fatalf("a healthy fleet has the grade %d", grade)
		}
		if slices.Contains(harmless, name) || slices.Contains(judgedOtherwise, name) {
			return
		}
		worsen(to)
		if verdict := judgeFleet(span{new(reading), to}); verdict.Grade() == measure.Met {
			t.Errorf("whatever %s is, the fleet is green: %v", name, verdict)
		}
	}
	for _, part := range []func(*reading) reflect.Value{
		func(r *reading) reflect.Value { return reflect.ValueOf(&r.Stats).Elem() },
		func(r *reading) reflect.Value { return reflect.ValueOf(&r.store).Elem() },
	} {
		for _, field := range reflect.VisibleFields(part(new(reading)).Type()) {
			check(field.Name, func(r *reading) {
				if value := part(r).FieldByIndex(field.Index); value.CanInt() {
					value.SetInt(int64(time.Hour))
				} else if value.Kind() == reflect.Bool {
					value.SetBool(true)
				}
			})
		}
	}
	for kind := fleet.Kind(0); !strings.HasPrefix(kind.String(), "Kind("); kind++ {
		check(kind.String(), func(r *reading) { r.Incidents = map[fleet.Kind]int64{kind: 1} })
	}
}
