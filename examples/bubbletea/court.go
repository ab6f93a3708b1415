package main

// Lengths are in terminal cells. The bat guards column 0.
const (
	width, height = 61, 15
	batReach      = 1 // rows on each side of the bat's middle
	ballSpeed     = 4 // columns a tick: it divides width-1, so the ball turns on a tick
)

// move is the rows that one key press shifts the bat by.
type move int

const (
	up   move = -1
	down move = 1
)

// court is the whole state of the game.
type court struct {
	x, y, dx, dy int
	bat          int
	hits, misses int
}

func newCourt() court {
	return court{y: height / 2, dx: ballSpeed, dy: 1, bat: height / 2}
}

func (c *court) step(moves []move) {
	for _, by := range moves {
		c.bat = min(max(c.bat+int(by), batReach), height-1-batReach)
	}
	c.x += c.dx
	c.y += c.dy
	if c.y == 0 || c.y == height-1 {
		c.dy = -c.dy
	}
	if c.x == 0 || c.x == width-1 {
		c.dx = -c.dx
	}
	switch {
	case c.x == 0 && c.batCovers(c.y):
		c.hits++
	case c.x == 0:
		c.misses++
	}
}

func (c *court) batCovers(row int) bool {
	return c.bat-batReach <= row && row <= c.bat+batReach
}
