package tickinput

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
)

// A change is four signed varints: its form, and a control's Kind, Device and Code. The value follows.
const (
	gone     = iota // none
	whole           // a varint
	fraction        // a varint of its bits
)

// mostControls is far beyond any real sample, and bounds the work on a damaged one.
const mostControls = 1 << 14

// AppendChanges encodes how a sample differs from the one before. That is nothing for most ticks.
func (s Sample) AppendChanges(data []byte, before Sample) []byte {
	change := func(numbers ...int64) {
		for _, n := range numbers {
			data = binary.AppendVarint(data, n)
		}
	}
	for _, r := range before {
		if !s.Has(r.Control) {
			change(gone, int64(r.Kind), r.Device, r.Code)
		}
	}
	for _, r := range s {
		switch {
		case before.Has(r.Control) && before.Get(r.Control).Value == r.Value:
		case r.Value == math.Trunc(r.Value) && math.Abs(r.Value) < 1<<53:
			change(whole, int64(r.Kind), r.Device, r.Code, int64(r.Value))
		default:
			change(fraction, int64(r.Kind), r.Device, r.Code, int64(math.Float64bits(r.Value)))
		}
	}
	return data
}

// ApplyChanges turns the sample before into the one that AppendChanges was given.
func (s *Sample) ApplyChanges(data []byte) error {
	in := bytes.NewReader(data)
	var err error
	next := func() int64 {
		n, readErr := binary.ReadVarint(in)
		if readErr != nil {
			err = errors.New("it is cut short")
		}
		return n
	}
	for in.Len() > 0 && err == nil {
		form, kind := next(), next()
		c := Control{Kind(kind), next(), next()}
		switch {
		case kind < 0 || kind >= int64(kinds) || form < gone || form > fraction:
			return fmt.Errorf("it has a change of form %d and kind %d, which this takt does not know", form, kind)
		case len(*s) > mostControls:
			return fmt.Errorf("it has over %d controls", mostControls)
		case form == whole:
			s.Set(c, float64(next()))
		case form == fraction:
			s.Set(c, math.Float64frombits(uint64(next())))
		default:
			s.Remove(c)
		}
	}
	return err
}
