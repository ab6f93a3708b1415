package netsync

import "time"

// isOlder reports whether an epoch has been replaced. Zero is no epoch, so it never has.
func isOlder(epoch, than uint64) bool { return epoch != 0 && epoch < than }

// epochs follows a client into a server's new epoch, in three steps: a packet tells of the epoch, the answer
// to a ping places the server in it, and a frame numbers the client's ticks by that answer.
//
// Timing alone cannot tell a server that went back half a second from packets that were held up,
// so without an epoch the client waits for four samples that agree.
type epochs struct {
	told, estimate, offset uint64

	// A Reading need not carry the epoch. The answer to any ping that was sent after the news is of that epoch.
	pinged   bool
	pingedAt time.Duration

	// A server that has lost its store counts from a low epoch again, and must not be ignored for ever.
	older     uint64    // heard since the last frame
	onlyOlder suspicion // nothing of the told epoch has come since an older one did
}

// startsOverAfter is longer than late packets of a replaced epoch go on coming.
const startsOverAfter = 2 * time.Second

// hear takes a packet's epoch, and reports false if it is an older one.
func (e *epochs) hear(epoch uint64) bool {
	if isOlder(epoch, e.told) {
		e.older = epoch
		return false
	}
	if epoch > e.told {
		e.tell(epoch)
	}
	e.older, e.onlyOlder = 0, suspicion{}
	return true
}

func (e *epochs) tell(epoch uint64) { e.told, e.pinged = epoch, false }

// observe is called in each frame. It reports whether to ping out of turn, to place the server in its new epoch.
func (e *epochs) observe(now time.Duration) (ping bool) {
	if e.older != 0 && e.onlyOlder.lasted(true, now) > startsOverAfter {
		e.tell(e.older)
		e.onlyOlder = suspicion{}
	}
	e.older = 0
	if e.estimate == e.told || e.pinged {
		return false
	}
	e.pinged, e.pingedAt = true, now
	return true
}

// takeInEpoch reports whether s is believed. The first sample of a new epoch replaces the estimate by itself,
// unless its round trip is unusual, as when the ping has waited for the server to start.
func (c *Client) takeInEpoch(s Sample) bool {
	e := &c.epochs
	switch {
	case !e.hear(s.Server.Epoch):
		return false
	case e.estimate == e.told:
		return c.take(s)
	case !c.link.known():
		c.link, e.estimate = newLink(), e.told
		return c.take(s)
	case s.Server.Epoch == 0 && (!e.pinged || s.Sent < e.pingedAt):
		return false
	case c.link.roundTrip.covers(s.roundTrip()):
		c.link = newLink()
		c.link.believe(s)
		c.course.restart(s.Server)
	case !c.take(s):
		return false
	}
	e.estimate = e.told
	return true
}

// knownEpochs returns the newest epoch, and the one that the latest [Status.Offset] numbers the ticks in.
func (c *Client) knownEpochs() (told, offset uint64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.epochs.told, c.epochs.offset
}
