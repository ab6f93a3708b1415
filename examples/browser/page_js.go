package main

import (
	"fmt"
	"syscall/js"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/examples/internal/compare"
	"github.com/takt/takt/examples/internal/scene"
	"github.com/takt/takt/stats"
)

// pictureHeight leaves off the strip where a window has its readout. The page's is
// HTML, so that it stays legible on a phone.
const pictureHeight = scene.Height - 56

// page is the controls and the readout in index.html.
type page struct {
	picture, taktGraph, plainGraph *canvas
	choices                        js.Value
	nextText                       time.Duration
}

func newPage() *page {
	return &page{
		picture:    newCanvas(find("#picture"), scene.Width, pictureHeight),
		taktGraph:  newCanvas(find("#takt canvas"), scene.GraphWidth, scene.GraphHeight),
		plainGraph: newCanvas(find("#plain canvas"), scene.GraphWidth, scene.GraphHeight),
		choices:    find("form").Get("elements"),
	}
}

func (p *page) chosen(name string) string { return p.choices.Get(name).Get("value").String() }
func (p *page) usesAccumulator() bool     { return p.chosen("driver") == "plain" }
func (p *page) fault() compare.Fault      { return compare.Fault(p.chosen("fault")) }

// onPress reports each typed character, and each button as the character that it stands for.
func (*page) onPress(press func(key rune)) {
	listen("click", func(event js.Value) {
		if key := event.Get("target").Call("getAttribute", "data-key"); !key.IsNull() {
			press(rune(key.String()[0]))
			if event.Get("detail").Int() > 0 { // a click would leave the focus there, and Space would press it again
				event.Get("target").Call("blur")
			}
		}
	})
	listen("keydown", func(event js.Value) {
		key := event.Get("key").String()
		if len(key) != 1 || event.Get("ctrlKey").Bool() || event.Get("metaKey").Bool() {
			return
		}
		if key == " " {
			if event.Get("target").Call("matches", "button").Bool() {
				return // the browser presses that button
			}
			event.Call("preventDefault") // or the page would scroll
		}
		press(rune(key[0]))
	})
}

func (p *page) show(frame takt.Frame, world *scene.Scene, both *compare.Comparison, monitor *stats.Monitor) {
	drawGraph(p.taktGraph, &both.Takt.Steps)
	drawGraph(p.plainGraph, &both.Plain.Steps)

	// Reading a monitor is dear, and text that changes on every frame cannot be read.
	if frame.UITime < p.nextText {
		return
	}
	p.nextText = frame.UITime + time.Second/4
	total := monitor.Total() // Recent's span would count time spent hidden
	for selector, text := range map[string]string{
		"#takt span":  fmt.Sprintf("error %.2f ms", both.Takt.Errors.Mean()),
		"#plain span": fmt.Sprintf("error %.2f ms", both.Plain.Errors.Mean()),
		"#tick":       fmt.Sprint(frame.LastTick),
		"#tick-rate":  frame.TickRate.String(),
		"#rate":       frame.FrameRate.String(),
		"#worst":      fmt.Sprintf("%.1f ms", 1000*total.FrameTime.Max.Seconds()),
		"#late":       fmt.Sprintf("%d of %d", total.Late, total.Frames),
		"#why":        p.whyLate(&total),
	} {
		find(selector).Set("textContent", text)
	}
	paused, slow, interpolated := world.Switches()
	find(`[data-key=" "]`).Set("ariaPressed", paused)
	find(`[data-key="s"]`).Set("ariaPressed", slow)
	find(`[data-key="i"]`).Set("ariaPressed", interpolated)
}

func (p *page) whyLate(total *stats.Summary) string {
	if total.Late == 0 {
		return ""
	}
	last := total.LastLate[len(total.LastLate)-1]
	why := fmt.Sprintf("The last late frame was %v late, and its cause was “%v”.", last.By.Round(time.Millisecond), last.Cause)
	if p.fault() != "none" {
		why += " Frames are timed by the clock that you chose, so some only seem late: a coarse one reads 31 ms for a frame of 17."
	}
	return why
}

// end leaves the last picture, and says why nothing moves.
func (*page) end(message string) {
	find("#why").Set("textContent", message)
	for elements, i := find("form").Get("elements"), 0; i < elements.Length(); i++ {
		elements.Index(i).Set("disabled", true)
	}
}

func drawGraph(c *canvas, graph *scene.Graph) {
	c.clear(scene.GraphWidth, scene.GraphHeight)
	graph.Draw(c, 0, 0)
}
