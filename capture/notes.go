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
	"github.com/takt/takt/internal/wide"
)

// A row's notes are its last cells, which are empty in most rows and can be long: the
// zones, the stack, the inputs, the checksums and the show reports. Each is a list, with spaces between.

const (
	// maxInputText is the most text for one frame's inputs and checksums: 32 MiB in base64, and room for their ticks.
	maxInputText = 44 << 20
	maxNameBytes = 256
	// keptBytes is the most notes that a frame can have and allocate nothing.
	keptBytes = 1 << 20
)

// emptied returns the buffer, ready to fill again. A huge buffer is replaced, so that one large frame does not hold
// memory for good. The tick after a pause can be such a frame, since it gets all of the pause's input.
func emptied(buffer []byte) []byte {
	if len(buffer) > keptBytes {
		return make([]byte, 0, batchBytes)
	}
	return buffer[:0]
}

var bytesAsText = base64.RawURLEncoding

// scribe turns frames into rows and notes, on the loop's goroutine. A Recorder and a Ring each have one.
type scribe struct {
	wantsStacks bool
	source      atomic.Pointer[takt.Source] // nil until Attach
	// latest is the loop's own Index of the last frame that was observed. If no other follows within patience, the loop
	// counts as silent: see Reader.Silence.
	latest, patience atomic.Int64
	loops            atomic.Int64 // how many times the source has changed to another loop

	judge     measure.Judge
	target    atomic.Pointer[takt.Rate] // see Config.Target
	collector measure.Collector         // this process's; nil in a synctest bubble
	splicer   splicer

	givenIn         int64  // the frame that given belongs to, or unknownFrame
	given           []byte // inputs, messages and checksums since the last frame: see notes
	givenText       int    // an upper bound on the length of given as text
	loss            error  // why the first item that is not in given was refused
	lowest, highest int64  // of the ticks in given; 0 if it has none
	// unsaved is set while given has input that came after the header or the latest checkpoint. If that input is
	// discarded, stale is set. The saved game then lacks the input's effect, so a replay cannot start from it.
	unsaved, stale bool
	// missed is set if anything given since the last observed frame has been discarded.
	missed bool
	found  []byte
}

const unknownFrame = -1

func (s *scribe) init(cfg *Config) {
	s.wantsStacks = cfg.Stacks
	s.target.Store(&cfg.Target)
	s.givenIn = unknownFrame
	if !timekind.InBubble() {
		s.collector = measure.RuntimeGC()
	}
}

// Attach is called by a loop when this observer is added to it. See [takt.Observer].
func (s *scribe) Attach(source takt.Source) (wantsStacks bool) {
	if old := s.source.Swap(&source); old != nil && !isOneLoop(old, &source) {
		s.loops.Add(1)
	}
	return s.wantsStacks
}

