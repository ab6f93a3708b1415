package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/takt/takt/internal/framelog"
	"github.com/takt/takt/internal/measure"
	"github.com/takt/takt/internal/printable"
)

const (
	mostCloseUps = 6
	// A close-up has so many frames on each side of its hitch.
	closeUpReach = 10
)

// closeUp is one hitch among its neighbours.
type closeUp struct {
	worstFrame
	Chart *chart
	Parts string // of the hitch, in words
	Stack []string
	Open  bool // the stack is shown
}

// worthACloseUp returns the worst hitch, the worst in each zone and function, and then the rest, so that one cause cannot hide the others.
func (s *summary) worthACloseUp() []worstFrame {
	if len(s.hitches) == 0 {
		return nil
	}
	var named []worstFrame
	for _, c := range s.causes {
		if c.Worst.place != "" && c.Why != catchingUp {
			named = append(named, c.Worst)
		}
	}
	return slices.Concat(s.hitches[:1], named, s.hitches[1:])
}

func closeUps(s *summary, class string, most int) []closeUp {
	var hitches []worstFrame
	for _, w := range s.worthACloseUp() {
		// A hitch right beside a chosen one is already in the middle of that one's picture.
		beside := func(chosen worstFrame) bool { return max(w.Frame-chosen.Frame, chosen.Frame-w.Frame) <= 2 }
		if len(hitches) < most && !slices.ContainsFunc(hitches, beside) {
			hitches = append(hitches, w)
		}
	}
	around := make([][]framelog.Frame, len(hitches))
	for f := range s.stream.Frames() {
		for i, w := range hitches {
			if f.Number >= w.Frame-closeUpReach && f.Number <= w.Frame+closeUpReach {
				around[i] = append(around[i], f)
			}
		}
	}
	var all []closeUp
	for i, w := range hitches {
		c := closeUp{worstFrame: w, Chart: closeUpChart(s, w, around[i], class)}
		if loop := s.stream.Loop; loop != nil && loop.Timed {
			parts := loop.Parts.At(w.index)
			c.Parts = partsText(phases(s.stream.Times[w.index], parts, loop.Hosted))
			if parts.Rare().Late != nil && parts.Rare().Late.Stack.Functions != "" {
				for function := range strings.SplitSeq(parts.Rare().Late.Stack.Functions, "\n") {
					c.Stack = append(c.Stack, printable.Text(measure.WithoutPath(function)))
				}
			}
		}
		all = append(all, c)
	}
	return all
}

func partsText(parts [4]phase) string {
	var texts []string
	for _, p := range parts {
		if p.length > 0 {
			texts = append(texts, fmt.Sprintf("%s %.2f ms", p.name, ms(p.length)))
		}
	}
	return strings.Join(texts, ", ")
}

// closeUpChart has a bar for each frame. Its scale is linear, so that the parts add up.
func closeUpChart(s *summary, hitch worstFrame, frames []framelog.Frame, class string) *chart {
	longest := s.budget()
	for _, f := range frames {
		longest = max(longest, ms(f.Length))
	}
	// Numbers count from the hitch, since a float cannot hold every frame number.
	c := newChart(fmt.Sprint("The frames around frame ", hitch.Frame), axis{least: -closeUpReach - 0.5, most: closeUpReach + 0.5}, axis{most: float64(longest) * 1.1}, s.budget())
	for _, f := range frames {
		offset := f.Number - hitch.Frame
		left, width := c.across.place(float64(offset)-0.4), percent(80.0/(2*closeUpReach+1))
		if offset%(closeUpReach*4/5) == 0 {
			c.XTicks = append(c.XTicks, axisTick{c.across.place(float64(offset)), fmt.Sprint(f.Number)})
		}
		title := fmt.Sprintf("frame %d, %.2f ms", f.Number, ms(f.Length))
		loop := s.stream.Loop
		if loop == nil || !loop.Timed {
			c.Bars = append(c.Bars, box{left, c.y(ms(f.Length)), width, 100 - c.y(ms(f.Length)), "whole " + class, title})
			continue
		}
		parts, below := phases(f.Length, loop.Parts.At(f.Index), loop.Hosted), figure(0)
		for _, p := range parts {
			if top := below + ms(p.length); p.length > 0 {
				c.Bars = append(c.Bars, box{left, c.y(top), width, c.y(below) - c.y(top), p.name, title + ": " + partsText(parts)})
				below = top
			}
		}
	}
	return c
}
