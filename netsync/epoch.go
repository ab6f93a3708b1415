package netsync

import "time"

// isOlder reports whether an epoch has been replaced. Zero means that the server has no epochs, and is never older.
func isOlder(epoch, than uint64) bool { return epoch != 0 && epoch < than }

// epochs moves a client into a server's new epoch. By timing alone, a server that went back half a second looks like
// packets that were held up, so the client would have to wait for four samples that agree. With an epoch, one sample is
// enough.
//
// The move has three steps, and a field for the epoch that each step has reached. A packet announces the epoch (told).
// The answer to a ping gives the server's tick in that epoch (estimate). A frame renumbers the client's ticks by that
// answer (offset).
type epochs struct {
	told, estimate, offset uint64

	// A Reading need not carry the epoch. Any ping that was sent after the announcement is answered from the new epoch.
	pinged   bool
	pingedAt time.Duration

	// A server that has lost its store counts from a low epoch again, and must not be ignored for ever.
	older     uint64     // heard since the last frame
	onlyOlder faultTimer // nothing of the told epoch has come since an older one did
}

// startsOverAfter is how long only older epochs must be heard before one is accepted. Late packets stop coming sooner.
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
	e.older, e.onlyOlder = 0, faultTimer{}
	return true
}

func (e *epochs) tell(epoch uint64) { e.told, e.pinged = epoch, false }

// observe is called in each frame. It reports whether to send an extra ping, to learn the server's tick in a new epoch.
func (e *epochs) observe(now time.Duration) (ping bool) {
	if e.older != 0 && e.onlyOlder.lasted(true, now) > startsOverAfter {
		e.tell(e.older)
		e.onlyOlder = faultTimer{}
	}
	e.older = 0
	if e.estimate == e.told || e.pinged {
		return false
	}
	e.pinged, e.pingedAt = true, now
	return true
}

// takeInEpoch reports whether s is accepted. The first sample of a new epoch replaces the estimate by itself,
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
		c.link.accept(s)
		c.progress.restart(s.Server)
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
