package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/takt/takt/internal/measure"
	"github.com/takt/takt/internal/report/timeline"
)

const (
	mostCloseUps = 6
	// A close-up has so many frames on each side of its hitch.
	closeUpReach = 10
)

// closeUp is one hitch among its neighbours.
type closeUp struct {
	WorstFrame
	Chart *chart
	Parts string // of the hitch, in words
	Stack []string
	Open  bool // the stack is shown
}

// worthACloseUp returns the worst hitch, the worst in each zone and function, and then the rest, so that one cause cannot hide the others.
func (s *Summary) worthACloseUp() []WorstFrame {
	if len(s.Hitches) == 0 {
		return nil
	}
	var named []WorstFrame
	for _, c := range s.causes {
		if c.Worst.place != "" && c.Why != catchingUp {
			named = append(named, c.Worst)
		}
	}
	return slices.Concat(s.Hitches[:1], named, s.Hitches[1:])
}

func closeUps(s *Summary, class string, most int) []closeUp {
	var hitches []WorstFrame
	for _, w := range s.worthACloseUp() {
		// A hitch right beside a chosen one is already in the middle of that one's picture.
		beside := func(chosen WorstFrame) bool { return max(w.Frame-chosen.Frame, chosen.Frame-w.Frame) <= 2 }
		if len(hitches) < most && !slices.ContainsFunc(hitches, beside) {
			hitches = append(hitches, w)
		}
	}
	around := make([][]timeline.Frame, len(hitches))
	for f := range s.standard.frames() {
		for i, w := range hitches {
			if f.Number >= w.Frame-closeUpReach && f.Number <= w.Frame+closeUpReach {
				around[i] = append(around[i], f)
			}
		}
	}
	var all []closeUp
	for i, w := range hitches {
		c := closeUp{WorstFrame: w, Chart: closeUpChart(s, w, around[i], class)}
		if loop := s.Stream.Loop; loop != nil && loop.Timed {
			parts := loop.Parts.At(w.index)
			c.Parts = partsText(Phases(s.Stream.Time(w.index), parts, loop.Hosted))
			if parts.Rare().Late != nil && parts.Rare().Late.Stack.Functions != "" {
				for function := range strings.SplitSeq(parts.Rare().Late.Stack.Functions, "\n") {
					c.Stack = append(c.Stack, Printable(measure.WithoutPath(function)))
				}
			}
		}
		all = append(all, c)
	}
	return all
}

func partsText(parts [4]Phase) string {
	var texts []string
	for _, p := range parts {
		if p.Length > 0 {
			texts = append(texts, fmt.Sprintf("%s %.2f ms", p.Name, Milliseconds(p.Length)))
		}
	}
	return strings.Join(texts, ", ")
}

// closeUpChart has a bar for each frame. Its scale is linear, so that the parts add up.
func closeUpChart(s *Summary, hitch WorstFrame, frames []timeline.Frame, class string) *chart {
	longest := s.budget()
	for _, f := range frames {
		longest = max(longest, Milliseconds(f.Length))
	}
	// Numbers count from the hitch, since a float cannot hold every frame number.
	c := newChart(fmt.Sprint("The frames around frame ", hitch.Frame), axis{least: -closeUpReach - 0.5, most: closeUpReach + 0.5}, axis{most: float64(longest) * 1.1}, s.budget())
	for _, f := range frames {
		offset := f.Number - hitch.Frame
		left, width := c.across.place(float64(offset)-0.4), percent(80.0/(2*closeUpReach+1))
		if offset%(closeUpReach*4/5) == 0 {
			c.XTicks = append(c.XTicks, axisTick{c.across.place(float64(offset)), fmt.Sprint(f.Number)})
		}
		title := fmt.Sprintf("frame %d, %.2f ms", f.Number, Milliseconds(f.Length))
		loop := s.Stream.Loop
		if loop == nil || !loop.Timed {
			c.Bars = append(c.Bars, box{left, c.y(Milliseconds(f.Length)), width, 100 - c.y(Milliseconds(f.Length)), "whole " + class, title})
			continue
		}
		parts, below := Phases(f.Length, loop.Parts.At(f.Index), loop.Hosted), Figure(0)
		for _, p := range parts {
			if top := below + Milliseconds(p.Length); p.Length > 0 {
				c.Bars = append(c.Bars, box{left, c.y(top), width, c.y(below) - c.y(top), p.Name, title + ": " + partsText(parts)})
				below = top
			}
		}
	}
	return c
}
