package timer

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/takt/takt"
)

const (
	saveFormat  = "takt-timers"
	saveVersion = 1
)

type saveHeader struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
}

// Required numbers are pointers, so that a missing one is not read as zero.
type savedSet struct {
	saveHeader
	Tick   *int64       `json:"tick"`
	Time   *int64       `json:"time_ns"`
	Delta  *int64       `json:"delta_ns"`
	LastID *int64       `json:"last_id"`
	Timers []savedTimer `json:"timers"`
}

type savedTimer struct {
	ID      *int64          `json:"id"`
	Kind    string          `json:"kind"`
	Unit    string          `json:"unit"`
	Length  *int64          `json:"length"`
	Due     *int64          `json:"due"`
	Slack   int64           `json:"slack,omitempty"`
	Count   int64           `json:"count,omitempty"`
	Left    int64           `json:"left,omitempty"`
	Payload json.RawMessage `json:"payload"`
}

const unitTicks, unitNanos = "ticks", "ns"

func kindNames() []string { return []string{"after", "every", "countdown", "timeout"} }

// MarshalJSON saves the Set in a versioned format. Payloads are written by
// encoding/json, so only their exported fields are kept. Equal Sets give equal bytes.
func (s Set[T]) MarshalJSON() ([]byte, error) { // on the value, or a Set held by value could be saved as {}
	saved := savedSet{
		saveHeader: saveHeader{saveFormat, saveVersion},
		Tick:       new(s.now.Index), Time: new(int64(s.now.Time)), Delta: new(int64(s.now.Delta)),
		LastID: new(int64(s.lastID)),
		Timers: make([]savedTimer, 0, s.Len()),
	}
	for slot := range s.timers {
		t := &s.timers[slot]
		if t.id == 0 {
			continue
		}
		payload, err := json.Marshal(&t.payload)
		if err != nil {
			return nil, fmt.Errorf("timer: cannot save the payload of timer %d: %w", t.id, err)
		}
		unit := unitNanos
		if t.length.inTicks {
			unit = unitTicks
		}
		saved.Timers = append(saved.Timers, savedTimer{
			new(int64(t.id)), kindNames()[t.kind], unit, &t.length.n, &t.due, t.slack, t.count, t.left, payload,
		})
	}
	slices.SortFunc(saved.Timers, func(a, b savedTimer) int { return cmp.Compare(*a.ID, *b.ID) })
	return json.Marshal(saved)
}

// UnmarshalJSON replaces the Set with one that MarshalJSON saved, in this version
// of the format or an earlier one. On an error the Set is left as it was. A field
// that T does not have is an error, since loading would lose it.
func (s *Set[T]) UnmarshalJSON(data []byte) error {
	var loaded Set[T]
	if err := loaded.load(data); err != nil {
		return fmt.Errorf("timer: cannot load: %w", err)
	}
	*s = loaded
	return nil
}

func (s *Set[T]) load(data []byte) error {
	// The header comes first, since a later version may change all the rest.
	var header saveHeader
	switch err := json.Unmarshal(data, &header); {
	case err != nil:
		return err
	case header.Format != saveFormat:
		return fmt.Errorf("format is %q; want %q", header.Format, saveFormat)
	case header.Version > saveVersion:
		return fmt.Errorf("version is %d, from a newer takt; this one reads up to %d", header.Version, saveVersion)
	case header.Version < 1:
		return fmt.Errorf("version is %d; want from 1 to %d", header.Version, saveVersion)
	}

	var saved savedSet
	if err := decodeStrictly(data, &saved); err != nil {
		return err
	}
	if err := cmp.Or(
		within("tick", saved.Tick, 0, math.MaxInt64),
		within("time_ns", saved.Time, 0, math.MaxInt64),
		within("delta_ns", saved.Delta, 0, math.MaxInt64),
		within("last_id", saved.LastID, 0, 1<<62),
	); err != nil {
		return err
	}
	if saved.Timers == nil {
		return errors.New("timers is missing; want a list")
	}
	s.now = takt.Tick{Index: *saved.Tick, Time: time.Duration(*saved.Time), Delta: time.Duration(*saved.Delta)}
	s.lastID, s.knowsDelta = ID(*saved.LastID), s.now.Delta != 0
	for i := range saved.Timers {
		if err := s.loadTimer(&saved.Timers[i]); err != nil {
			return fmt.Errorf("timers[%d]: %w", i, err)
		}
	}
	return nil
}

func (s *Set[T]) loadTimer(saved *savedTimer) error {
	if err := saved.check(s.lastID); err != nil {
		return err
	}
	t := timer[T]{
		id: ID(*saved.ID), kind: kind(slices.Index(kindNames(), saved.Kind)),
		length: Length{*saved.Length, saved.Unit == unitTicks},
		due:    *saved.Due, slack: saved.Slack, count: saved.Count, left: saved.Left,
	}
	if _, taken := s.slots.find(t.id); taken {
		return fmt.Errorf("id %d is used twice", t.id)
	}
	if t.kind == every || t.kind == countdown {
		if err := t.checkRepeats(); err != nil {
			return err
		}
	}
	if err := decodeStrictly(saved.Payload, &t.payload); err != nil {
		return fmt.Errorf("payload: %w", err)
	}
	s.enqueue(s.store(t))
	return nil
}

func (t *savedTimer) check(lastID ID) error {
	switch {
	case !slices.Contains(kindNames(), t.Kind):
		return fmt.Errorf("kind is %q; want one of %q", t.Kind, kindNames())
	case t.Unit != unitTicks && t.Unit != unitNanos:
		return fmt.Errorf("unit is %q; want %q or %q", t.Unit, unitTicks, unitNanos)
	case t.Payload == nil:
		return errors.New("payload is missing")
	}
	if err := cmp.Or(
		within("id", t.ID, 1, int64(lastID)),
		within("length", t.Length, 0, math.MaxInt64),
		within("due", t.Due, 0, math.MaxInt64),
	); err != nil {
		return err
	}
	var leastSlack, mostSlack, leastCount, mostCount int64
	if t.Unit == unitNanos {
		leastSlack, mostSlack = 1, *t.Length/2+1
	}
	if t.Kind == kindNames()[countdown] {
		leastCount, mostCount = 1, math.MaxInt64
	}
	return cmp.Or(
		within("slack", &t.Slack, leastSlack, mostSlack),
		within("count", &t.Count, leastCount, mostCount),
		within("left", &t.Left, leastCount, t.Count),
	)
}

func within(field string, value *int64, least, most int64) error {
	switch {
	case value == nil:
		return fmt.Errorf("%s is missing", field)
	case *value < least && most == math.MaxInt64:
		return fmt.Errorf("%s is %d; want %d or more", field, *value, least)
	case *value < least || *value > most:
		return fmt.Errorf("%s is %d; want from %d to %d", field, *value, least, most)
	}
	return nil
}

func decodeStrictly[V any](data []byte, into *V) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	return decoder.Decode(into)
}
