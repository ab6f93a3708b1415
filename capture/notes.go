package capture

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/measure"
	"github.com/takt/takt/internal/sys/timekind"
)

// A row's notes are its last cells, which are empty in most rows and can be long: the
// zones, the stack, the inputs, the checksums and the show reports. Each is a list, with spaces between.

const (
	// maxInputBytes is the most text for one frame's inputs and checksums.
	maxInputBytes = 512 << 10
	maxNameBytes  = 256
)

var bytesAsText = base64.RawURLEncoding

// scribe turns frames into rows and notes, on the loop's goroutine. A Recorder and a Ring each have one.
type scribe struct {
	wantsStacks bool
	source      atomic.Pointer[takt.Source] // nil until Attach

	judge    measure.Judge
	observed int64 // the Index of the last frame, or 0

	givenIn         int64  // the frame that given belongs to, or unknownFrame
	given           []byte // inputs, messages and checksums since the last frame: see notes
	givenText       int    // an upper bound on the length of given as text
	overflowed      bool   // some of what was given did not fit, or had no valid tick
	lowest, highest int64  // of the ticks in given; 0 if it has none
	// unsaved is set while given has input that came after the header or the latest checkpoint. If no row takes
	// that input, then stale is set: the saved game is older than the next frame, so a replay cannot start from it.
	unsaved, stale bool
	found          []byte
}

const unknownFrame = -1

func (s *scribe) init(cfg *Config) {
	s.wantsStacks = cfg.Stacks
	s.givenIn = unknownFrame
	if !timekind.InBubble() {
		s.judge.GC = measure.RuntimeGC()
	}
}

// Attach is called by a loop when this observer is added to it. See [takt.Observer].
func (s *scribe) Attach(source takt.Source) (wantsStacks bool) {
	s.source.Store(&source)
	return s.wantsStacks
}

func (s *scribe) simulated() bool {
	source := s.source.Load()
	return source != nil && source.Simulated
}

// currentFrame returns the Index of the loop's frame in progress, or false if there is no loop to ask.
func (s *scribe) currentFrame() (int64, bool) {
	if source := s.source.Load(); source != nil && source.Frame != nil {
		return source.Frame(), true
	}
	return 0, false
}

// followLoop discards what was given in a frame that was not observed, such as the frame that called AddObserver.
func (s *scribe) followLoop() {
	frame, known := s.currentFrame()
	if !known || frame == s.givenIn {
		return
	}
	if s.givenIn != s.observed && frame > 1 {
		s.stale = s.stale || s.unsaved
		s.discard()
	}
	s.givenIn = frame
}

func (s *scribe) input(tick int64, data []byte) error {
	if len(data) == 0 {
		return nil
	}
	if tick < 1 {
		s.followLoop()
		s.overflowed = true
		return fmt.Errorf("capture: the tick is %d; want its Index, which is 1 or more", tick)
	}
	if !s.keep(tick, uint64(len(data))+1, data) {
		return fmt.Errorf("capture: the input of tick %d is lost; want at most %d KiB in one frame", tick, maxInputBytes*3/4>>10)
	}
	return nil
}

func (s *scribe) message(data []byte) error {
	if !s.keep(messageKey, uint64(len(data))+1, data) {
		return fmt.Errorf("capture: a message is lost; want at most %d KiB in one frame", maxInputBytes*3/4>>10)
	}
	return nil
}

func (s *scribe) checksum(tick int64, sum uint64) {
	var data [8]byte
	binary.LittleEndian.PutUint64(data[:], sum)
	if !s.keep(tick, 0, data[:]) || tick < 1 {
		s.overflowed = true
	}
}

// keep adds an item to given, or reports false if the frame has no room. The form is as in notes.given.
func (s *scribe) keep(key int64, form uint64, data []byte) bool {
	s.followLoop()
	size := bytesAsText.EncodedLen(len(data))
	if form == 0 {
		size = 16
	}
	if s.givenText+size > maxInputBytes || key < 0 {
		s.overflowed = true
		return false
	}
	if key != messageKey {
		s.lowest, s.highest = min(cmp.Or(s.lowest, key), key), max(s.highest, key)
	}
	s.unsaved = s.unsaved || form != 0
	var digits [20]byte
	s.givenText += len(strconv.AppendInt(digits[:0], key, 10)) + 2 + size
	s.given = append(binary.AppendUvarint(binary.AppendUvarint(s.given, uint64(key)), form), data...)
	return true
}

