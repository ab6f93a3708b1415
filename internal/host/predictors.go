package host

import "time"

// predictors guess the next frame's length. The first is the latest length, and each
// of the others is a running mean of the one before it.
type predictors struct {
	guess  [len(memories)]time.Duration // times fine
	errors [len(memories)]time.Duration // a decaying sum for each
	chosen int
	scored int64
	frames int // at the present rate, up to enough to fill every memory
}

// memories are in frames.
var memories = [...]int{1, 3, 12, 32}

const (
	// fine keeps fractions of a nanosecond, so that a mean reaches a steady value.
	fine = 256
	// longestPeriod is the longest frame that is part of a rhythm.
	longestPeriod = 100 * time.Millisecond
	startUp       = 24 // frames
	errorMemory   = 512
	// A smoother predictor is preferred while its error is within 1/margin, or a
	// microsecond a frame, of the least.
	margin = 32
)

func (p *predictors) best() time.Duration { return (p.guess[p.chosen] + fine/2) / fine }
func (p *predictors) mean() time.Duration { return (p.guess[len(p.guess)-1] + fine/2) / fine }

// steady reports whether the smoothest predictor is the one in use.
func (p *predictors) steady() bool { return p.chosen == len(p.guess)-1 }

// score charges each predictor with its error for a frame, and chooses among them.
func (p *predictors) score(delta time.Duration) {
	if p.frames == 0 {
		return
	}
	// The means' first errors come from how they started, and must not count for long.
	p.scored++
	if p.scored == startUp {
		p.errors = [len(memories)]time.Duration{}
	}
	least := time.Duration(1 << 62)
	for i, guess := range p.guess {
		p.errors[i] += (delta - guess/fine).Abs() - p.errors[i]/errorMemory
		least = min(least, p.errors[i])
	}
	for i, sum := range p.errors {
		if sum <= least+least/margin+errorMemory*time.Microsecond {
			p.chosen = i
		}
	}
}

func (p *predictors) add(delta time.Duration) {
	p.frames = min(p.frames+1, 3*memories[len(memories)-1])
	input := delta * fine
	for i, memory := range memories {
		// A young mean has a shorter memory, so that it soon forgets its first frames.
		p.guess[i] += (input - p.guess[i]) / time.Duration(min(memory, (p.frames+2)/3))
		input = p.guess[i]
	}
}

// setLatest tells only the first predictor of a frame.
func (p *predictors) setLatest(delta time.Duration) { p.guess[0] = delta * fine }

// restart forgets all but the given number of frames, whose mean was period.
func (p *predictors) restart(period time.Duration, frames int) {
	for i := range p.guess {
		p.guess[i] = min(period, longestPeriod) * fine
	}
	p.frames = frames
}
