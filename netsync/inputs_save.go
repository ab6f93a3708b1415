package netsync

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/takt/takt/internal/saved"
)

func inputsHeader() saved.Header { return saved.Header{Format: "takt-inputs", Version: 2} }

// savedInputs is a queue as it is stored. A match is saved often, so there are only the inputs that a later Take can give.
// Values is JSON that has been checked when saving, and a []T when loading.
type savedInputs[Values any] struct {
	saved.Header
	Ahead     *int64  `json:"ahead"`
	HoldFor   *uint32 `json:"hold_for,omitempty"`
	Taken     *int64  `json:"taken,omitempty"`    // nil before the first Take
	Earliest  *int64  `json:"earliest,omitempty"` // before it
	Confirmed *int64  `json:"confirmed"`
	Retakes   int64   `json:"retakes,omitempty"`
	// Batches has the run, the serial, the newest tick, the loss in millionths and the interval in nanoseconds.
	Batches []int64 `json:"batches"`
	// Stats has the fields of InputStats, in order.
	Stats []int64 `json:"stats"`

	// Ticks has the first tick of Inputs, and then the step to each of the others. The last FarAhead of them came
	// too early. Spare has a number for each too, unless the player sends batches, which say when the player has jumped.
	Ticks    []int64 `json:"ticks"`
	Spare    []int64 `json:"spare,omitempty"`
	FarAhead int64   `json:"far_ahead,omitempty"`
	Inputs   Values  `json:"inputs"`
}

const million = 1e6

// MarshalJSON saves the queue in a versioned format, as for a match that moves. It leaves out the epoch, and ticks
// that were taken, beyond as many as Take has ever gone back over. Earliness is measured afresh.
//
// Inputs are written by encoding/json. If T has a part that would not be loaded again as it is, such as an
// unexported field, the error names that part. Tag a field `json:"-"` to leave it out. A player must not be able to stop a
// save, so an input with a value that JSON cannot hold, such as a NaN, is saved as the zero input.
func (in *Inputs[T]) MarshalJSON() ([]byte, error) {
	file, inputs := in.save()
	var err error
	if file.Inputs, err = saved.MarshalUntrusted(inputs); err != nil {
		return nil, fmt.Errorf("netsync: cannot save the inputs: %w", err)
	}
	return json.Marshal(&file)
}

func (in *Inputs[T]) save() (file savedInputs[json.RawMessage], inputs []T) {
	q := in.lock()
	defer in.mu.Unlock()
	log, stats := &q.batches, &q.stats
	file = savedInputs[json.RawMessage]{
		Header: inputsHeader(), Ahead: new(q.ahead), Confirmed: new(q.confirmed), Retakes: q.retakes,
		Batches: []int64{int64(log.run), int64(log.serial), log.newest, int64(math.Round(log.loss() * million)), int64(log.interval)},
		Stats:   []int64{stats.InTime, stats.Late, stats.Duplicate, stats.Absurd, stats.Missing},
	}
	if q.holdFor != holdByDefault {
		file.HoldFor = new(uint32(q.holdFor))
	}
	if q.started {
		file.Taken = new(q.taken)
	} else {
		file.Earliest = new(q.earliest)
	}

	slots := q.stillNeeded()
	near := len(slots)
	slots = q.farAhead.appendAfter(slots, q.taken)
	file.FarAhead = int64(len(slots) - near)
	file.Ticks, file.Spare, inputs = make([]int64, len(slots)), make([]int64, len(slots)), make([]T, len(slots))
	var before int64
	for i, slot := range slots {
		file.Ticks[i], file.Spare[i], inputs[i], before = slot.tick-before, slot.spare, slot.input, slot.tick
	}
	if log.run != 0 {
		file.Spare = nil
	}
	return file, inputs
}

// stillNeeded returns the inputs for the ticks that may yet be taken, after the two that a guess would rest on.
func (q *queue[T]) stillNeeded() []inputSlot[T] {
	const usual = 16
	slots := make([]inputSlot[T], 0, usual)
	done := q.taken - q.retakes
	last := q.latestBy(done)
	if before := q.before(last); before.tick != last.tick {
		slots = append(slots, before)
	}
	if last.tick > 0 {
		slots = append(slots, last)
	}
	return q.slots.appendAfter(slots, max(done, 0))
}

