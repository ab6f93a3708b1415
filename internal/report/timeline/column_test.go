package timeline

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

func TestAColumnGivesBackEveryValue(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var column Column[int64]
	want := slices.Concat(slices.Repeat([]int64{Missing}, chunkLen), slices.Repeat([]int64{7}, chunkLen), []int64{math.MaxInt64, Missing + 1})
	for width := range 64 {
		step := int64(1 + width%3*50)
		for i := range chunkLen + 7 {
			value := int64(random.Uint64()) >> width / step * step
			if i%40 == width {
				value = Missing
			}
			want = append(want, value)
		}
	}
	for _, value := range want {
		column.Add(value)
	}
	for i, value := range append(want, Missing) {
		if got := column.At(i); got != value {
			t.Fatalf("value %d is %d, want %d", i, got, value)
		}
	}
}

func TestANarrowedStreamKeepsEachFramesOwnFigures(t *testing.T) {
	var whole Stream
	for i := range time.Duration(1000) {
		if err := whole.Add(10); err != nil {
			t.Fatal(err)
		}
		whole.Display.Times.Add(i % 3 * i) // Every third frame was not shown.
	}
	shown := whole.AsDisplayed()
	some := shown.Between(1000, 5000)
	for f := range some.Frames() {
		if want := shown.Time(some.Earlier + f.Index); f.Length != want || some.DisplayTime(f.Index) != want {
			t.Fatalf("frame %d took %v and was shown for %v, want %v", f.Index, f.Length, some.DisplayTime(f.Index), want)
		}
	}
	if shown.Len() != 666 || shown.Time(2) != 4 || some.Len() == 0 || some.Earlier == 0 {
		t.Errorf("%d were shown, the third for %v; %d are in the span, and %d before", shown.Len(), shown.Time(2), some.Len(), some.Earlier)
	}
}
