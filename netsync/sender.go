package netsync

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/takt/takt"
)

// Sender gets a client's inputs to the server over a link that loses packets. Each [Batch] repeats every input that the
// server has not acknowledged. The Sender also makes its [Client] run far enough ahead for those resends to arrive in
// time. Most games want [Prediction], which contains a Sender.
//
// Acknowledge is safe from any goroutine. Call Put and Next on the goroutine that runs the frames.
type Sender[T any] struct {
	client *Client

	mu     sync.Mutex
	outbox outbox[T]
	run    uint32
	serial uint32
	epoch  uint64 // of the latest input
	pacing packetPacing
}

const (
	defaultBatchSize, maxBatchSize = 32, 1024
	// resendEvery is a little under a 60 Hz frame, so that a 60 Hz game resends in every frame.
	resendEvery = 15 * time.Millisecond
)

// NewSender returns a Sender whose batches have at most batchSize inputs: up to 1,024, or 0 for 32. A full batch leaves
// out the oldest inputs, so allow for the ticks of one frame plus 150 ms.
func NewSender[T any](client *Client, batchSize int) (*Sender[T], error) {
	switch {
	case client == nil:
		return nil, errors.New("netsync: the client is nil; want the result of New")
	case batchSize < 0 || batchSize > maxBatchSize:
		return nil, fmt.Errorf("netsync: the batch size is %d; want up to %d, or 0 for the default", batchSize, maxBatchSize)
	}
	client.takeAck(Ack{Loss: assumedLoss})
	return &Sender[T]{client: client, outbox: outbox[T]{most: cmp.Or(batchSize, defaultBatchSize)}}, nil
}

// Put adds the input for a tick, by the server's number. A tick that does not follow the
// last one, as after a jump, starts a new run, and the earlier inputs are not sent again.
func (s *Sender[T]) Put(tick int64, input T) {
	_, epoch := s.client.knownEpochs()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.epoch = epoch
	if s.run == 0 || tick != s.outbox.next() {
		// The first run's number comes from its first tick, so that the server can tell this client from an earlier one.
		s.run = max(cmp.Or(s.run, uint32(tick)<<8)+1, 1)
		s.outbox.restart(tick)
	}
	s.outbox.put(input)
	s.pacing.hasNews = true
}

// Next returns the batch to send in a frame. Call it after the frame's ticks. It reports
// false if there is no input to send, or none is new and the last batch has only just gone.
func (s *Sender[T]) Next(f takt.Frame) (Batch[T], bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	batch := s.outbox.batch()
	if len(batch.Inputs) == 0 || !s.pacing.due(f.Stamp) {
		return Batch[T]{}, false
	}
	s.serial++
	batch.Run, batch.Serial, batch.Epoch, batch.Interval = s.run, s.serial, s.epoch, f.TickRate.Interval()
	return batch, true
}

// Acknowledge takes the server's [Inputs.Ack], and ignores one of an older epoch. It returns an error,
// and changes nothing, if a field is out of range.
func (s *Sender[T]) Acknowledge(a Ack) error {
	if err := a.check(); err != nil {
		return err
	}
	s.acknowledge(a)
	return nil
}

// acknowledge reports false for an Ack of an older epoch.
func (s *Sender[T]) acknowledge(a Ack) bool {
	if !s.client.takeAck(a) {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if a.Run == s.run {
		s.outbox.acknowledge(a.Tick)
	}
	return true
}

// packetPacing sends new data at once, and limits repeats to one in each resendEvery.
type packetPacing struct {
	hasNews bool
	sentAt  time.Duration
}

func (p *packetPacing) due(now time.Duration) bool {
	if !p.hasNews && (now-p.sentAt).Abs() < resendEvery {
		return false
	}
	p.hasNews, p.sentAt = false, now
	return true
}

// outbox holds the values for a run of ticks until they are acknowledged.
type outbox[T any] struct {
	most  int
	first int64
	// Batches share values with the outbox. So values is only appended to and cut at the front, and never overwritten.
	// The cost is a new array for every outboxRoom values.
	values []T
}

const outboxRoom = 1024

func (o *outbox[T]) next() int64 { return o.first + int64(len(o.values)) }

func (o *outbox[T]) restart(first int64) { o.first, o.values = first, o.values[len(o.values):] }

func (o *outbox[T]) put(value T) {
	if len(o.values) == o.most {
		o.acknowledge(o.first)
	}
	if len(o.values) == cap(o.values) {
		o.values = append(make([]T, 0, len(o.values)+outboxRoom), o.values...)
	}
	o.values = append(o.values, value)
}

// acknowledge ignores a tick that has not been put.
func (o *outbox[T]) acknowledge(tick int64) {
	if tick >= o.first && tick < o.next() {
		o.first, o.values = tick+1, o.values[tick+1-o.first:]
	}
}

func (o *outbox[T]) batch() Batch[T] {
	return Batch[T]{First: o.first, Inputs: slices.Clip(o.values)}
}