// appendAfter appends the inputs for the ticks after one, in order.
func (s byTick[T]) appendAfter(list []inputSlot[T], tick int64) []inputSlot[T] {
	from := len(list)
	for i := range s {
		if s[i].tick > tick {
			list = append(list, s[i])
		}
	}
	slices.SortFunc(list[from:], func(a, b inputSlot[T]) int { return cmp.Compare(a.tick, b.tick) })
	return list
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
	if _, err := guessRuleFor[T](); err != nil {
		return q, err
	}
	version, err := saved.Version(data, inputsHeader())
	if err != nil {
		return q, err
	}
	if version == 1 {
		return loadV1[T](data)
	}
	var file savedInputs[[]T]
	if err := saved.DecodeStrictly(data, &file); err != nil {
		return q, err
	}
	if file.Spare == nil {
		file.Spare = make([]int64, len(file.Ticks))
	}
	if err := file.check(len(file.Inputs)); err != nil {
		return q, err
	}
	q = newQueue[T](int(*file.Ahead))
	q.confirmed, q.retakes = *file.Confirmed, file.Retakes
	b, s := file.Batches, file.Stats
	q.batches = batchLog{
		run: uint32(b[0]), serial: uint32(b[1]), newest: b[2], belowAssumed: assumedLoss - float64(b[3])/million, interval: time.Duration(b[4]),
	}
	q.stats = InputStats{InTime: s[0], Late: s[1], Duplicate: s[2], Absurd: s[3], Missing: s[4]}
	if file.HoldFor != nil {
		q.holdFor = int64(*file.HoldFor)
	}
	if file.Taken != nil {
		q.started, q.taken = true, *file.Taken
	} else {
		q.earliest = *file.Earliest
	}
	var tick int64
	for i, input := range file.Inputs {
		tick += file.Ticks[i]
		if err := q.restore(inputSlot[T]{tick, file.Spare[i], input}, int64(len(file.Inputs)-i) <= file.FarAhead); err != nil {
			return q, fmt.Errorf("inputs[%d] %w", i, err)
		}
	}
	q.forgotten = max(q.latestBy(q.taken-q.retakes).tick-2, 0)
	return q, nil
}

func (q *queue[T]) restore(slot inputSlot[T], isFarAhead bool) error {
	if slot.tick < 1 || slot.tick > maxTick {
		return fmt.Errorf("is for tick %d; want from 1 to 2^62", slot.tick)
	}
	place := q.slots.at(slot.tick)
	switch {
	case isFarAhead:
		place = q.farAhead.at(slot.tick)
	case slot.tick <= q.taken-q.ahead:
		q.held = [2]inputSlot[T]{q.held[1], slot}
		return nil
	}
	if place.tick != 0 {
		return fmt.Errorf("is for tick %d, whose place tick %d has", slot.tick, place.tick)
	}
	*place = slot
	return nil
}

func (file *savedInputs[Values]) check(inputs int) error {
	const numbers = 5
	switch {
	case len(file.Batches) != numbers || len(file.Stats) != numbers:
		return fmt.Errorf("batches has %d numbers and stats has %d; want %d in each", len(file.Batches), len(file.Stats), numbers)
	case file.Ticks == nil:
		return errors.New("ticks is missing; want a list")
	case len(file.Ticks) != inputs || len(file.Spare) != inputs:
		return fmt.Errorf("ticks has %d numbers and spare has %d; want one for each of the %d inputs", len(file.Ticks), len(file.Spare), inputs)
	}
	return cmp.Or(
		saved.Within("ahead", file.Ahead, 1, maxAhead),
		saved.Within("taken or earliest", cmp.Or(file.Taken, file.Earliest), 0, maxTick),
		saved.Within("confirmed", file.Confirmed, 0, maxTick),
		saved.Within("retakes", &file.Retakes, 0, maxAhead),
		saved.Within("far_ahead", &file.FarAhead, 0, int64(inputs)),
		saved.Within("the run in batches", &file.Batches[0], 0, math.MaxUint32),
		saved.Within("the serial in batches", &file.Batches[1], 0, math.MaxUint32),
		saved.Within("the newest tick in batches", &file.Batches[2], 0, maxTick),
		saved.Within("the loss in batches", &file.Batches[3], 0, million),
	)
}
