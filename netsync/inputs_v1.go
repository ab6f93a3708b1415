package netsync

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/takt/takt/internal/saved"
)

// inputsV1 is version 1 of a saved queue, which has every slot.
type inputsV1[T any] struct {
	saved.Header
	Ahead     *int64       `json:"ahead"`
	HoldFor   *uint32      `json:"hold_for,omitempty"`
	Taken     *int64       `json:"taken,omitempty"`    // nil before the first Take
	Earliest  *int64       `json:"earliest,omitempty"` // before it
	Confirmed *int64       `json:"confirmed"`
	Inputs    []inputV1[T] `json:"inputs"`
	FarAhead  []inputV1[T] `json:"far_ahead"`
	Held      []inputV1[T] `json:"held"` // one at most
	Batches   *batchesV1   `json:"batches"`
	Stats     *statsV1     `json:"stats"`
}

type inputV1[T any] struct {
	Tick  *int64   `json:"tick"`
	Spare int64    `json:"spare"`
	Input given[T] `json:"input"`
}

// given tells a value that is missing from one that is null, as a nil slice is.
type given[T any] struct {
	value T
	set   bool
}

func (g *given[T]) UnmarshalJSON(data []byte) error {
	g.set = true
	return saved.DecodeStrictly(data, &g.value)
}

type batchesV1 struct {
	Run    uint32  `json:"run"`
	Serial uint32  `json:"serial"`
	Newest int64   `json:"newest"`
	Loss   float64 `json:"loss"`
}

type statsV1 struct {
	InTime    int64 `json:"in_time"`
	Late      int64 `json:"late"`
	Duplicate int64 `json:"duplicate"`
	Absurd    int64 `json:"absurd"`
	Missing   int64 `json:"missing"`
}

func (s byTick[T]) loadV1(field string, list []inputV1[T]) error {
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

func loadV1[T any](data []byte) (q queue[T], err error) {
	var file inputsV1[T]
	if err := saved.DecodeStrictly(data, &file); err != nil {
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
	err = cmp.Or(q.slots.loadV1("inputs", file.Inputs), q.farAhead.loadV1("far_ahead", file.FarAhead), held.loadV1("held", file.Held))
	q.held[1] = held[0]
	return q, err
}

func (file *inputsV1[T]) check() error {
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
