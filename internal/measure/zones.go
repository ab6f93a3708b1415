package measure

import (
	"slices"
	"time"

	"github.com/takt/takt"
)

// zoneGrowth compares each name's total in the latest frame with its usual one.
type zoneGrowth struct {
	totals [mostNames]zoneTotal
	count  int
}

type zoneTotal struct {
	name          string
	latest, usual time.Duration
}

const mostNames = 128

func (g *zoneGrowth) total(zones []takt.Span) {
	for i := range g.count {
		g.totals[i].latest = 0
	}
	for _, zone := range zones {
		g.find(zone.Name).latest += zone.Length
	}
}

// find makes room for a new name by forgetting the one that matters least.
func (g *zoneGrowth) find(name string) *zoneTotal {
	i := slices.IndexFunc(g.totals[:g.count], func(t zoneTotal) bool { return t.name == name })
	if i >= 0 {
		return &g.totals[i]
	}
	i = g.count
	if i < mostNames {
		g.count++
	} else {
		i = 0
		for j, t := range g.totals[:] {
			if t.latest+t.usual < g.totals[i].latest+g.totals[i].usual {
				i = j
			}
		}
	}
	g.totals[i] = zoneTotal{name: name}
	return &g.totals[i]
}

func (g *zoneGrowth) learn() {
	for i := range g.count {
		g.totals[i].usual += (g.totals[i].latest - g.totals[i].usual) / weight
	}
}

// blame returns no name unless one grew by half of the delay. The zones around that one grew
// too, so of those that grew nearly as much as any, it takes the shortest. If two are
// equal it takes the first, since an inner zone ends first.
func (g *zoneGrowth) blame(delay time.Duration) string {
	var most time.Duration
	for _, t := range g.totals[:g.count] {
		most = max(most, t.latest-t.usual)
	}
	var blamed zoneTotal
	for _, t := range g.totals[:g.count] {
		if t.latest-t.usual >= max(most*3/4, delay/2, 1) && (blamed.latest == 0 || t.latest < blamed.latest) {
			blamed = t
		}
	}
	return blamed.name
}
