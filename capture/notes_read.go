package capture

import (
	"bytes"
	"math"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/takt/takt"
)

// tickNotes is the inputs and checksums of the row that was read last.
type tickNotes struct {
	inputs    map[int64][]byte
	checksums map[int64]uint64
	messages  [][]byte
}

// read takes the last cells of a row.
func (n *tickNotes) read(in *cells, r *record, version int) {
	zones, stack := in.zones(r.timing.Start), in.stack()
	n.readTicks(in, version)
	var shown []takt.Shown
	if version >= 3 {
		shown = in.shown(r.frame.Index)
	}
	r.setFindings(zones, &stack, shown)
}

// readFindings is read for the notes that a Ring keeps, without their inputs.
func (n notes) readFindings(r *record) {
	in := cells{rest: n.found, names: "zones,stack,shown"}
	zones, stack := in.zones(r.timing.Start), in.stack()
	r.setFindings(zones, &stack, in.shown(r.frame.Index))
}

func (r *record) setFindings(zones []takt.Span, stack *takt.Stack, shown []takt.Shown) {
	if len(zones)+len(shown) > 0 || stack.State != "" || r.stackSkipped || r.panicked {
		r.timing.Findings = &takt.Findings{Frame: r.frame.Index, Zones: zones, Stack: *stack, Shown: shown, Panicked: r.panicked, StackSkipped: r.stackSkipped}
	}
}

func (n *tickNotes) readTicks(in *cells, version int) {
	if n.inputs == nil {
		n.inputs, n.checksums = map[int64][]byte{}, map[int64]uint64{}
	}
	clear(n.inputs)
	clear(n.checksums)
	n.messages = nil
	in.list("ticks with base64, such as 7:AQI", func(tick int64, text []byte) (err error) {
		if tick == messageKey && version >= 3 {
			message, err := bytesAsText.Strict().AppendDecode(nil, text)
			n.messages = append(n.messages, message)
			return err
		}
		n.inputs[tick], err = bytesAsText.Strict().AppendDecode(n.inputs[tick], text)
		return err
	})
	in.list("ticks with hexadecimal, such as 7:1f", func(tick int64, text []byte) (err error) {
		n.checksums[tick], err = strconv.ParseUint(string(text), 16, 64)
		return err
	})
}

// strayTick returns the earliest tick with a note that is not from first to last.
func (n *tickNotes) strayTick(first, last int64) (tick int64, found bool) {
	tick = math.MaxInt64
	check := func(other int64) {
		if other < first || other > last {
			tick, found = min(tick, other), true
		}
	}
	for other := range n.inputs {
		check(other)
	}
	for other := range n.checksums {
		check(other)
	}
	return tick, found
}

// list reads a cell of items such as 7:text.
func (c *cells) list(want string, item func(key int64, text []byte) error) {
	if c.skipEmpty() {
		return
	}
	for field := range bytes.FieldsSeq(c.next()) {
		number, text, ok := bytes.Cut(field, []byte(":"))
		key, err := strconv.ParseInt(string(number), 10, 64)
		if !ok || err != nil || key < 0 || item(key, text) != nil {
			c.reject(want)
			return
		}
	}
}

func (c *cells) zones(start time.Duration) (zones []takt.Span) {
	c.list("up to 256 zones such as 1000:250:pathfind", func(offset int64, text []byte) error {
		number, escaped, ok := bytes.Cut(text, []byte(":"))
		length, err := strconv.ParseInt(string(number), 10, 64)
		if !ok || err != nil || length < 0 || len(zones) == takt.MaxZones {
			return strconv.ErrSyntax
		}
		name, err := url.PathUnescape(string(escaped))
		zones = append(zones, takt.Span{Name: name, Start: start + time.Duration(offset), Length: time.Duration(length)})
		return err
	})
	return zones
}

func (c *cells) stack() takt.Stack {
	if c.skipEmpty() {
		return takt.Stack{}
	}
	head, functions, _ := strings.Cut(string(c.next()), " ")
	part, rest, _ := strings.Cut(head, ":")
	part, number, numbered := strings.Cut(part, "=")
	tick, err := strconv.ParseUint(number, 10, 63)
	if numbered && err != nil {
		c.reject("a stack whose tick is a number, as in update=7:running:main.f")
	}
	state, function, whole := strings.Cut(rest, ":")
	function, source, _ := strings.Cut(function, ":")
	stack := takt.Stack{State: state, Source: source, Function: function, Functions: strings.ReplaceAll(functions, " ", "\n"), InTicks: part == "update", Tick: int64(tick)}
	for _, text := range []*string{&stack.State, &stack.Function, &stack.Source, &stack.Functions} {
		*text, err = url.PathUnescape(*text)
		if err != nil || !whole || state == "" || part != "update" && part != "draw" {
			c.reject("a stack such as update:running:main.f main.f main.main")
		}
	}
	return stack
}
