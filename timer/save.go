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
	"github.com/takt/takt/internal/saved"
	"github.com/takt/takt/internal/wide"
)

func saveHeader() saved.Header { return saved.Header{Format: "takt-timers", Version: 1} }

// savedSet is the stored format, without its last field: "timers", a list of savedTimer in the order of their IDs.
// Required numbers are pointers, so that a missing one is not read as zero.
type savedSet struct {
	saved.Header
	Tick   *int64 `json:"tick"` // with the next two, the tick last given to Advance
	Time   *int64 `json:"time_ns"`
	Delta  *int64 `json:"delta_ns"`
	LastID *int64 `json:"last_id"` // the highest given out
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
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	if err := encoder.Encode(savedSet{
		Header: saveHeader(),
		Tick:   new(s.now.Index), Time: new(int64(s.now.Time)), Delta: new(int64(s.now.Delta)),
		LastID: new(int64(s.lastID)),
	}); err != nil {
		return nil, err
	}
	// The timers are written one at a time, so that a large Set is not copied into a second list first.
	out.Truncate(out.Len() - len("}\n"))
	out.WriteString(`,"timers":[`)
	var stored savedTimer
	for i, e := range s.slots.sorted() {
		if i > 0 {
			out.WriteByte(',')
		}
		if err := s.timers[e.slot].save(&stored); err != nil {
			return nil, err
		}
		if err := encoder.Encode(&stored); err != nil {
			return nil, err
		}
		out.Truncate(out.Len() - len("\n"))
	}
	out.WriteString("]}")
	return out.Bytes(), nil
}

func (t *timer[T]) save(into *savedTimer) error {
	payload, err := saved.Marshal(&t.payload)
	if err != nil {
		return fmt.Errorf("timer: cannot save the payload of timer %d: %w", t.id, err)
	}
	unit := unitNanos
	if t.length.inTicks {
		unit = unitTicks
	}
	*into = savedTimer{new(int64(t.id)), kindNames()[t.kind], unit, &t.length.n, &t.due, t.slack, t.count, t.left, payload}
	return nil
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
	var payloads saved.Series[T]
	if err := saved.LoadList(data, saveHeader(), &file, "timers", func(decoder *json.Decoder) error {
		return s.loadTimer(decoder, &payloads, len(data))
	}); err != nil {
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
	s.now = takt.Tick{Index: *file.Tick, Time: time.Duration(*file.Time), Delta: time.Duration(*file.Delta)}
	s.lastID, s.knowsDelta = ID(*file.LastID), s.now.Delta != 0
	for i := range s.timers {
		if id := s.timers[i].id; id > s.lastID {
			return fmt.Errorf("timers[%d]: id is %d; want from 1 to %d", i, id, s.lastID)
		}
	}
	return nil
}

// loadTimer reads the next timer of a file that has fileSize bytes.
func (s *Set[T]) loadTimer(decoder *json.Decoder, payloads *saved.Series[T], fileSize int) error {
	var entry savedTimer
	if err := decoder.Decode(&entry); err != nil {
		return err
	}
	if err := entry.check(); err != nil {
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
	if len(s.timers) == cap(s.timers) {
		// Growing step by step would copy each timer five times. So judge the rest of the file by the part that has been read.
		read := decoder.InputOffset()
		s.timers = slices.Grow(s.timers, int(wide.Ceil(int64(len(s.timers)), int64(fileSize)-read, read)))
	}
	slot := s.store(t)
	s.enqueue(slot)
	if err := payloads.Decode(entry.Payload, &s.timers[slot].payload); err != nil {
		return fmt.Errorf("payload: %w", err)
	}
	return nil
}

func (t *savedTimer) check() error {
	switch {
	case !slices.Contains(kindNames(), t.Kind):
		return fmt.Errorf("kind is %q; want one of %q", t.Kind, kindNames())
	case t.Unit != unitTicks && t.Unit != unitNanos:
		return fmt.Errorf("unit is %q; want %q or %q", t.Unit, unitTicks, unitNanos)
	case t.Payload == nil:
		return errors.New("payload is missing")
	}
	if err := cmp.Or(
		saved.Within("id", t.ID, 1, math.MaxInt64),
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
