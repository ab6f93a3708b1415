package capture

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/takt/takt"
)

// The lines of a recording that are not rows.
const (
	versionPrefix = "# takt recording version "
	configPrefix  = "# config "
	gamePrefix    = "# game "
	lostPrefix    = "# lost "
	stuckPrefix   = "# stuck "
	endLine       = "# end"
)

// storedConfig is the part of a takt.Config that is data. It is spelt out so
// that renaming a field there cannot change the format.
type storedConfig struct {
	TickRate   takt.Rate     `json:"tick_rate,omitzero"`
	FrameRate  takt.Rate     `json:"frame_rate,omitzero"`
	Policy     takt.Policy   `json:"policy"`
	Pacing     takt.Pacing   `json:"pacing"`
	Wait       takt.Wait     `json:"wait"`
	MaxBacklog time.Duration `json:"max_backlog,omitzero"`
	MaxCatchUp float64       `json:"max_catch_up,omitzero"`
	KeepJitter bool          `json:"keep_jitter,omitzero"`
	LowLatency bool          `json:"low_latency,omitzero"`
	SavedIndex int64         `json:"saved_tick,omitzero"`
	SavedTime  time.Duration `json:"saved_time,omitzero"`

	MinFrameRate    takt.Rate     `json:"min_frame_rate,omitzero"`
	Divisor         int           `json:"vblank_divisor,omitzero"`
	Offset          time.Duration `json:"vblank_offset,omitzero"`
	AutoDivisor     bool          `json:"vblank_auto_divisor,omitzero"`
	VariableRefresh takt.Rate     `json:"variable_refresh,omitzero"`
	UnfocusedRate   takt.Rate     `json:"unfocused_frame_rate,omitzero"`
	UnfocusedPause  bool          `json:"unfocused_pause,omitzero"`

	Destiny     bool `json:"destiny,omitzero"`
	DestinyPump bool `json:"destiny_pump,omitzero"`
	XNA         bool `json:"xna,omitzero"`

	Target    takt.Rate `json:"target,omitzero"`
	GameBytes int       `json:"game_bytes,omitzero"` // in the lines that follow
	StartLost bool      `json:"start_lost,omitzero"` // a Ring had no saved game for its first frame, so the rows suit only a report
}

const (
	maxHeaderBytes  = 32 << 20
	headerLineBytes = 3 << 10
)

func encodeHeader(c takt.Config, target takt.Rate, game []byte, startLost bool) ([]byte, error) {
	config, err := json.Marshal(storedConfig{
		TickRate: c.TickRate, FrameRate: c.FrameRate, Policy: c.Policy, Pacing: c.Pacing, Wait: c.Wait,
		MaxBacklog: c.MaxBacklog, MaxCatchUp: c.MaxCatchUp, KeepJitter: c.KeepJitter, LowLatency: c.LowLatency,
		SavedIndex: c.SavedTick.Index, SavedTime: c.SavedTick.Time, MinFrameRate: c.MinFrameRate,
		Divisor: c.Vblank.Divisor, Offset: c.Vblank.Offset,
		AutoDivisor: c.Vblank.AutoDivisor, VariableRefresh: c.Vblank.VariableRefresh,
		UnfocusedRate: c.Unfocused.FrameRate, UnfocusedPause: c.Unfocused.Pause,
		Destiny: c.Quirks.Destiny, DestinyPump: c.Quirks.DestinyPump, XNA: c.Quirks.XNA,
		Target: target, GameBytes: len(game), StartLost: startLost,
	})
	text := fmt.Appendf(nil, "%s%d\n%s%s\n", versionPrefix, version, configPrefix, config)
	for some := range slices.Chunk(game, headerLineBytes) {
		text = append(bytesAsText.AppendEncode(append(text, gamePrefix...), some), '\n')
	}
	return append(append(text, layouts[version].columns...), '\n'), err
}

func decodeConfig(text []byte, version int) (cfg takt.Config, s storedConfig, err error) {
	if err := json.Unmarshal(text, &s); err != nil {
		return takt.Config{}, s, err
	}
	if s.GameBytes < 0 || s.GameBytes > maxHeaderBytes {
		return takt.Config{}, s, fmt.Errorf("game_bytes is %d; want from 0 to %d", s.GameBytes, maxHeaderBytes)
	}
	if err := checkTarget(s.Target); err != nil {
		return takt.Config{}, s, err
	}
	c := takt.Config{
		TickRate: s.TickRate, FrameRate: s.FrameRate, Policy: s.Policy, Pacing: s.Pacing, Wait: s.Wait,
		MaxBacklog: s.MaxBacklog, MaxCatchUp: s.MaxCatchUp, KeepJitter: s.KeepJitter, LowLatency: s.LowLatency && version >= 3,
		SavedTick: takt.Tick{Index: s.SavedIndex, Time: s.SavedTime}, MinFrameRate: s.MinFrameRate,
		Vblank: takt.VblankConfig{
			Divisor: s.Divisor, Offset: s.Offset,
			AutoDivisor: s.AutoDivisor, VariableRefresh: s.VariableRefresh,
		},
		Unfocused: takt.UnfocusedConfig{FrameRate: s.UnfocusedRate, Pause: s.UnfocusedPause},
	}
	c.Quirks = takt.Quirks{Destiny: s.Destiny, DestinyPump: s.DestinyPump, XNA: s.XNA}
	_, err = takt.NewStepper(c)
	return c, s, err
}

func checkTarget(target takt.Rate) error {
	if target != (takt.Rate{}) && target.Interval() == 0 {
		return fmt.Errorf("the Target is %v; want from 1/3600 Hz (one an hour) to 1000000 Hz, or none", target)
	}
	return nil
}
