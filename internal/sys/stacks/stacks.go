// Package stacks reads the stacks of other goroutines. Go can read only all of them at
// once, and stops the world for it, so the process spends at most 1% of real time on that.
package stacks

import (
	"bytes"
	"runtime"
	"strconv"
	"sync"
	"time"

	"github.com/takt/takt/internal/sys/timekind"
)

// Dump is the stacks of all goroutines, as runtime.Stack writes them.
type Dump []byte

// Reader reads dumps into one buffer, so that it does not itself bring on a collection.
type Reader struct{ buffer []byte }

// Read returns a Dump that lasts until the next, or nil if that would take more time than is allowed now.
func (r *Reader) Read() Dump {
	if timekind.InBubble() { // it takes none of a bubble's time
		dump, _ := r.read(runtime.NumGoroutine() * firstSize)
		return dump
	}
	return process.spend(r.read)
}

// read makes one attempt, since each stops the world. There is room to spare for a few deep stacks.
func (r *Reader) read(size int) (dump Dump, whole bool) {
	size += 256 << 10
	if len(r.buffer) < size {
		r.buffer = make([]byte, size)
	}
	length := runtime.Stack(r.buffer, true)
	return r.buffer[:length], length < len(r.buffer)
}

// Text returns a copy of a goroutine's part of the dump, or nil if the dump lacks it.
func (d Dump) Text(id ID) []byte {
	part := d.part(id)
	if part == nil {
		return nil
	}
	return append(bytes.Clone(part), '\n')
}

func (d Dump) part(id ID) []byte {
	// The goroutine that made the dump comes first, and no other is wanted by it.
	const gap = "\n\n"
	start := bytes.Index(d, []byte(gap+"goroutine "+strconv.FormatUint(uint64(id), 10)+" "))
	if start < 0 {
		return nil
	}
	part, _, _ := bytes.Cut(d[start+len(gap):], []byte(gap))
	return bytes.TrimSuffix(part, []byte("\n"))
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
	process = budget{now: func() time.Duration { return time.Since(started) }, goroutines: runtime.NumGoroutine}
)

// budget keeps dumps to their share of time. Its functions are fields so that tests can replace them.
type budget struct {
	now        func() time.Duration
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

func (b *budget) spend(read func(size int) (dump Dump, whole bool)) Dump {
	b.mu.Lock()
	defer b.mu.Unlock()
	began, goroutines := b.now(), b.goroutines()
	paidUpTo := max(b.paidUpTo, began-share*mostSaved)
	if share*time.Duration(goroutines)*max(b.cost, firstCost) > began-paidUpTo {
		b.cost -= b.cost / 16 // or one slow dump could rule out all later ones
		return nil
	}
	size := max(b.size, firstSize)
	dump, whole := read(goroutines * size)
	took := b.now() - began
	b.paidUpTo, b.cost, b.size = paidUpTo+share*took, (took-fixedCost)/time.Duration(goroutines), 2*len(dump)/goroutines
	if !whole {
		b.size = 4 * size
	}
	return dump
}
