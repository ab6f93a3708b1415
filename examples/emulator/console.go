package main

import (
	"math"
	"time"

	"github.com/takt/takt"
)

const (
	ticksPerBeat = 30
	toneHz       = 880
)

var (
	tickRate   = takt.Ratio(600988, 10000)
	sampleRate = takt.Hz(48000)
)

// soundOf returns a tick's samples: a fading tone if it starts a beat, and otherwise silence.
func soundOf(tick int64) []int16 {
	// A tick is 798.7 samples long. Counting from the start keeps the fraction.
	samples := make([]int16, samplesBy(tick)-samplesBy(tick-1))
	if startsBeat(tick) {
		for i := range samples {
			volume := 12000 * (1 - float64(i)/float64(len(samples)))
			samples[i] = int16(volume * math.Sin(2*math.Pi*toneHz*float64(i)/sampleRate.Hz()))
		}
	}
	return samples
}

func samplesBy(tick int64) int64 { return sampleRate.Ticks(tickRate.Duration(tick)) }

func startsBeat(tick int64) bool { return tick%ticksPerBeat == 0 }

// untilNextBeat is the sound from the end of a tick to the start of the next beat.
func untilNextBeat(tick int64) time.Duration {
	return tickRate.Duration(ticksPerBeat - 1 - tick%ticksPerBeat)
}
