package audioclock_test

import (
	"fmt"
	"log"
	"time"

	"github.com/takt/takt/audioclock"
)

// A device that runs 400 ppm fast reports every 20 ms of sound.
func Example() {
	song, err := audioclock.New(audioclock.Config{})
	if err != nil {
		log.Fatal(err)
	}
	const press = 4 * time.Minute
	for played := time.Duration(0); played < press+90*time.Millisecond; played += 20 * time.Millisecond {
		song.Report(played, time.Duration(float64(played)/1.0004))
	}
	fmt.Println("the press was at", song.Position(press).Round(time.Millisecond), "of the song")
	// Output: the press was at 4m0.096s of the song
}

// An emulator runs one tick of a 60.0988 Hz console in each frame of a 60 Hz display,
// under takt.OnePerFrame. It stretches each tick's sound by the ratio.
func ExampleClock_Ratio() {
	const tickSound, frame = time.Second * 10000 / 600988, time.Second / 60
	device, err := audioclock.New(audioclock.Config{Level: 64 * time.Millisecond})
	if err != nil {
		log.Fatal(err)
	}
	written, ratio := 64*time.Millisecond-tickSound, 1.0
	for now := time.Duration(0); now < 10*time.Minute; now += frame {
		device.Report(now, now)
		written += time.Duration(float64(tickSound) * ratio) // the resampler's output
		ratio = device.Ratio(written, now)
	}
	fmt.Printf("%.4f\n", ratio)
	// Output: 1.0016
}

// A song plays for 10 s at normal speed, and then half as fast again, on headphones that are 100 ms late.
func ExampleClock_SetSpeed() {
	song, err := audioclock.New(audioclock.Config{Delay: 100 * time.Millisecond})
	if err != nil {
		log.Fatal(err)
	}
	const change, step = 10 * time.Second, 20 * time.Millisecond
	for now := step; now <= change; now += step {
		song.Report(now, now)
	}
	if err := song.SetSpeed(1.5); err != nil {
		log.Fatal(err)
	}
	for since := step; since <= 2*time.Second; since += step {
		song.Report(change+since*3/2, change+since)
	}
	fmt.Println(song.Position(12 * time.Second).Round(time.Millisecond))
	// Output: 12.85s
}
