package timer_test

import (
	"encoding/json"
	"fmt"
	"log"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/timer"
)

func Example() {
	var timers timer.Set[string]
	timers.After(timer.Ticks(45), "open the door")
	if _, err := timers.Countdown(3, timer.GameTime(time.Second), "start the race"); err != nil {
		log.Fatal(err)
	}

	stepper, err := takt.NewStepper(takt.Config{TickRate: takt.Hz(30)})
	if err != nil {
		log.Fatal(err)
	}
	for now := time.Duration(0); timers.Len() > 0; now += 10 * time.Millisecond {
		for tick := range stepper.Advance(now).Ticks() {
			for fired := range timers.Advance(tick) {
				fmt.Printf("tick %d: %s (%d left)\n", tick.Index, fired.Payload, fired.Left)
			}
		}
	}
	// Output:
	// tick 30: start the race (2 left)
	// tick 45: open the door (0 left)
	// tick 60: start the race (1 left)
	// tick 90: start the race (0 left)
}

// A Set and the IDs of its timers are saved as fields of the game's own state.
func ExampleSet_MarshalJSON() {
	type world struct {
		Timers timer.Set[string]
		Fuse   timer.ID
	}
	var before, after world
	before.Fuse = before.Timers.After(timer.GameTime(3*time.Second), "explode")
	before.Timers.Advance(takt.Tick{Index: 30, Time: 500 * time.Millisecond})

	saved, err := json.Marshal(before)
	if err == nil {
		err = json.Unmarshal(saved, &after)
	}
	if err != nil {
		log.Fatal(err)
	}
	cfg := takt.Config{SavedTick: after.Timers.Now()}
	left, _ := after.Timers.Remaining(after.Fuse)
	fmt.Println(left, "left after tick", cfg.SavedTick.Index)
	// Output: 2.5s left after tick 30
}

func ExampleLength_InTicks() {
	reload := timer.GameTime(110 * time.Millisecond)
	fmt.Println(reload.InTicks(takt.Hz(30), timer.Up), reload.InTicks(takt.Hz(30), timer.Nearest))
	fmt.Println(timer.Ticks(150).InTime(takt.Hz(60)))
	// Output:
	// 4 3
	// 2.5s
}

// A rollback restores the timers, so a tick that is run again fires them again.
func ExampleSet_CopyFrom() {
	var timers, saved timer.Set[string]
	timers.After(timer.Ticks(1), "explode")
	saved.CopyFrom(&timers)
	for range 2 {
		for fired := range timers.Advance(takt.Tick{Index: 1}) {
			fmt.Println(fired.Payload)
		}
		timers.CopyFrom(&saved)
	}
	// Output:
	// explode
	// explode
}

// Each monster thinks once a second, and every tick has a like share of them.
func ExampleSet_Spread() {
	var timers timer.Set[int]
	for monster := range 10_000 {
		id, err := timers.Every(timer.GameTime(time.Second), monster)
		if err != nil {
			log.Fatal(err)
		}
		timers.Spread(id)
	}

	const step = 50 * time.Millisecond
	for index := int64(1); index <= 3; index++ {
		thinking := 0
		for range timers.Advance(takt.Tick{Index: index, Time: time.Duration(index) * step, Delta: step}) {
			thinking++
		}
		fmt.Printf("tick %d: %d\n", index, thinking)
	}
	// Output:
	// tick 1: 500
	// tick 2: 500
	// tick 3: 500
}
