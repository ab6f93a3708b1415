package cli

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/destiny"
	"github.com/takt/takt/xna"
)

// scenario is the flags that run and simulate share. One that is nil or zero was
// not given, and leaves the preset alone.
type scenario struct {
	Preset     *string      `enum:"default,server,destiny,xna1,xna2,profile" placeholder:"NAME" group:"Loop" help:"One of default, server, destiny, xna1, xna2, profile. The other flags override it."`
	TickRate   rateFlag     `placeholder:"RATE" group:"Loop" help:"Such as 60, 59.94, 60000/1001 or 33366us; from one an hour to 1 MHz."`
	FrameRate  rateFlag     `placeholder:"RATE" group:"Loop" help:"The tick rate by default."`
	Policy     *takt.Policy `placeholder:"NAME" group:"Loop" help:"One of catch-up, queue, one-per-frame, variable."`
	Wait       *takt.Wait   `placeholder:"NAME" group:"Loop" help:"One of balanced, precise, eco."`
	MaxBacklog backlogFlag  `placeholder:"TIME" group:"Loop" help:"How far the game may fall behind before ticks are dropped, or off."`
	MaxCatchUp float64      `placeholder:"SPEED" group:"Loop" help:"The fastest that owed ticks are made up, such as 1.25."`
	Scale      *float64     `placeholder:"SPEED" group:"Loop" help:"The speed of game time, from 0 to 1000000."`
	Vblank     bool         `group:"Loop" help:"Start frames in phase with the display."`
	LowLatency bool         `group:"Loop" help:"Hold ticks in phase with frames. With --vblank, also start frames late."`

	Update   time.Duration  `placeholder:"TIME" group:"Game" help:"The cost of a tick."`
	Draw     time.Duration  `placeholder:"TIME" group:"Game" help:"The cost of a draw."`
	Stall    []stall        `placeholder:"AT:LENGTH" group:"Game" help:"Freeze after the frame at this time, such as 5s:200ms. Repeatable."`
	Duration *time.Duration `placeholder:"TIME" group:"Game" help:"How long to run (default: 5s real, 60s simulated)."`

	Record string `placeholder:"FILE" group:"Output" help:"Write a recording, for report and --replay."`
	JSON   bool   `name:"json" group:"Output" help:"Print the summary as JSON."`

	hosted bool // by simulate's --host
}

const (
	longestRun  = 10 * 365 * 24 * time.Hour
	longestCost = time.Hour
)

// rateFlag is a takt.Rate that may not be empty.
type rateFlag struct{ rate takt.Rate }

func (f *rateFlag) UnmarshalText(text []byte) (err error) {
	f.rate, err = takt.ParseRate(string(text))
	return err
}

func (f rateFlag) given() bool { return f.rate != takt.Rate{} }

type backlogFlag struct{ limit time.Duration }

func (f *backlogFlag) UnmarshalText(text []byte) (err error) {
	if string(text) == "off" {
		f.limit = takt.NoBacklogLimit
		return nil
	}
	f.limit, err = time.ParseDuration(string(text))
	if err != nil || f.limit <= 0 {
		return fmt.Errorf("%q is no limit; want a time above 0, such as 250ms, or off", text)
	}
	return nil
}

type stall struct{ at, length time.Duration }

func (s *stall) UnmarshalText(text []byte) error {
	at, length, _ := strings.Cut(string(text), ":")
	var atErr, lengthErr error
	s.at, atErr = time.ParseDuration(at)
	s.length, lengthErr = time.ParseDuration(length)
	if atErr != nil || lengthErr != nil || min(s.at, s.length) < 0 || max(s.at, s.length) > longestRun {
		return fmt.Errorf("%q is no stall; want AT:LENGTH, such as 5s:200ms, each from 0 to %v", text, longestRun)
	}
	return nil
}

func (s *scenario) preset() string {
	if s.Preset == nil {
		return "default"
	}
	return *s.Preset
}

// choosesLoop reports whether any flag says what loop to run.
func (s *scenario) choosesLoop() bool {
	return s.Preset != nil || s.TickRate.given() || s.FrameRate.given() || s.Policy != nil ||
		s.MaxBacklog.limit != 0 || s.MaxCatchUp != 0 || s.Scale != nil || s.LowLatency
}

func (s *scenario) config() takt.Config {
	cfg := map[string]takt.Config{
		"server": {Pacing: takt.PaceServer}, "destiny": destiny.Capped(),
		"xna1": xna.V1(), "xna2": xna.V2(), "profile": xna.Profile(),
	}[s.preset()]
	if s.TickRate.given() {
		cfg.TickRate = s.TickRate.rate
	}
	cfg.FrameRate, cfg.MaxCatchUp, cfg.LowLatency = s.FrameRate.rate, s.MaxCatchUp, s.LowLatency
	if s.hosted {
		cfg.Pacing = takt.PaceHost
	}
	if s.Policy != nil {
		cfg.Policy = *s.Policy
	}
	if s.Wait != nil {
		cfg.Wait, cfg.Quirks.DestinyPump = *s.Wait, false
	}
	if s.MaxBacklog.limit != 0 {
		cfg.MaxBacklog = s.MaxBacklog.limit
	}
	return cfg
}

func (s *scenario) scale() float64 {
	if s.Scale == nil {
		return 1
	}
	return *s.Scale
}

func (s *scenario) duration(byDefault time.Duration) time.Duration {
	if s.Duration == nil {
		return byDefault
	}
	return *s.Duration
}

// stepper returns a stepper for the scenario, and the frame that sets its origin at zero.
func (s *scenario) stepper() (*takt.Stepper, takt.Frame, error) {
	stepper, err := takt.NewStepper(s.config())
	if err != nil {
		return nil, takt.Frame{}, err
	}
	return stepper, stepper.Advance(0), stepper.SetScale(s.scale())
}

func (s *scenario) check() error {
	if s.preset() == "destiny" && s.TickRate.given() && s.FrameRate.given() && s.TickRate != s.FrameRate {
		return fmt.Errorf("--tick-rate is %v and --frame-rate is %v; want one rate, since Destiny has one interval for both",
			s.TickRate.rate, s.FrameRate.rate)
	}
	_, _, err := s.stepper()
	return errors.Join(err, s.checkLowLatency(),
		checkTime("--update", s.Update, 0, longestCost),
		checkTime("--draw", s.Draw, 0, longestCost),
		checkTime("--duration", s.duration(time.Second), time.Microsecond, longestRun))
}

// checkLowLatency refuses the flag where it can neither move a tick nor start a frame late.
func (s *scenario) checkLowLatency() error {
	const idle = "--low-latency does nothing with %s %v, unless --vblank is given"
	switch policy := s.config().Policy; {
	case !s.LowLatency || s.Vblank:
		return nil
	case s.preset() != "default":
		return fmt.Errorf(idle, "--preset", s.preset())
	case policy == takt.OnePerFrame || policy == takt.Variable:
		return fmt.Errorf(idle, "--policy", policy)
	case s.scale() != 1:
		return fmt.Errorf(idle, "--scale", s.scale())
	}
	return nil
}

func checkTime(flag string, value, least, most time.Duration) error {
	if value < least || value > most {
		return fmt.Errorf("%s is %v; want from %v to %v", flag, value, least, most)
	}
	return nil
}
