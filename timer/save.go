package timer

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/saved"
)

func saveHeader() saved.Header { return saved.Header{Format: "takt-timers", Version: 1} }

// Required numbers are pointers, so that a missing one is not read as zero.
type savedSet struct {
	saved.Header
	Tick   *int64       `json:"tick"` // with the next two, the tick last given to Advance
	Time   *int64       `json:"time_ns"`
	Delta  *int64       `json:"delta_ns"`
	LastID *int64       `json:"last_id"` // the highest given out
	Timers []savedTimer `json:"timers"`
}

type savedTimer struct {
	ID      *int64          `json:"id"`
	Kind    string          `json:"kind"` // one of kindNames
	Unit    string          `json:"unit"` // of Length and Due
	Length  *int64          `json:"length"`
	Due     *int64          `json:"due"`             // the next deadline, as a tick's index or time
	Slack   int64           `json:"slack,omitempty"` // the allowance around a deadline in ns
	Count   int64           `json:"count,omitempty"` // a countdown's firings in all
	Left    int64           `json:"left,omitempty"`  // and those to come
	Payload json.RawMessage `json:"payload"`
}

const unitTicks, unitNanos = "ticks", "ns"

func kindNames() []string { return []string{"after", "every", "countdown", "timeout"} }

// MarshalJSON saves the Set in a versioned format. Equal Sets give equal bytes.
//
// Payloads are written by encoding/json. If part of one would not be loaded again as it is, such as an
// unexported field, the error names that part. Tag a field `json:"-"` to leave it out.
func (s Set[T]) MarshalJSON() ([]byte, error) { // on the value, or a Set held by value could be saved as {}
	file := savedSet{
		Header: saveHeader(),
		Tick:   new(s.now.Index), Time: new(int64(s.now.Time)), Delta: new(int64(s.now.Delta)),
		LastID: new(int64(s.lastID)),
		Timers: make([]savedTimer, 0, s.Len()),
	}
	for slot := range s.timers {
		t := &s.timers[slot]
		if t.id == 0 {
			continue
		}
		payload, err := saved.Marshal(&t.payload)
		if err != nil {
			return nil, fmt.Errorf("timer: cannot save the payload of timer %d: %w", t.id, err)
		}
		unit := unitNanos
		if t.length.inTicks {
			unit = unitTicks
		}
		file.Timers = append(file.Timers, savedTimer{
			new(int64(t.id)), kindNames()[t.kind], unit, &t.length.n, &t.due, t.slack, t.count, t.left, payload,
		})
	}
	slices.SortFunc(file.Timers, func(a, b savedTimer) int { return cmp.Compare(*a.ID, *b.ID) })
	return json.Marshal(file)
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
	var file savedSet
	if err := saved.Load(data, saveHeader(), &file); err != nil {
		return err
	}
	if err := cmp.Or(
		saved.Within("tick", file.Tick, 0, math.MaxInt64),
		saved.Within("time_ns", file.Time, 0, math.MaxInt64),
		saved.Within("delta_ns", file.Delta, 0, math.MaxInt64),
		saved.Within("last_id", file.LastID, 0, 1<<62),
	); err != nil {
		return err
	}
	if file.Timers == nil {
		return errors.New("timers is missing; want a list")
	}
	s.now = takt.Tick{Index: *file.Tick, Time: time.Duration(*file.Time), Delta: time.Duration(*file.Delta)}
	s.lastID, s.knowsDelta = ID(*file.LastID), s.now.Delta != 0
	for i := range file.Timers {
		if err := s.loadTimer(&file.Timers[i]); err != nil {
			return fmt.Errorf("timers[%d]: %w", i, err)
		}
	}
	return nil
}

func (s *Set[T]) loadTimer(entry *savedTimer) error {
	if err := entry.check(s.lastID); err != nil {
		return err
	}
	t := timer[T]{
		id: ID(*entry.ID), kind: kind(slices.Index(kindNames(), entry.Kind)),
		length: Length{*entry.Length, entry.Unit == unitTicks},
		due:    *entry.Due, slack: entry.Slack, count: entry.Count, left: entry.Left,
	}
	if _, taken := s.slots.find(t.id); taken {
		return fmt.Errorf("id %d is used twice", t.id)
	}
	if t.repeats() {
		if err := t.checkRepeats(); err != nil {
			return err
		}
	}
	if err := saved.DecodeStrictly(entry.Payload, &t.payload); err != nil {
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
		saved.Within("id", t.ID, 1, int64(lastID)),
		saved.Within("length", t.Length, 0, math.MaxInt64),
		saved.Within("due", t.Due, 0, math.MaxInt64),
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
		saved.Within("slack", &t.Slack, leastSlack, mostSlack),
		saved.Within("count", &t.Count, leastCount, mostCount),
		saved.Within("left", &t.Left, leastCount, t.Count),
	)
}
