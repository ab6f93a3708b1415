package netsync

import (
	"cmp"
	"encoding/json"
	"errors"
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
	Earliest  *int64          `json:"earliest,omitempty"` // before it
	Confirmed *int64          `json:"confirmed"`
	Inputs    []savedInput[T] `json:"inputs"`
	FarAhead  []savedInput[T] `json:"far_ahead"`
	Held      []savedInput[T] `json:"held"` // one at most
	Batches   *savedBatches   `json:"batches"`
	Stats     *savedStats     `json:"stats"`
}

type savedInput[T any] struct {
	Tick  *int64   `json:"tick"`
	Spare int64    `json:"spare"`
	Input given[T] `json:"input"`
}

// given tells a value that is missing from one that is null, as a nil slice is.
type given[T any] struct {
	value T
	set   bool
}

func (g given[T]) MarshalJSON() ([]byte, error) { return saved.Marshal(&g.value) }

func (g *given[T]) UnmarshalJSON(data []byte) error {
	g.set = true
	return saved.DecodeStrictly(data, &g.value)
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

// MarshalJSON saves the queue in a versioned format, as for a match that moves. Earliness is measured afresh.
//
// Inputs are written by encoding/json. If part of one would not be loaded again as it is, such as an
// unexported field, the error names that part. Tag a field `json:"-"` to leave it out.
func (in *Inputs[T]) MarshalJSON() ([]byte, error) { return json.Marshal(in.save()) }

func (in *Inputs[T]) save() savedInputs[T] {
	q := in.lock()
	defer in.mu.Unlock()
	file := savedInputs[T]{
		Header: inputsHeader(), Ahead: new(q.ahead), Confirmed: new(q.confirmed),
		Inputs: q.slots.save(), FarAhead: q.farAhead.save(), Held: byTick[T]{q.held[1]}.save(),
		Batches: &savedBatches{q.batches.run, q.batches.serial, q.batches.newest, q.batches.loss()}, Stats: new(savedStats(q.stats)),
	}
	if q.holdFor != maxTick {
		file.HoldFor = new(uint32(q.holdFor))
	}
	if q.started {
		file.Taken = new(q.taken)
	} else {
		file.Earliest = new(q.earliest)
	}
	return file
}

func (s byTick[T]) save() []savedInput[T] {
	list := []savedInput[T]{}
	for _, slot := range s {
		if slot.tick > 0 {
			list = append(list, savedInput[T]{&slot.tick, slot.spare, given[T]{value: slot.input}})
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
		if !in.Input.set {
			return fmt.Errorf("%s[%d].input is missing", field, i)
		}
		slot := s.at(*in.Tick)
		if slot.tick != 0 {
			return fmt.Errorf("%s has ticks %d and %d, and room for only one of them", field, slot.tick, *in.Tick)
		}
		*slot = inputSlot[T]{*in.Tick, in.Spare, in.Input.value}
	}
	return nil
}

// UnmarshalJSON replaces the queue with one that MarshalJSON saved. It needs no call of [NewInputs]
// first. On an error the queue is left as it was. A field that T does not have is an error.
func (in *Inputs[T]) UnmarshalJSON(data []byte) error {
	loaded, err := loadQueue[T](data)
	if err != nil {
		return fmt.Errorf("netsync: cannot load the inputs: %w", err)
	}
	q := in.lock()
	defer in.mu.Unlock()
	*q = loaded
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
	q.confirmed, q.stats = *file.Confirmed, InputStats(*file.Stats)
	b := file.Batches
	q.batches = batchLog{run: b.Run, serial: b.Serial, newest: b.Newest, belowAssumed: assumedLoss - b.Loss}
	if file.HoldFor != nil {
		q.holdFor = int64(*file.HoldFor)
	}
	if file.Taken != nil {
		q.started, q.taken = true, *file.Taken
	} else {
		q.earliest = *file.Earliest
	}
	held := make(byTick[T], 1)
	err = cmp.Or(q.slots.load("inputs", file.Inputs), q.farAhead.load("far_ahead", file.FarAhead), held.load("held", file.Held))
	q.held[1] = held[0]
	return q, err
}

func (file *savedInputs[T]) check() error {
	switch {
	case file.Batches == nil || file.Stats == nil:
		return errors.New("batches or stats is missing")
	case file.Batches.Loss < 0 || file.Batches.Loss > 1:
		return fmt.Errorf("batches.loss is %v; want from 0 to 1", file.Batches.Loss)
	}
	return cmp.Or(
		saved.Within("ahead", file.Ahead, 1, maxAhead),
		saved.Within("taken or earliest", cmp.Or(file.Taken, file.Earliest), 0, maxTick),
		saved.Within("confirmed", file.Confirmed, 0, maxTick),
		saved.Within("batches.newest", &file.Batches.Newest, 0, maxTick),
	)
}
