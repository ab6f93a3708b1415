package netsync

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/takt/takt/internal/saved"
)

func inputsHeader() saved.Header { return saved.Header{Format: "takt-inputs", Version: 1} }

type savedInputs[T any] struct {
	saved.Header
	Ahead     *int64          `json:"ahead"`
	HoldFor   *uint32         `json:"hold_for,omitempty"`
	Taken     *int64          `json:"taken,omitempty"`    // nil before the first Take
	Earliest  int64           `json:"earliest,omitempty"` // before it
	Confirmed *int64          `json:"confirmed"`
	Inputs    []savedInput[T] `json:"inputs"`
	FarAhead  []savedInput[T] `json:"far_ahead"`
	Held      []savedInput[T] `json:"held"` // one at most
	Batches   savedBatches    `json:"batches"`
	Stats     savedStats      `json:"stats"`
}

type savedInput[T any] struct {
	Tick  *int64 `json:"tick"`
	Spare int64  `json:"spare"`
	Input T      `json:"input"`
}

type savedBatches struct {
	Run    uint32  `json:"run"`
	Serial uint32  `json:"serial"`
	Newest int64   `json:"newest"`
	Loss   float64 `json:"loss"`
}

type savedStats struct {
	InTime    int64 `json:"in_time"`
	Late      int64 `json:"late"`
	Duplicate int64 `json:"duplicate"`
	Absurd    int64 `json:"absurd"`
	Missing   int64 `json:"missing"`
}

// MarshalJSON saves the queue in a versioned format, as for a match that moves. Inputs
// are written by encoding/json, so only their exported fields are kept. Earliness is measured afresh.
func (q *Inputs[T]) MarshalJSON() ([]byte, error) { return json.Marshal(q.save()) }

func (q *Inputs[T]) save() savedInputs[T] {
	q.mu.Lock()
	defer q.mu.Unlock()
	file := savedInputs[T]{
		Header: inputsHeader(), Ahead: new(q.ahead), Confirmed: new(q.confirmed),
		Inputs: q.slots.save(), FarAhead: q.farAhead.save(), Held: byTick[T]{q.held}.save(),
		Batches: savedBatches{q.batches.run, q.batches.serial, q.batches.newest, q.batches.loss()}, Stats: savedStats(q.stats),
	}
	if q.holdFor != maxTick {
		file.HoldFor = new(uint32(q.holdFor))
	}
	if q.started {
		file.Taken = new(q.taken)
	} else {
		file.Earliest = q.earliest
	}
	return file
}

func (s byTick[T]) save() []savedInput[T] {
	list := []savedInput[T]{}
	for _, slot := range s {
		if slot.tick > 0 {
			list = append(list, savedInput[T]{&slot.tick, slot.spare, slot.input})
		}
	}
	slices.SortFunc(list, func(a, b savedInput[T]) int { return cmp.Compare(*a.Tick, *b.Tick) })
	return list
}

func (s byTick[T]) load(field string, list []savedInput[T]) error {
	if list == nil {
		return fmt.Errorf("%s is missing; want a list", field)
	}
	for i, in := range list {
		if err := saved.Within(fmt.Sprintf("%s[%d].tick", field, i), in.Tick, 1, maxTick); err != nil {
			return err
		}
		slot := s.at(*in.Tick)
		if slot.tick != 0 {
			return fmt.Errorf("%s has ticks %d and %d, and room for only one of them", field, slot.tick, *in.Tick)
		}
		*slot = inputSlot[T]{*in.Tick, in.Spare, in.Input}
	}
	return nil
}

// UnmarshalJSON replaces the queue with one that MarshalJSON saved. It needs no call of [NewInputs]
// first. On an error the queue is left as it was. A field that T does not have is an error.
func (q *Inputs[T]) UnmarshalJSON(data []byte) error {
	loaded, err := loadQueue[T](data)
	if err != nil {
		return fmt.Errorf("netsync: cannot load the inputs: %w", err)
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	q.queue = loaded
	return nil
}

func loadQueue[T any](data []byte) (q queue[T], err error) {
	var file savedInputs[T]
	if err := saved.Load(data, inputsHeader(), &file); err != nil {
		return q, err
	}
	if err := file.check(); err != nil {
		return q, err
	}
	q = newQueue[T](int(*file.Ahead))
	q.confirmed, q.stats = *file.Confirmed, InputStats(file.Stats)
	b := file.Batches
	q.batches = batchLog{run: b.Run, serial: b.Serial, newest: b.Newest, saved: assumedLoss - b.Loss}
	if file.HoldFor != nil {
		q.holdFor = int64(*file.HoldFor)
	}
	if file.Taken != nil {
		q.started, q.taken = true, *file.Taken
	}
	held := make(byTick[T], 1)
	err = cmp.Or(q.slots.load("inputs", file.Inputs), q.farAhead.load("far_ahead", file.FarAhead), held.load("held", file.Held))
	q.held, q.earliest = held[0], file.Earliest
	return q, err
}

func (file *savedInputs[T]) check() error {
	if loss := file.Batches.Loss; loss < 0 || loss > 1 {
		return fmt.Errorf("batches.loss is %v; want from 0 to 1", loss)
	}
	return cmp.Or(
		saved.Within("ahead", file.Ahead, 1, maxAhead),
		saved.Within("taken", cmp.Or(file.Taken, new(int64)), 0, maxTick),
		saved.Within("earliest", &file.Earliest, 0, maxTick),
		saved.Within("confirmed", file.Confirmed, 0, maxTick),
		saved.Within("batches.newest", &file.Batches.Newest, 0, maxTick),
	)
}
