// Package stacks reads the stacks of other goroutines. Go can read only all of them at
// once, and stops the world for it, so the process spends at most 1% of real time on that.
package stacks

import (
	"bytes"
	"runtime"
	"sync"
	"time"

	"github.com/takt/takt/internal/bubble"
)

// Dump is the stacks of all goroutines, as runtime.Stack writes them.
type Dump []byte

// Read returns a Dump, or nil if that would take more time than is allowed now.
func Read() Dump {
	if bubble.Inside() { // it takes none of a bubble's time
		dump, _ := read(runtime.NumGoroutine() * firstSize)
		return dump
	}
	return process.read()
}

// Find returns the stack of the first goroutine whose trace has text in it, or nil.
func (d Dump) Find(text string) []byte {
	for stack := range bytes.SplitSeq(d, []byte("\n\n")) {
		if bytes.Contains(stack, []byte(text)) {
			return append(bytes.Clone(bytes.TrimSuffix(stack, []byte("\n"))), '\n')
		}
	}
	return nil
}

// What one goroutine is expected to add to a dump, until one has been measured.
const (
	firstCost = 3 * time.Microsecond
	firstSize = 2 << 10
)

// fixedCost is roughly the part of a dump's time that does not grow with the goroutines.
const fixedCost = 200 * time.Microsecond

var (
	started = time.Now()
	process = reader{now: func() time.Duration { return time.Since(started) }, dump: read, goroutines: runtime.NumGoroutine}
)

// reader keeps to the budget. Its functions are fields so that tests can replace them.
type reader struct {
	now        func() time.Duration
	dump       func(size int) (dump Dump, whole bool)
	goroutines func() int

	mu       sync.Mutex
	paidUpTo time.Duration // the real time that dumps so far have used up their share of
	cost     time.Duration // of a goroutine in the last dump
	size     int
}

const (
	share = 100 // of real time, one part in so many
	// mostSaved bounds the time that is saved up, and so how long the world is stopped.
	mostSaved = 50 * time.Millisecond
)

func (r *reader) read() Dump {
	r.mu.Lock()
	defer r.mu.Unlock()
	began, goroutines := r.now(), r.goroutines()
	paidUpTo := max(r.paidUpTo, began-share*mostSaved)
	if share*time.Duration(goroutines)*max(r.cost, firstCost) > began-paidUpTo {
		r.cost -= r.cost / 16 // or one slow dump could rule out all later ones
		return nil
	}
	size := max(r.size, firstSize)
	dump, whole := r.dump(goroutines * size)
	took := r.now() - began
	r.paidUpTo, r.cost, r.size = paidUpTo+share*took, (took-fixedCost)/time.Duration(goroutines), 2*len(dump)/goroutines
	if !whole {
		r.size = 4 * size
	}
	return dump
}

// read makes one attempt, since each stops the world. There is room to spare for a few deep stacks.
func read(size int) (dump Dump, whole bool) {
	buffer := make([]byte, size+256<<10)
	length := runtime.Stack(buffer, true)
	return buffer[:length], length < len(buffer)
}
