package main

import (
	"io"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	tea "charm.land/bubbletea/v2"
)

const ms = time.Millisecond

// player runs the whole program in a synctest bubble, which fails the test if a goroutine is left.
type player struct {
	t        *testing.T
	start    time.Time
	keyboard io.Writer
	screens  chan string
}

func withPlayer(t *testing.T, script func(p player)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		keys, keyboard := io.Pipe()
		p := player{t: t, start: time.Now(), keyboard: keyboard, screens: make(chan string, 1)}
		ended := make(chan error)
		go func() {
			ended <- play(tea.WithInput(keys), tea.WithOutput(io.Discard), tea.WithoutSignalHandler(), tea.WithFilter(p.watch))
		}()
		script(p)
		p.press("q")
		if err := keyboard.Close(); err != nil {
			t.Error(err)
		}
		if err := <-ended; err != nil {
			t.Error(err)
		}
	})
}

// watch takes F1 as a request for the screen, which is safe to read only on Bubble Tea's goroutine.
func (p player) watch(game tea.Model, msg tea.Msg) tea.Msg {
	if key, ok := msg.(tea.KeyPressMsg); ok && key.Code == tea.KeyF1 {
		p.screens <- game.View().Content
	}
	return msg
}

func (p player) press(keys string) {
	p.t.Helper()
	if _, err := io.WriteString(p.keyboard, keys); err != nil {
		p.t.Error(err)
	}
	synctest.Wait()
}

// screen is what the player can see. The bat is given by its middle row.
type screen struct {
	x, y, bat int
	status    string
}

func (p player) expect(at time.Duration, want screen) {
	p.t.Helper()
	time.Sleep(at - time.Since(p.start))
	p.press("\x1bOP") // F1
	lines := strings.Split(<-p.screens, "\n")
	got := screen{status: lines[height+2]}
	for row, line := range lines[1 : height+1] {
		if x := slices.Index([]rune(line)[1:], '●'); x >= 0 {
			got.x, got.y = x, row
		}
		if strings.HasPrefix(line, "█") {
			got.bat = row - batReach
		}
	}
	if got != want {
		p.t.Errorf("at %v the screen is %+v, want %+v", at, got, want)
	}
}

func TestTheBallMovesBetweenTicks(t *testing.T) {
	withPlayer(t, func(p player) {
		const status = "hits 0  misses 0  tick 3  headroom 100.0%"
		p.expect(305*ms, screen{8, 9, 7, status})
		p.expect(320*ms, screen{9, 9, 7, status})
		p.expect(370*ms, screen{11, 10, 7, status})
	})
}

// Once LowLatency has found the rate, a tick runs one frame after it falls due.
func TestEachKeyReachesOneTick(t *testing.T) {
	withPlayer(t, func(p player) {
		p.expect(105*ms, screen{0, 7, 7, "hits 0  misses 0  tick 1  headroom 100.0%"})
		p.press("jjjk")
		p.expect(190*ms, screen{3, 8, 7, "hits 0  misses 0  tick 1  headroom 100.0%"})
		p.expect(205*ms, screen{4, 8, 9, "hits 0  misses 0  tick 2  headroom 100.0%"})
		p.expect(3120*ms, screen{1, 9, 9, "hits 1  misses 0  tick 31  headroom 100.0%"})
	})
}

func TestABatLeftAloneMisses(t *testing.T) {
	withPlayer(t, func(p player) {
		p.expect(3120*ms, screen{1, 9, 7, "hits 0  misses 1  tick 31  headroom 100.0%"})
	})
}

func TestAPauseHoldsTheBallAndIgnoresKeys(t *testing.T) {
	withPlayer(t, func(p player) {
		p.expect(305*ms, screen{8, 9, 7, "hits 0  misses 0  tick 3  headroom 100.0%"})
		p.press(" jjj")
		p.expect(10305*ms, screen{8, 9, 7, "hits 0  misses 0  tick 3  headroom 100.0%  paused"})
		p.press(" ")
		p.expect(10420*ms, screen{13, 10, 7, "hits 0  misses 0  tick 4  headroom 100.0%"})
	})
}