// isOneLoop reports whether two sources are the same loop. An observer may be added to its loop again, or given to
// another. Sources cannot be compared, so isOneLoop compares their frames in progress.
func isOneLoop(a, b *takt.Source) bool {
	return a.Frame != nil && b.Frame != nil && a.Frame() == b.Frame()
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

// stuck reports whether the loop hangs inside a frame, given the time since a frame was last observed. A frame gets its
// row only when it ends. Without this test, a game that hangs for good would leave a flawless recording.
func (s *scribe) stuck(silence time.Duration) bool {
	frame, known := s.currentFrame()
	return known && !s.simulated() && frame == s.latest.Load()+1 && frame > 1 && silence > time.Duration(s.patience.Load())
}

// stuckIn returns where a loop that is stuck was last seen.
func (s *scribe) stuckIn() takt.Stack {
	if source := s.source.Load(); source.Stack != nil {
		return source.Stack()
	}
	return takt.Stack{}
}

// appendStuck adds the line that says for how long the loop has been stuck, and where.
func (s *scribe) appendStuck(text []byte, silence time.Duration) []byte {
	text = strconv.AppendInt(append(text, stuckPrefix...), int64(silence), 10)
	if stack := s.stuckIn(); stack.State != "" {
		text = appendStack(append(text, ' '), &stack)
	}
	return append(text, '\n')
}

// followLoop discards what was given in a frame that was not observed, such as the frame that called AddObserver.
func (s *scribe) followLoop() {
	frame, known := s.currentFrame()
	if !known || frame == s.givenIn {
		return
	}
	if s.givenIn != s.splicer.index && frame > 1 {
		s.stale = s.stale || s.unsaved
		s.miss()
	}
	s.givenIn = frame
}

func (s *scribe) input(tick int64, data []byte) error {
	if len(data) == 0 {
		return nil
	}
	if tick < 1 {
		return s.refuseTick("input", tick)
	}
	if !s.keep(tick, uint64(len(data))+1, data) {
		return s.refuseSize(fmt.Sprint("the input of tick ", tick), len(data))
	}
	return nil
}

func (s *scribe) refuseTick(what string, tick int64) error {
	s.followLoop()
	return s.refuse(fmt.Errorf("some %s is lost, as its tick is %d; want the tick's Index, which is 1 or more", what, tick))
}

func (s *scribe) refuseSize(what string, size int) error {
	return s.refuse(fmt.Errorf("%s is lost, as it has %d bytes and its frame had %d already; want at most 32 MiB in one frame", what, size, len(s.given)))
}

func (s *scribe) refuse(cause error) error {
	s.loss = cmp.Or(s.loss, cause)
	return fmt.Errorf("capture: %w", cause)
}

func (s *scribe) message(data []byte) error {
	if !s.keep(messageKey, uint64(len(data))+1, data) {
		return s.refuseSize("a message", len(data))
	}
	return nil
}

func (s *scribe) checksum(tick int64, sum uint64) {
	var data [8]byte
	binary.LittleEndian.PutUint64(data[:], sum)
	if tick < 1 {
		_ = s.refuseTick("checksum", tick) // Close or Save reports it
	} else if !s.keep(tick, 0, data[:]) {
		_ = s.refuseSize(fmt.Sprint("the checksum of tick ", tick), len(data))
	}
}

// keep adds an item to given, or reports false if the frame has no room. The form is as in notes.given.
func (s *scribe) keep(key int64, form uint64, data []byte) bool {
	s.followLoop()
	size := bytesAsText.EncodedLen(len(data))
	if form == 0 {
		size = 16
	}
	if s.givenText+size > maxInputText {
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

// miss discards what no row will take.
func (s *scribe) miss() {
	s.missed = s.missed || len(s.given) > 0
	s.discard()
}

func (s *scribe) discard() {
	s.given, s.givenText, s.lowest, s.highest = emptied(s.given), 0, 0, 0
	s.loss, s.unsaved = nil, false
}

// jointOf returns how a frame stands to the one that was observed before it.
func (s *scribe) jointOf(f *takt.Frame) joint {
	_, isTaktLoop := s.currentFrame()
	return s.splicer.jointOf(f, s.loops.Load(), !isTaktLoop)
}

// describe fills in a record, and returns its notes. The notes are valid until the scribe is next used.
func (s *scribe) describe(f *takt.Frame, t *takt.Timing, joint joint, r *record) notes {
	if joint == laterLoop {
		s.judge = measure.Judge{}
	}
	s.judge.GC, s.judge.Target = s.collector, s.target.Load().Interval()
	if s.simulated() {
		s.judge.GC = nil
	}
	s.followLoop()
	found := measure.FindingsOf(f.Index, t.Findings)
	r.frame, r.timing, r.cause, r.target = *f, *t, "", 0
	r.timing.Findings = nil // the findings go into the notes
	r.timed = hasDueTimes(f)
	r.loss, r.broken = s.lossIn(f), s.splicer.breakAt(f, joint)
	if joint == laterLoop && s.missed && r.broken == nil {
		r.broken = fmt.Errorf("some input after tick %d is lost, as it came in a frame that was not observed; want the recorder among the next loop's Observers", s.splicer.tick)
	}
	r.panicked, r.inputLost, r.stackSkipped = found.Panicked, r.loss != nil, found.StackSkipped
	s.stale, s.missed = false, false
	s.splicer.shift(r, joint, s.loops.Load())
	judged := s.judge.Next(f, *t)
	if judged.Late.By > 0 {
		r.cause = judged.Late.Cause.String()
	}
	if f.Pacing == takt.PaceHost {
		r.target = judged.Target
	}
	s.latest.Store(f.Index)
	s.patience.Store(int64(max(time.Second, wide.Mul(judged.Cost.Interval, 3))))
	s.found = s.found[:0]
	if shown := s.splicer.shiftShown(found.Shown); len(found.Zones)+len(shown) > 0 || found.Stack.State != "" {
		s.found = append(appendZones(s.found, found.Zones, t.Start), ',')
		s.found = appendShown(append(appendStack(s.found, &found.Stack), ','), shown)
	}
	defer s.discard()
	return notes{s.found, s.given}
}

// lossIn returns the first reason why a replay would not have all of a frame's input, or nil.
func (s *scribe) lossIn(f *takt.Frame) error {
	stray := s.highest
	if s.lowest <= f.LastTick-int64(f.TickCount) {
		stray = s.lowest
	} else if s.highest <= f.LastTick {
		stray = 0
	}
	switch {
	case s.stale:
		return fmt.Errorf("some input from before frame %d is lost, as the recorder did not see its frame end; want a recorder that is made and added after a frame's ticks", f.Index)
	case s.loss == nil && stray > 0:
		return fmt.Errorf("some input or a checksum for tick %d is lost, as frame %d did not run that tick; want it given in the tick's own frame", stray, f.Index)
	}
	return s.loss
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
	part := "draw"
	if stack.InTicks {
		part = "update"
	}
	cell = append(cell, part...)
	if stack.Tick > 0 {
		cell = strconv.AppendInt(append(cell, '='), stack.Tick, 10)
	}
	cell = appendName(append(appendName(append(cell, ':'), stack.State), ':'), stack.Function)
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
