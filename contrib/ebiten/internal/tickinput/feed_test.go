package tickinput

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/takt/takt/internal/testkit/simtest"
)

func sampleOf(code int64, kinds ...Kind) (s Sample) {
	for _, kind := range kinds {
		s.SetIf(Of(kind, 0, code), true)
	}
	return s
}

func strokes(before, now Sample) (text string) {
	for _, down := range now.Strokes(before) {
		text += map[bool]string{true: "v", false: "^"}[down]
	}
	return text
}

func TestStrokesGiveASamplesEdgesAndItsState(t *testing.T) {
	for _, kinds := range [][3]Kind{{Key, KeyPress, KeyRelease}, {MouseButton, MousePress, MouseRelease}} {
		down, press, release := kinds[0], kinds[1], kinds[2]
		for _, c := range []struct {
			before, now []Kind
			want        string
		}{
			{nil, []Kind{down, press}, "v"},
			{nil, []Kind{down}, "v"},
			{[]Kind{down, press}, []Kind{down}, ""},
			{[]Kind{down}, []Kind{release}, "^"},
			{[]Kind{down}, nil, "^"},
			{nil, []Kind{press, release}, "v^"},
			{[]Kind{press, release}, nil, ""},
			{[]Kind{down}, []Kind{down, press, release}, "v^v"},
		} {
			simtest.Equal(t, fmt.Sprint(c), strokes(sampleOf(1, c.before...), sampleOf(1, c.now...)), c.want)
		}
	}
}

func TestAModifierOfVersion1IsReleasedInItsLastUpdate(t *testing.T) {
	shift := KeyCode("ShiftLeft")
	held := sampleOf(shift, Key)
	simtest.Equal(t, "while it is held", strokes(held, held.ReleasedEarly(held)), "")
	simtest.Equal(t, "at the end", strokes(held, held.ReleasedEarly(nil)), "^")
	simtest.Equal(t, "for one tick", strokes(nil, held.ReleasedEarly(nil)), "v^")
	simtest.Equal(t, "another key", strokes(sampleOf(1, Key), sampleOf(1, Key).ReleasedEarly(nil)), "")
}

func TestAPointerComesBackToItsPlace(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	scales := []float64{1, 1.25, 1.5, 2}
	for range 5000 {
		var s Sample
		scale, width, height := scales[random.IntN(4)], float64(100+random.IntN(900)), float64(100+random.IntN(900))
		for code, value := range []float64{float64(100 + random.IntN(2000)), float64(100 + random.IntN(2000)), width, height, scale} {
			s.Set(Of(Screen, 0, code), value)
		}
		wide, high := s.Pixels()
		zoom := min(float64(wide)/width, float64(high)/height)
		project := func(x, scale float64) float64 { return (x*scale - (float64(wide)-width*zoom)/2) / zoom }

		recorded := project(float64(random.IntN(3000)-500), scale)
		s.Set(Of(Cursor, 0, X), recorded)
		x, _ := s.InWindow(Cursor, 0, scale)
		simtest.Equal(t, "on the same monitor", project(x, scale), recorded)

		pixel, other := random.IntN(1000)-200, scales[random.IntN(4)]
		s.Set(Of(Touch, 3, X), float64(pixel))
		x, _ = s.InWindow(Touch, 3, other)
		simtest.Equal(t, "a whole pixel on any monitor", int(project(x, other)), pixel)
	}
}
