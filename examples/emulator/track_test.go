package main

import (
	"testing"
	"time"
)

func TestPressIsJudgedAgainstTheBeatInTheTrack(t *testing.T) {
	var sound track
	sound.addSilenceUntil(time.Second)
	for tick := int64(1); tick <= 40; tick++ {
		sound.addTick(tick, time.Hour)
	}
	// The beats start 29 and 59 ticks after the silence. The second has not been made yet.
	for heard, want := range map[time.Duration]string{
		1450 * time.Millisecond: "32 ms early",
		1500 * time.Millisecond: "17 ms late",
		1900 * time.Millisecond: "81 ms early",
	} {
		if got := verdict(sound.offBeat(heard)); got != want {
			t.Errorf("at %v: got %q, want %q", heard, got, want)
		}
	}
}

func TestSoundBeyondTheLimitIsSkipped(t *testing.T) {
	var sound track
	for tick := int64(1); tick <= 100; tick++ {
		sound.addTick(tick, level)
	}
	sound.addSilenceUntil(level)
	if got, want := int64(len(sound.unsent)), samplesBy(5); got != want || len(sound.beats) != 0 {
		t.Errorf("got %d samples and beats at %v, want %d and none", got, sound.beats, want)
	}
}
