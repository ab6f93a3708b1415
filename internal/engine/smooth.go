package engine

import "time"

// smoother filters the noise out of frame times. It fits a line through the
// recent stamps (an alpha-beta filter) and reports the steps along that line.
// Time held back from one frame stays in lag and is paid out later.
//
// The smoother serves frames that takt paces, which lie on a grid, and feeds only SmoothDelta.
// Under PaceHost there may be no grid, and the costlier motionFilter runs in its place.
type smoother struct {
	lag    time.Duration // real time, less everything reported
	period int32         // the fitted frame length, in nanoseconds
	memory int32         // stamps in the fit
}

const (
	// fullMemory leaves about 3% of a stamp's noise in the delta.
	fullMemory = 128
	// outlierMemory is kept after an outlier. A second outlier soon after restarts the fit.
	outlierMemory = 4
	// maxMissed is the longest run of missed frames that still counts as on the line.
	maxMissed = 8
	// longestSmoothed is the longest frame that is part of a rhythm and not a stall.
	longestSmoothed = 500 * time.Millisecond
)

func (s *smoother) next(delta time.Duration) time.Duration {
	if delta == 0 || delta > longestSmoothed {
		return delta
	}
	if s.memory == 0 {
		s.period, s.memory = int32(delta), 2
		return delta
	}
	s.lag += delta
	period := time.Duration(s.period)
	frames, miss := time.Duration(1), s.lag-period
	if miss > period/2 {
		frames = min((s.lag+period/2)/period, maxMissed)
		miss = s.lag - frames*period
	}
	if miss.Abs() > period/3 {
		return s.outlier(delta)
	}
	var smooth time.Duration
	if s.memory == fullMemory && frames == 1 {
		smooth = s.fit(miss, 1, fullMemory) // the usual case: constants spare two divisions
	} else {
		s.memory = min(s.memory+1, fullMemory)
		smooth = s.fit(miss, frames, time.Duration(s.memory))
	}
	s.lag -= smooth
	return smooth
}

// fit moves the line towards a stamp, by the gains of a least-squares fit to n stamps.
func (s *smoother) fit(miss, frames, n time.Duration) time.Duration {
	step := miss * 2 / (n * (n + 1))
	smooth := frames*time.Duration(s.period) + step*(2*n-1)
	s.period += int32(step * 3 / frames)
	return smooth
}

// outlier passes on a frame that is off the line, and settles the lag.
func (s *smoother) outlier(delta time.Duration) time.Duration {
	if s.memory > 2*outlierMemory {
		s.memory = outlierMemory
	} else {
		s.period, s.memory = int32(delta), 2
	}
	smooth := max(s.lag, 0)
	s.lag -= smooth
	return smooth
}
