package netsync_test

import (
	"math"
	"time"
)

// The rules of three other systems, written from their descriptions. Times are in seconds.

// source draws a fixed 100 ms behind its estimate of the ticks that are arriving.
type source struct {
	hz, offset float64
	count      int
}

func (s *source) Add(tick int64, arrived time.Duration) {
	s.count = min(s.count+1, 16)
	s.offset += (float64(tick)/s.hz - arrived.Seconds() - s.offset) / float64(s.count)
}

func (s *source) At(stamp time.Duration) float64 { return (stamp.Seconds() + s.offset - 0.1) * s.hz }

// mirror aims for two send intervals plus one deviation of the time between arrivals. It plays
// at +2% or −4% when it is a send interval off, and stays within one such buffer of its aim.
type mirror struct {
	hz, interval        float64
	started             bool
	newest              int64
	arrived, drawnAt    float64
	time, speed, behind float64
	gap, variance       float64
}

func (m *mirror) Add(tick int64, arrived time.Duration) {
	now, sent := arrived.Seconds(), float64(tick)/m.hz
	if !m.started {
		*m = mirror{m.hz, m.interval, true, tick, now, now, sent - 2*m.interval, 1, 2 * m.interval, m.interval, 0}
	}
	if tick <= m.newest {
		return
	}
	weight, miss := m.interval, now-m.arrived-m.gap // the means cover about 2 s
	m.gap, m.variance = m.gap+weight*miss, (1-weight)*(m.variance+weight*miss*miss)
	m.newest, m.arrived = tick, now

	buffer := 2*m.interval + math.Sqrt(m.variance)
	m.time = min(max(m.time, sent-2*buffer), sent)
	m.behind += 2 * weight * (sent - m.time - m.behind)
	m.speed = 1
	if m.behind-buffer > m.interval {
		m.speed = 1.02
	} else if m.behind-buffer < -m.interval {
		m.speed = 0.96
	}
}

func (m *mirror) At(stamp time.Duration) float64 {
	m.time, m.drawnAt = m.time+(stamp.Seconds()-m.drawnAt)*m.speed, stamp.Seconds()
	return m.time * m.hz
}

// quake gains 1 ms with each snapshot, or loses 2 ms if a frame came within 5 ms of the newest.
// It starts again beyond 500 ms.
type quake struct {
	hz, offset, newest, time float64
	cameClose                bool
}

func (q *quake) Add(tick int64, arrived time.Duration) {
	sent := float64(tick) / q.hz
	if sent <= q.newest {
		return
	}
	switch offset := sent - arrived.Seconds(); {
	case math.Abs(offset-q.offset) > 0.5:
		q.offset = offset
	case q.cameClose:
		q.offset, q.cameClose = q.offset-0.002, false
	default:
		q.offset += 0.001
	}
	q.newest = sent
}

func (q *quake) At(stamp time.Duration) float64 {
	q.time = max(q.time, stamp.Seconds()+q.offset)
	q.cameClose = q.cameClose || stamp.Seconds()+q.offset >= q.newest-0.005
	return q.time * q.hz
}
