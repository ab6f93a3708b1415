package takt

import (
	"bytes"
	"reflect"
	"testing"
	"unsafe"

	"github.com/takt/takt/internal/engine"
)

// Each field in turn is the only one that is not zero, so that two cannot be swapped unseen.
func TestAFrameGetsEveryFieldOfTheEngines(t *testing.T) {
	fields := reflect.VisibleFields(reflect.TypeFor[engine.Frame]())
	if got, want := reflect.TypeFor[Frame]().NumField(), len(fields)+1; got != want {
		t.Errorf("a Frame has %d fields; want %d, the engine's and the meter", got, want)
	}
	for _, field := range fields {
		var made engine.Frame
		from := reflect.ValueOf(&made).Elem().FieldByName(field.Name)
		size := int(field.Type.Size())
		copy(unsafe.Slice((*byte)(from.Addr().UnsafePointer()), size), bytes.Repeat([]byte{1}, size))

		var frame Frame
		frame.copyFrom(&made)
		if to := reflect.ValueOf(frame).FieldByName(field.Name); !to.Convert(field.Type).Equal(from) {
			t.Errorf("%s is %v; want %v", field.Name, to, from)
		}
	}
}
