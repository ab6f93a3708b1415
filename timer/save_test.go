package timer_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/testkit/simtest"
	"github.com/takt/takt/timer"
)

type event struct{ Name string }

func fixture(t testing.TB) string {
	t.Helper()
	data, err := os.ReadFile("testdata/v1.json")
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func save[T any](t *testing.T, set timer.Set[T]) string {
	t.Helper()
	data, err := json.Marshal(set)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// Every later version must pass this test with the file as it is.
func TestVersion1Loads(t *testing.T) {
	var set timer.Set[event]
	simtest.Must(t, json.Unmarshal([]byte(fixture(t)), &set))
	simtest.Equal(t, "Now", set.Now(), tickAt(takt.Hz(60), 100))
	simtest.Equal(t, "the next ID", set.After(timer.Ticks(1), event{"new"}), 7)
	simtest.Equal(t, "what fired", play(&set, takt.Hz(60), 100),
		"101:{new} 120:{wave} 120:{start} 131:{silent} 150:{door} 160:{fuse} 180:{wave} 180:{start}")
	simtest.Equal(t, "Len", set.Len(), 1)
}

func TestBadSaveIsNamedAndChangesNothing(t *testing.T) {
	good := fixture(t)
	edit := func(from, to string) string { return strings.Replace(good, from, to, 1) }
	for message, data := range map[string]string{
		"unexpected end":                         good[:len(good)/2],
		"invalid character":                      good + "}",
		"after top-level value":                  good + " 1",
		`timers[0]: json: unknown field "dew"`:   edit(`"due"`, `"dew"`),
		`format is ""`:                           "null",
		`format is "scores"`:                     edit("takt-timers", "scores"),
		"version is 2, from a newer takt":        `{"format": "takt-timers", "version": 2, "timers": "changed"}`,
		"version is 0":                           edit(`"version": 1,`, ""),
		"tick is missing":                        edit(`"tick": 100,`, ""),
		"tick is -1; want 0 or more":             edit(`"tick": 100`, `"tick": -1`),
		"timers is missing":                      strings.Split(good, `"timers"`)[0] + `"timers": null}`,
		`unknown field "tock"`:                   edit(`"tick"`, `"tock"`),
		"timers[4]: id is 6; want from 1 to 5":   edit(`"last_id": 6`, `"last_id": 5`),
		"timers[1]: id 1 is used twice":          edit(`"id": 2`, `"id": 1`),
		`timers[0]: kind is "later"`:             edit(`"after"`, `"later"`),
		`timers[0]: unit is "s"`:                 edit(`"ticks"`, `"s"`),
		"timers[0]: due is missing":              edit(`"due": 150,`, ""),
		"timers[1]: period is 10ns":              edit(`"length": 1000000000`, `"length": 10`),
		"timers[1]: slack is 2000000000":         edit(`"slack": 1,`, `"slack": 2000000000,`),
		"timers[2]: left is 4; want from 1 to 3": edit(`"left": 2`, `"left": 4`),
		"timers[0]: payload is missing":          edit(`, "payload": {"Name": "door"}`, ""),
		`payload: json: unknown field "Title"`:   edit(`"Name"`, `"Title"`),
		"payload: json: cannot unmarshal number": edit(`"door"`, "7"),
	} {
		var set timer.Set[event]
		set.After(timer.Ticks(1), event{"kept"})
		if err := set.UnmarshalJSON([]byte(data)); err == nil || !strings.Contains(err.Error(), message) {
			t.Errorf("got %v; want %q", err, message)
		}
		simtest.Equal(t, "what fired", play(&set, takt.Hz(60), 200), "1:{kept}")
	}
}

// A database may keep an object's fields in an order of its own.
func TestFieldsLoadInAnyOrder(t *testing.T) {
	var fields map[string]json.RawMessage
	simtest.Must(t, json.Unmarshal([]byte(fixture(t)), &fields))
	text := `{"timers":` + string(fields["timers"])
	delete(fields, "timers")
	others, err := json.Marshal(fields)
	simtest.Must(t, err)
	text += "," + string(others[1:])

	var usual, listFirst timer.Set[event]
	simtest.Must(t, json.Unmarshal([]byte(fixture(t)), &usual))
	simtest.Must(t, json.Unmarshal([]byte(text), &listFirst))
	simtest.Equal(t, "the saved set", save(t, listFirst), save(t, usual))
}

func TestAFileThatIsCutAnywhereIsRefused(t *testing.T) {
	whole := []byte(strings.TrimSpace(fixture(t)))
	for length := range whole {
		if new(timer.Set[event]).UnmarshalJSON(whole[:length]) == nil {
			t.Errorf("the first %d bytes of %d were loaded", length, len(whole))
		}
	}
}

func TestPayloadThatCannotBeSavedIsAnError(t *testing.T) {
	var set timer.Set[func()]
	set.After(timer.Ticks(1), func() {})
	if _, err := json.Marshal(&set); err == nil || !strings.Contains(err.Error(), "payload of timer 1") {
		t.Errorf("got %v; want an error that names timer 1", err)
	}
}

// The model is a map searched on every tick. One Set must match it, and so must
// another that is saved and loaded on every tick.
func TestRandomUseMatchesAModelThroughSaves(t *testing.T) {
	type model struct{ period, due int64 } // in ms; a period of 0 fires once
	rate, random := takt.Hz(50), rand.New(rand.NewPCG(1, 2))
	var straight, reloaded timer.Set[int]
	models := map[timer.ID]model{}
	for index := int64(1); index <= 400; index++ {
		now := index * 20
		var due []timer.ID
		for len(models) > 0 {
			id := slices.MinFunc(slices.Collect(maps.Keys(models)), func(a, b timer.ID) int {
				return cmp.Or(cmp.Compare(models[a].due, models[b].due), cmp.Compare(a, b))
			})
			m := models[id]
			if m.due > now {
				break
			}
			due, models[id] = append(due, id), model{m.period, m.due + m.period}
			if m.period == 0 {
				delete(models, id)
			}
		}
		length, period, victim := 1+random.Int64N(900), 1+random.Int64N(90), timer.ID(2*index-random.Int64N(30))
		for _, set := range []*timer.Set[int]{&straight, &reloaded} {
			var got []timer.ID
			for fired := range set.Advance(tickAt(rate, index)) {
				got = append(got, fired.ID)
			}
			simtest.Equal(t, "what fired", fmt.Sprint(got), fmt.Sprint(due))
			models[set.After(timer.GameTime(time.Duration(length)*ms), 0)] = model{0, now + length}
			models[must(set.Every(timer.GameTime(time.Duration(period)*ms), 0))] = model{period, now + period}
			for _, id := range []timer.ID{victim, timer.ID(2*index - 60)} {
				set.Cancel(id)
				delete(models, id)
			}
		}
		simtest.Must(t, json.Unmarshal([]byte(save(t, reloaded)), &reloaded))
	}
	simtest.Equal(t, "the saved set", save(t, reloaded), save(t, straight))
}

func FuzzLoad(f *testing.F) {
	f.Add([]byte(fixture(f)))
	f.Fuzz(func(t *testing.T, data []byte) {
		var set, again timer.Set[event]
		if set.UnmarshalJSON(data) != nil {
			return
		}
		firings := 0
		for range set.Advance(set.Now()) {
			firings++
			if firings == 100 {
				break
			}
		}
		saved := save(t, set)
		simtest.Must(t, again.UnmarshalJSON([]byte(saved)))
		simtest.Equal(t, "the saved set", save(t, again), saved)
	})
}

func TestSavingNamesAFieldThatWouldBeLost(t *testing.T) {
	type blast struct{ radius int }
	var timers timer.Set[blast]
	timers.After(timer.Ticks(1), blast{radius: 3})
	if _, err := json.Marshal(timers); err == nil || !strings.Contains(err.Error(), "blast.radius is unexported") {
		t.Errorf("got %v; want the field's name", err)
	}
}
