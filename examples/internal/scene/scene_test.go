package scene

import (
	"image/color"
	"math"
	"math/cmplx"
	"slices"
	"testing"
	"time"

	"github.com/takt/takt"
)

// picture keeps the text of a frame, and where its last disc, a planet, went.
type picture struct {
	text   []string
	planet complex128
}

func (*picture) Rect(_, _, _, _ float64, _ color.NRGBA)          {}
func (p *picture) Disc(x, y, _ float64, _ color.NRGBA)           { p.planet = complex(x, y) }
func (p *picture) Text(_, _ float64, text string, _ color.NRGBA) { p.text = append(p.text, text) }

// play presses one key in each of the first frames of a second at 100 Hz, and
// returns the last two pictures.
func play(t *testing.T, keys string) (before, last picture) {
	t.Helper()
	stepper, err := takt.NewStepper(takt.Config{TickRate: takt.Hz(TickHz), KeepJitter: true})
	if err != nil {
		t.Fatal(err)
	}
	s := New()
	for i := range 103 {
		frame := stepper.Advance(time.Duration(i) * 10 * time.Millisecond)
		for tick := range frame.Ticks() {
			s.Update(tick)
		}
		before, last = last, picture{}
		s.Draw(&last, frame, frame.Alpha)
		s.DrawReadout(&last)
		if i < len(keys) {
			if err := s.Press(rune(keys[i]), stepper); err != nil {
				t.Fatal(err)
			}
		}
	}
	return before, last
}

func TestKeys(t *testing.T) {
	for _, test := range []struct {
		keys, shows string
		moves       bool // between ticks
	}{
		{"", "frame 10.0 ms, worst 10.0", true},
		{"?", "tick  20 at 20Hz", true},
		{" ", "paused", false},
		{"  ", "tick  20 at 20Hz", true},
		{"nnn", "tick  3 at 20Hz", false},
		{"s", "speed 0.20", true},
		{"ss", "speed 1.00", true},
		{"i", "no interpolation", false},
	} {
		before, last := play(t, test.keys)
		if moved := before.planet != last.planet; moved != test.moves || !slices.Contains(last.text, test.shows) {
			t.Errorf("keys %q: moved is %v and the text is %q; want %v and %q", test.keys, moved, last.text, test.moves, test.shows)
		}
	}
}

func TestTimeSpentHiddenIsNotCounted(t *testing.T) {
	s, p := New(), &picture{}
	s.Draw(p, takt.Frame{Index: 1, Delta: 100 * time.Millisecond}, 0)
	s.Draw(p, takt.Frame{Index: 2, Delta: time.Minute, Reset: true}, 0)
	s.DrawReadout(p)
	if s.Played() != 100*time.Millisecond || !slices.Contains(p.text, "frame 100.0 ms, worst 100.0") {
		t.Errorf("played %v, and the text is %q", s.Played(), p.text)
	}
}

func TestPlanetsKeepTheirOrbitsForAnHour(t *testing.T) {
	s, start := New(), New()
	for range 3600 * TickHz {
		s.Update(takt.Tick{Delta: time.Second / TickHz})
	}
	for i := range s.planets {
		if ratio := cmplx.Abs(s.planets[i].trail[0] / start.planets[i].trail[0]); math.Abs(ratio-1) > 0.15 {
			t.Errorf("planet %d is %.2f times as far from the sun", i, ratio)
		}
	}
}

func TestKeysInOneFrameAllCount(t *testing.T) {
	for keys, want := range map[string]bool{" ": true, "  ": false, "   ": true, "n ": false, " n": true} {
		stepper, err := takt.NewStepper(takt.Config{TickRate: takt.Hz(TickHz)})
		if err != nil {
			t.Fatal(err)
		}
		s := New()
		s.Draw(&picture{}, stepper.Advance(0), 0)
		for _, key := range keys {
			if err := s.Press(key, stepper); err != nil {
				t.Fatal(err)
			}
		}
		shown, _, _ := s.Switches()
		if paused := stepper.Advance(10 * time.Millisecond).Paused; paused != want || shown != want {
			t.Errorf("keys %q: paused is %v, and its switch says %v; want %v", keys, paused, shown, want)
		}
	}
}
