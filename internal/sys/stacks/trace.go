package stacks

import (
	"bytes"
	"runtime"
	"slices"
	"strings"
)

// ID is a goroutine's number.
type ID uint64

// Current returns the calling goroutine's ID. It takes microseconds, and writes to scratch.
func Current(scratch *[64]byte) ID {
	var id ID
	for _, digit := range bytes.TrimPrefix(scratch[:runtime.Stack(scratch[:], false)], []byte("goroutine ")) {
		if digit < '0' || digit > '9' {
			break
		}
		id = 10*id + ID(digit-'0')
	}
	return id
}

// Trace is one goroutine's part of a Dump.
type Trace struct {
	// State is the runtime's word, such as "running", "chan receive" or "syscall".
	State string
	// Functions are innermost first.
	Functions []string

	places []string // each function's file and line
}

// Of returns the trace of a goroutine, or false if the dump lacks it.
func (d Dump) Of(id ID) (Trace, bool) {
	part := d.part(id)
	if part == nil {
		return Trace{}, false
	}
	header, calls, _ := strings.Cut(string(part), "\n")
	_, state, _ := strings.Cut(header, "[")
	t := Trace{State: state[:strings.IndexAny(state+"]", ",]")]}
	t.State, _, _ = strings.Cut(t.State, " labels:")
	t.State = strings.TrimSuffix(strings.TrimSuffix(t.State, " (durable)"), " (scan)")
	for line := range strings.Lines(calls) {
		if strings.HasPrefix(line, "created by ") {
			break
		}
		place, isPlace := strings.CutPrefix(line, "\t")
		arguments := strings.LastIndexByte(line, '(')
		if isPlace && len(t.places) > 0 {
			t.places[len(t.places)-1] = place
		} else if !isPlace && arguments > 0 {
			t.Functions, t.places = append(t.Functions, line[:arguments]), append(t.places, "")
		}
	}
	return t, true
}

// Collecting reports whether the goroutine was working for the garbage collector or waiting for it.
func (t Trace) Collecting() bool {
	return strings.Contains(t.State, "GC") || strings.HasPrefix(t.State, "garbage collection") || slices.Contains(t.Functions, "runtime.GC")
}

// Waiting reports whether the goroutine was blocked, and not running, ready to run or held up by the collector.
func (t Trace) Waiting() bool {
	return t.State != "running" && t.State != "runnable" && t.State != "preempted" && !t.Collecting()
}

// Lines returns the innermost functions, one a line.
func (t Trace) Lines(most int) string {
	return strings.Join(t.Functions[:min(most, len(t.Functions))], "\n")
}
