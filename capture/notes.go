package capture

import (
	"encoding/base64"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/probe"
	"github.com/takt/takt/internal/sys/timekind"
	"github.com/takt/takt/internal/verdict"
)

// A row's notes are its last cells, which are empty in most rows and can be long: the
// zones, the stack, the inputs, the checksums and the show reports. Each is a list, with spaces between.

const (
	// maxInputBytes is the most text for one frame's inputs and checksums.
	maxInputBytes = 512 << 10
	maxNameBytes  = 256
)

var bytesAsText = base64.RawURLEncoding

type terms = probe.Terms

// scribe turns frames into rows and notes, on the loop's goroutine. A Recorder and a Ring each have one.
type scribe struct {
	terms
	judge    verdict.Judge
	observed int64 // the Index of the last frame, or 0

	givenIn           int64  // the frame in which these were given, or unknownFrame
	inputs, checksums []byte // since the last frame
	overflowed        bool
	notes             []byte
}

const unknownFrame = -1

func (s *scribe) init(cfg *Config) {
	probe.Ask(s, cfg.Stacks)
	s.givenIn = unknownFrame
	if !timekind.InBubble() {
		s.judge.GC = verdict.RuntimeGC()
	}
}

// followLoop discards what was given in a frame that was not observed, such as that of AddObserver.
func (s *scribe) followLoop() {
	frame, known := probe.CurrentFrame(&s.terms)
	if !known || frame == s.givenIn {
		return
	}
	if s.givenIn != s.observed && frame > 1 {
		s.discard()
	}
	s.givenIn = frame
}

func (s *scribe) input(tick int64, data []byte) error {
	if len(data) == 0 {
		return nil
	}
	if err := s.makeRoom(tick, bytesAsText.EncodedLen(len(data))); err != nil {
		return err
	}
	s.inputs = bytesAsText.AppendEncode(appendKey(s.inputs, tick), data)
	return nil
}

func (s *scribe) checksum(tick int64, sum uint64) {
	if s.makeRoom(tick, 0) == nil {
		s.checksums = strconv.AppendUint(appendKey(s.checksums, tick), sum, 16)
	}
}

func (s *scribe) makeRoom(tick int64, size int) error {
	s.followLoop()
	switch {
	case tick < 1:
		s.overflowed = true
		return fmt.Errorf("capture: the tick is %d; want its Index, which is 1 or more", tick)
	case len(s.inputs)+len(s.checksums)+size > maxInputBytes:
		s.overflowed = true
		return fmt.Errorf("capture: the input of tick %d is lost; want at most %d KiB in one frame", tick, maxInputBytes*3/4>>10)
	}
	return nil
}

func (s *scribe) pending() bool { return len(s.inputs)+len(s.checksums) > 0 || s.overflowed }

func (s *scribe) discard() {
	s.inputs, s.checksums, s.overflowed = s.inputs[:0], s.checksums[:0], false
}

// describe fills in a record, and returns its notes. They last until the next call, and are nil if all are empty.
func (s *scribe) describe(f *takt.Frame, t *takt.Timing, r *record) []byte {
	if probe.Simulated(&s.terms) {
		s.judge.GC = nil
	}
	s.followLoop()
	s.observed = f.Index
	found := probe.Open(t.Quirks, f.Index)
	r.frame, r.timing, r.cause = *f, *t, ""
	r.timing.Quirks = probe.Sealed{} // the notes have those
	r.panicked, r.inputLost, r.stackSkipped = found.Panicked, s.overflowed, found.Skipped
	if late := s.judge.Next(f, t); late.By > 0 {
		r.cause = late.Cause.String()
	}
	defer s.discard()
	if len(found.Zones)+len(found.Shown) == 0 && found.Stack.State == "" && !s.pending() {
		return nil
	}
	notes := append(appendZones(s.notes[:0], found.Zones, t.Start), ',')
	notes = append(appendStack(notes, &found.Stack), ',')
	notes = append(append(append(notes, s.inputs...), ','), s.checksums...)
	s.notes = appendShown(append(notes, ','), found.Shown)
	return s.notes
}

// appendKey begins an item of a list, which may follow other cells.
func appendKey(list []byte, key int64) []byte {
	if len(list) > 0 && list[len(list)-1] != ',' {
		list = append(list, ' ')
	}
	return append(strconv.AppendInt(list, key, 10), ':')
}

func appendZones(list []byte, zones []probe.Zone, start time.Duration) []byte {
	for _, zone := range zones {
		list = appendKey(list, int64(max(zone.Start-start, 0)))
		list = appendName(append(strconv.AppendInt(list, int64(zone.Length), 10), ':'), zone.Name)
	}
	return list
}

func appendStack(cell []byte, stack *probe.Stack) []byte {
	if stack.State == "" {
		return cell
	}
	part := "draw:"
	if stack.InTicks {
		part = "update:"
	}
	cell = appendName(append(appendName(append(cell, part...), stack.State), ':'), stack.Function)
	for function := range strings.Lines(stack.Functions) {
		cell = appendName(append(cell, ' '), strings.TrimSuffix(function, "\n"))
	}
	return cell
}

// appendName writes as %XX every byte that a row, a spreadsheet or a terminal would act on.
func appendName(text []byte, name string) []byte {
	const hex = "0123456789ABCDEF"
	for _, b := range []byte(name[:min(len(name), maxNameBytes)]) {
		if b <= ' ' || b > '~' || strings.IndexByte(`,;:"%`, b) >= 0 {
			text = append(text, '%', hex[b>>4], hex[b&15])
		} else {
			text = append(text, b)
		}
	}
	return text
}
