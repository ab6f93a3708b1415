package durable

import (
	"context"
	"errors"
	"time"

	"github.com/takt/takt/fleet"
)

// batcher joins the requests of many goroutines into one call of the store. It sends the next batch as soon as the previous
// one has returned. So a lone request is sent at once, and a slow store gets larger batches instead of more calls.
type batcher[In, Out any] struct {
	send     func(context.Context, []In) ([]Out, error)
	size     func(In) int
	requests chan request[In, Out] // unbuffered: the queue is the goroutines that wait
	closed   chan struct{}
}

type request[In, Out any] struct {
	in    In
	reply chan reply[Out]
}

type reply[Out any] struct {
	out Out
	err error
}

// A batch must fit well within the deadline of one call.
const mostInBatch, mostBatchBytes = 512, 1 << 20

func newBatcher[In, Out any](send func(context.Context, []In) ([]Out, error), size func(In) int) *batcher[In, Out] {
	return &batcher[In, Out]{send, size, make(chan request[In, Out]), make(chan struct{})}
}

// do returns the store's answer to one request. If ctx ends first, the request may still be carried out.
func (b *batcher[In, Out]) do(ctx context.Context, in In) (out Out, err error) {
	r := request[In, Out]{in, make(chan reply[Out], 1)}
	select {
	case b.requests <- r:
	case <-b.closed:
		return out, fleet.ErrClosed
	case <-ctx.Done():
		return out, context.Cause(ctx)
	}
	select {
	case answer := <-r.reply:
		return answer.out, answer.err
	case <-ctx.Done():
		return out, context.Cause(ctx)
	}
}

func (b *batcher[In, Out]) run(ctx context.Context) {
	defer close(b.closed)
	for {
		select {
		case first := <-b.requests:
			b.serve(ctx, b.gather(first))
		case <-ctx.Done():
			return
		}
	}
}

func (b *batcher[In, Out]) gather(first request[In, Out]) []request[In, Out] {
	batch, bytes := []request[In, Out]{first}, b.size(first.in)
	for len(batch) < mostInBatch && bytes < mostBatchBytes {
		select {
		case next := <-b.requests:
			batch, bytes = append(batch, next), bytes+b.size(next.in)
		default:
			return batch
		}
	}
	return batch
}

func (b *batcher[In, Out]) serve(ctx context.Context, batch []request[In, Out]) {
	ins := make([]In, len(batch))
	for i, r := range batch {
		ins[i] = r.in
	}
	outs, err := b.send(ctx, ins)
	for i, r := range batch {
		if err != nil {
			r.reply <- reply[Out]{err: err}
		} else {
			r.reply <- reply[Out]{out: outs[i]}
		}
	}
}

// untilDone repeats a call of the store until it succeeds or ctx ends.
func untilDone[T any](ctx context.Context, call func() (T, error)) (T, error) {
	const pause = 100 * time.Millisecond
	for {
		result, err := call()
		if err == nil {
			return result, nil
		}
		if !sleep(ctx, pause) {
			return result, errors.Join(context.Cause(ctx), err)
		}
	}
}

// sleep reports false if ctx ends first.
func sleep(ctx context.Context, length time.Duration) bool {
	select {
	case <-time.After(length):
		return ctx.Err() == nil
	case <-ctx.Done():
		return false
	}
}
