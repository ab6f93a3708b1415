package main

import "time"

// level covers a write, the server's own buffer and a frame that is about 40 ms late.
const level = 80 * time.Millisecond

// track is the sound that goes to the device. Skips and added silence move it away
// from game time, so it remembers where each beat went.
type track struct {
	unsent   []int16
	samples  int64
	beats    []time.Duration
	lastTick int64
}

func (t *track) length() time.Duration { return sampleRate.Duration(t.samples) }

// addTick adds a tick's sound, or skips it if the track already reaches limit.
func (t *track) addTick(tick int64, limit time.Duration) {
	t.lastTick = tick
	if t.length() >= limit {
		return
	}
	if startsBeat(tick) {
		t.beats = append(t.beats, t.length())
	}
	t.add(soundOf(tick))
}

func (t *track) addSilenceUntil(end time.Duration) {
	t.add(make([]int16, max(sampleRate.Ticks(end)-t.samples, 0)))
}

func (t *track) add(samples []int16) {
	t.unsent = append(t.unsent, samples...)
	t.samples += int64(len(samples))
}

// offBeat returns how long after the nearest beat a position is. Negative is early.
func (t *track) offBeat(heard time.Duration) time.Duration {
	// An early press may aim at a beat that no tick has made yet.
	nearest := heard - (t.length() + untilNextBeat(t.lastTick))
	for _, beat := range t.beats {
		if off := heard - beat; off.Abs() < nearest.Abs() {
			nearest = off
		}
	}
	return nearest
}
