package netsync

import (
	"fmt"
	"math"
	"time"
)

// Batch is the inputs for one packet, from a [Sender] to [Inputs.PutBatch].
type Batch[T any] struct {
	// Run identifies a run of consecutive ticks, and changes when the client starts or jumps. Serial counts the batches.
	Run, Serial uint32
	// First is the tick of the first input. The others follow it.
	First int64
	// Epoch is the server's epoch that the ticks are numbered in, and Interval their length. Zero is unknown.
	Epoch    uint64
	Interval time.Duration
	// Inputs is shared with later batches, so do not change it. It may be kept.
	Inputs []T
}

// Ack is a server's answer to the batches so far, from [Inputs.Ack] to [Sender.Acknowledge].
// Every field has a fixed size, so encoding/binary can send it as it is.
type Ack struct {
	// Tick is the last tick that need not be sent again, in the [Batch.Run] that Run names.
	Tick int64
	Run  uint32
	// Loss is the share of recent batches that did not come.
	Loss float32
	// Earliness is how many ticks recent inputs had to spare, leaving out the latest 2%. At 0 they arrived just before
	// their ticks, and below 0 they were late. HasEarliness is false if too few inputs have arrived lately.
	Earliness    float32
	HasEarliness bool
	// Epoch is that of [Inputs.SetEpoch], or 0 if the server has none.
	Epoch uint64
}

func (a Ack) check() error {
	switch {
	case !(a.Loss >= 0 && a.Loss <= 1):
		return fmt.Errorf("netsync: Ack.Loss is %v; want from 0 to 1", a.Loss)
	case a.HasEarliness:
		return checkEarliness(float64(a.Earliness))
	}
	return nil
}

// PutBatch stores a batch's inputs. Batches may be lost, repeated or out of order. A batch from after the client's jump
// replaces the inputs that were sent before the jump. A batch from an older epoch is ignored, unless it follows directly
// on the queue's inputs, as when a match has moved to another server and lost no tick.
func (in *Inputs[T]) PutBatch(b Batch[T]) {
	q := in.lock()
	defer in.mu.Unlock()
	log := &q.batches
	if b.First < 1 || b.First > maxTick || len(b.Inputs) > maxBatchSize {
		q.stats.Absurd += int64(len(b.Inputs))
		return
	}
	switch {
	case isOlder(b.Epoch, q.epoch) && (b.Run != log.run || b.First > log.newest+1):
		q.stats.Absurd += int64(len(b.Inputs))
		return
	case log.isOvertaken(b.Run, b.Serial):
		q.stats.Duplicate += int64(len(b.Inputs))
		return
	case b.Run != log.run:
		q.discard(b.First, math.MinInt64)
		log.run, log.newest = b.Run, 0
	}
	ordinary := b.First <= log.newest+1 && int32(b.Serial-log.serial) <= longestLoss+1
	log.count(b.Serial)
	log.interval = b.Interval
	for i, input := range b.Inputs {
		tick := b.First + int64(i)
		q.put(tick, input, ordinary)
		if q.inReach(tick) {
			log.newest = max(log.newest, tick)
		}
	}
}

// Ack returns what to tell the player's [Sender]. Send it with each snapshot.
func (in *Inputs[T]) Ack() Ack {
	q := in.lock()
	defer in.mu.Unlock()
	earliness, ok := q.earliness()
	return Ack{
		Tick: q.batches.newest, Run: q.batches.run, Loss: float32(q.batches.loss()),
		Earliness: float32(earliness), HasEarliness: ok, Epoch: q.epoch,
	}
}

// batchLog is what a queue knows of its player's batches.
type batchLog struct {
	run      uint32
	newest   int64 // a tick; a batch starts at the oldest that its sender still offers
	interval time.Duration

	serial uint32 // the highest
	seen   uint64 // bit i is for the batch i before that one
	known  int    // how many of those bits count
	// belowAssumed is assumedLoss less the measured loss, so that the zero value assumes it.
	belowAssumed float64
}

const (
	// assumedLoss holds until the link has been measured, over about lossMemory batches.
	assumedLoss = 0.05
	lossMemory  = 600
	// A batch counts as lost once overtakenBy later batches have been sent.
	overtakenBy = 32
	// A gap of more than longestLoss batches is an outage. No resending could cover an outage, so it does not count as
	// loss.
	longestLoss = 8
)

// isOvertaken reports whether a batch is a late one from just before the client's latest jump. Any other change of run
// is accepted, so that no stray batch can shut a player out.
func (l *batchLog) isOvertaken(run, serial uint32) bool {
	return run != l.run && l.run-run < overtakenBy && l.serial-serial < overtakenBy
}

func (l *batchLog) count(serial uint32) {
	if behind := l.serial - serial; l.known > 0 && behind < overtakenBy {
		l.seen |= 1 << behind
		return
	}
	step := serial - l.serial
	if step > longestLoss+1 {
		l.known, step = 0, 1
	}
	for range step {
		if l.known == overtakenBy {
			lost := float64(^l.seen >> (overtakenBy - 1) & 1)
			l.belowAssumed += (assumedLoss - lost - l.belowAssumed) / lossMemory
		}
		l.seen, l.known = l.seen<<1, min(l.known+1, overtakenBy)
	}
	l.serial, l.seen = serial, l.seen|1
}

func (l *batchLog) loss() float64 { return max(assumedLoss-l.belowAssumed, 0) }
