package fleet

import (
	"testing"
	"unsafe"
)

// The allocator's next class is 480 bytes, which is not a whole number of cache lines.
func TestALoopStaysSmall(t *testing.T) {
	if size := unsafe.Sizeof(Loop{}); size > 448 {
		t.Errorf("a Loop takes %d bytes; want at most 448", size)
	}
	if size := unsafe.Sizeof(seldomUsed{}); size > 32 {
		t.Errorf("the rest of it takes %d bytes; want at most 32", size)
	}
}
