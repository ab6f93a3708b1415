package fleet

import (
	"testing"
	"unsafe"
)

// The allocator adds 8 bytes to an object of this size, and its next class after 640 bytes is 704.
func TestALoopFitsItsSizeClass(t *testing.T) {
	if size := unsafe.Sizeof(Loop{}); size > 632 {
		t.Errorf("a Loop takes %d bytes; want at most 632", size)
	}
}
