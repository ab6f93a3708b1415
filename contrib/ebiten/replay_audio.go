//go:build !js && !android && !ios && !nintendosdk && !playstation5

package taktebiten

import (
	"fmt"
	"slices"
	"time"

	"github.com/hajimehoshi/ebiten/v2/audio"
	"github.com/hajimehoshi/ebiten/v2/exp/vmhost"
)

// speakers play a guest's sounds. A guest's player moves on only as the host reads it.
type speakers struct{ sounds []sound }

type sound struct {
	stream *vmhost.GuestAudioStream
	player *audio.Player // nil while the stream is silent
}

func (s *speakers) add(stream *vmhost.GuestAudioStream) {
	s.sounds = append(s.sounds, sound{stream: stream})
}

func (s *speakers) update(sampleRate int) error {
	s.sounds = slices.DeleteFunc(s.sounds, func(each sound) bool { return each.player == nil && each.stream.IsClosed() })
	if len(s.sounds) == 0 || sampleRate <= 0 {
		return nil
	}
	context := audio.CurrentContext() // a package of the game's may have made it
	if context == nil {
		context = audio.NewContext(sampleRate)
	}
	for i := range s.sounds {
		if err := s.sounds[i].update(context); err != nil {
			return fmt.Errorf("playing the game's sound: %w", err)
		}
	}
	return nil
}

func (s *sound) update(context *audio.Context) (err error) {
	switch {
	case s.player == nil && s.stream.IsPlaying():
		if s.player, err = context.NewPlayerF32(s.stream); err != nil {
			return err
		}
		s.player.SetBufferSize(time.Second / 20)
		s.player.SetVolume(s.stream.Volume())
		s.player.Play()
	case s.player == nil:
	case s.player.IsPlaying():
		s.player.SetVolume(s.stream.Volume())
	default: // it has played to its end, but the game may rewind it
		s.player.PauseAndStopReading()
		s.player = nil
	}
	return nil
}
