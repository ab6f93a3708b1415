package recipes

import (
	"context"
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/testkit/simtest"
	"github.com/takt/takt/timer"
)

func runTimers(ctx context.Context, loop *takt.Loop, handle func(string)) error {
	var timers timer.Set[string]
	timers.After(timer.GameTime(3*time.Second), "explode")
	for frame := range loop.Frames(ctx) {
		for tick := range frame.Ticks() {
			for fired := range timers.Advance(tick) {
				handle(fired.Payload)
			}
		}
	}
	return loop.Err()
}

func TestRunTimers(t *testing.T) {
	runFor(t, 10*time.Second, func(ctx context.Context, t *testing.T) {
		loop, got := newLoop(t, takt.Config{}), ""
		simtest.Must(t, loop.SetScale(0.5))
		timedOut(t, runTimers(ctx, loop, func(event string) { got += fmt.Sprint(event, " at ", loop.Latest().UITime) }))
		simtest.Equal(t, "what fired", got, "explode at 6s")
	})
}

// playTimers plays a second of 100 Hz ticks, and lists the tick and the payload of each firing.
func playTimers(timers *timer.Set[string], inTick func(index int64)) (log string) {
	for index := int64(1); index <= 100; index++ {
		for fired := range timers.Advance(takt.Tick{Index: index, Time: time.Duration(index) * 10 * ms, Delta: 10 * ms}) {
			log += fmt.Sprint(index, " ", fired.Payload, ";")
		}
		inTick(index)
	}
	return log
}

func lightAFuse(timers *timer.Set[string]) timer.ID {
	fuse := timers.After(timer.Ticks(90), "explode")
	return fuse
}

func defuse(timers *timer.Set[string], fuse timer.ID) (score int) {
	if timers.Cancel(fuse) { // false if the timer has already fired
		score += 100
	}
	return score
}

func TestCancelATimer(t *testing.T) {
	for defusedOn, want := range map[int64]string{89: "100", 90: "90 explode;0"} {
		var timers timer.Set[string]
		fuse, score := lightAFuse(&timers), 0
		log := playTimers(&timers, func(index int64) {
			if index == defusedOn {
				score = defuse(&timers, fuse)
			}
		})
		simtest.Equal(t, "what fired, and the score", fmt.Sprint(log, score), want)
	}
}

func startHealing(timers *timer.Set[string]) (timer.ID, error) {
	return timers.Every(timer.GameTime(250*time.Millisecond), "heal")
}

func TestRepeatATimer(t *testing.T) {
	var timers timer.Set[string]
	healing, err := startHealing(&timers)
	simtest.Must(t, err)
	log := playTimers(&timers, func(index int64) {
		if index == 80 {
			timers.Cancel(healing)
		}
	})
	simtest.Equal(t, "what fired", log, "25 heal;50 heal;75 heal;")
}

func runMenuTimers(ctx context.Context, loop *takt.Loop, handle func(string)) error {
	var menuTimers timer.Set[string]
	menuTimers.After(timer.GameTime(2*time.Second), "hide the hint")
	for frame := range loop.Frames(ctx) {
		for fired := range menuTimers.Advance(frame.UITick()) {
			handle(fired.Payload)
		}
	}
	return loop.Err()
}

func TestMenuTimersRunInAPause(t *testing.T) {
	runFor(t, 3*time.Second, func(ctx context.Context, t *testing.T) {
		loop, got := newLoop(t, takt.Config{}), ""
		loop.Pause()
		timedOut(t, runMenuTimers(ctx, loop, func(event string) { got += fmt.Sprint(event, " at ", loop.Latest().UITime) }))
		simtest.Equal(t, "what fired", got, "hide the hint at 2s")
	})
}

type SavedGame struct {
	Score  int
	Timers timer.Set[string]
}

func saveGame(game *SavedGame) ([]byte, error) {
	return json.Marshal(game)
}

func loadGame(saved []byte, game *SavedGame) (*takt.Loop, error) {
	if err := json.Unmarshal(saved, game); err != nil {
		return nil, err
	}
	return takt.New(takt.Config{TickRate: takt.Hz(60), SavedTick: game.Timers.Now()})
}

func TestSaveAndLoadAGame(t *testing.T) {
	runFor(t, time.Second, func(ctx context.Context, t *testing.T) {
		var before, after SavedGame
		before.Timers.Advance(takt.Tick{Index: 600, Time: 10 * time.Second})
		before.Timers.After(timer.Ticks(30), "explode")
		saved, err := saveGame(&before)
		simtest.Must(t, err)
		loop, err := loadGame(saved, &after)
		simtest.Must(t, err)
		defer loop.Close()
		var exploded int64
		for frame := range loop.Frames(ctx) {
			for tick := range frame.Ticks() {
				for range after.Timers.Advance(tick) {
					exploded = tick.Index
				}
			}
		}
		simtest.Equal(t, "the tick", exploded, 630)
	})
}
