package main

import "time"

// depth is how many frames may be unshown, as with a driver's triple buffering.
const depth = 3

// swapChain shows frames first in, first out, each for at least one refresh.
type swapChain struct {
	window *window
	back   pixmap // the one to draw the next frame in

	queue chan queuedFrame
	free  chan pixmap // closed when the goroutine ends
	err   error       // why it ended
}

type queuedFrame struct {
	pixmap pixmap
	shown  func(at time.Duration)
}

func newSwapChain(w *window) *swapChain {
	c := &swapChain{window: w, back: w.pixmaps[0], queue: make(chan queuedFrame, depth), free: make(chan pixmap, depth)}
	for _, p := range w.pixmaps[1:] {
		c.free <- p
	}
	go c.showFrames()
	return c
}

// swap queues the back pixmap, and returns once fewer than depth frames are unshown, or false if
// the server has failed. Another goroutine calls shown when the frame reaches the screen.
func (c *swapChain) swap(shown func(at time.Duration)) (open bool) {
	c.queue <- queuedFrame{c.back, shown}
	c.back, open = <-c.free
	return open
}

// showFrames gives the server one frame at a time. Given two, it would drop a late one in favour of the next.
func (c *swapChain) showFrames() {
	defer close(c.free)
	var target uint64 // a refresh that has passed means the next one
	for frame := range c.queue {
		done, err := c.window.present(frame.pixmap, target)
		if err != nil {
			c.err = err
			return
		}
		target = done.Count + 1
		frame.shown(done.At)
		c.free <- frame.pixmap
	}
}

// finish waits until the queued frames are shown, and returns the server's failure, if any.
func (c *swapChain) finish() error {
	close(c.queue)
	for range c.free { // until the goroutine closes it
	}
	return c.err
}