func (s *scribe) discard() {
	s.given, s.givenText, s.lowest, s.highest = s.given[:0], 0, 0, 0
	s.overflowed, s.unsaved = false, false
}

// describe fills in a record, and returns its notes. The notes are valid until the scribe is next used.
func (s *scribe) describe(f *takt.Frame, t *takt.Timing, r *record) notes {
	if s.simulated() {
		s.judge.GC = nil
	}
	s.followLoop()
	s.observed = f.Index
	found := measure.FindingsOf(f.Index, t.Findings)
	r.frame, r.timing, r.cause = *f, *t, ""
	r.timing.Findings = nil // the findings go into the notes
	r.timed = hasDueTimes(f)
	stray := s.highest > 0 && (s.lowest <= f.LastTick-int64(f.TickCount) || s.highest > f.LastTick)
	r.panicked, r.inputLost, r.stackSkipped = found.Panicked, s.overflowed || stray || s.stale, found.StackSkipped
	s.stale = false
	if late := s.judge.Next(f, t); late.By > 0 {
		r.cause = late.Cause.String()
	}
	s.found = s.found[:0]
	if len(found.Zones)+len(found.Shown) > 0 || found.Stack.State != "" {
		s.found = append(appendZones(s.found, found.Zones, t.Start), ',')
		s.found = appendShown(append(appendStack(s.found, &found.Stack), ','), found.Shown)
	}
	defer s.discard()
	return notes{s.found, s.given}
}

// notes are a row's, in the form that a Ring keeps.
type notes struct {
	// found is empty, or the cells of the zones, the stack and the show reports.
	found []byte
	// given is items. Each is a key, and then 0 and a checksum, or 1 more than a length and so many bytes.
	given []byte
}

// messageKey stands in a list of inputs where a tick would.
const messageKey = 0

// appendText adds the last cells of a row, or nothing if all are empty.
func (n notes) appendText(text []byte) []byte {
	if len(n.found)+len(n.given) == 0 {
		return text
	}
	shownAt := bytes.LastIndexByte(n.found, ',') + 1
	if len(n.found) == 0 {
		text = append(text, ",,"...)
	}
	text = append(n.appendGiven(append(text, n.found[:shownAt]...), false), ',')
	return append(append(n.appendGiven(text, true), ','), n.found[shownAt:]...)
}

func (n notes) appendGiven(list []byte, checksums bool) []byte {
	for in := packed(n.given); len(in) > 0; {
		key, form := int64(in.number()), in.number()
		if form == 0 {
			if sum := in.bytes(8); checksums {
				list = strconv.AppendUint(appendKey(list, key), binary.LittleEndian.Uint64(sum), 16)
			}
		} else if data := in.bytes(form - 1); !checksums {
			list = bytesAsText.AppendEncode(appendKey(list, key), data)
		}
	}
	return list
}

// appendKey begins an item of a list, which may follow other cells.
func appendKey(list []byte, key int64) []byte {
	if len(list) > 0 && list[len(list)-1] != ',' {
		list = append(list, ' ')
	}
	return append(strconv.AppendInt(list, key, 10), ':')
}

func appendZones(list []byte, zones []takt.Span, start time.Duration) []byte {
	for _, zone := range zones {
		list = appendKey(list, int64(max(zone.Start-start, 0)))
		list = appendName(append(strconv.AppendInt(list, int64(zone.Length), 10), ':'), zone.Name)
	}
	return list
}

func appendStack(cell []byte, stack *takt.Stack) []byte {
	if stack.State == "" {
		return cell
	}
	part := "draw:"
	if stack.InTicks {
		part = "update:"
	}
	cell = appendName(append(appendName(append(cell, part...), stack.State), ':'), stack.Function)
	if stack.Source != "" {
		cell = appendName(append(cell, ':'), stack.Source)
	}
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
