package simlink

// stream has an ordered link's packets that have not been handed over yet, oldest first.
type stream struct {
	segments   []*segment
	delivering bool // one goroutine at a time hands them over, which keeps their order
}

type segment struct {
	arrive func()
	came   bool
}

func (s *stream) add(arrive func()) *segment {
	s.segments = append(s.segments, &segment{arrive: arrive})
	return s.segments[len(s.segments)-1]
}

// transmit sends a segment until it gets through. It needs mu.
func (l *Link) transmit(s *segment) {
	if l.cfg.ResendAfter > 0 && (l.happens(l.cfg.Loss) || l.outages > 0) {
		l.after(l.cfg.ResendAfter, func() {
			l.mu.Lock()
			defer l.mu.Unlock()
			l.transmit(s)
		})
		return
	}
	l.after(l.delay(), func() { l.receive(s) })
}

// receive hands over each segment that no longer waits for an earlier one.
func (l *Link) receive(s *segment) {
	l.mu.Lock()
	defer l.mu.Unlock()
	s.came = true
	for q := &l.stream; !q.delivering && len(q.segments) > 0 && q.segments[0].came; {
		next := q.segments[0]
		q.segments, q.delivering = q.segments[1:], true
		l.mu.Unlock()
		next.arrive()
		l.mu.Lock()
		q.delivering = false
	}
}
