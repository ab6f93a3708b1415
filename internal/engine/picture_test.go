package engine_test

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/takt/takt/internal/testkit/motion"
	"github.com/takt/takt/internal/testkit/simtest"
)

var redraw = flag.Bool("redraw", false, "write the README's picture again")

const (
	picturePath   = "../../docs/images/motion.svg"
	pictureFrames = 200
	pictureHead   = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 720 350" font-family="sans-serif" font-size="14" fill="#24292f">
<rect width="720" height="350" rx="6" fill="#fff"/>
<text x="16" y="26" font-size="16" font-weight="bold">How fast a steadily moving object seems to go, frame by frame</text>
<text x="16" y="338" font-size="12" fill="#57606a">The middle %d frames of a PresentMon log of Metro Exodus. The errors are means over the whole log.</text>
`
)

// drawSpeeds draws the speed of the middle frames, as a share of the true speed, around the height y.
func drawSpeeds(svg *strings.Builder, y float64, name, colour string, frames []motion.Frame, stepper func() motion.Stepper) {
	const left, width, pixelsPerPercent = 60.0, 644.0, 1.8
	fmt.Fprintf(svg, `<text x="16" y="%v"><tspan font-weight="bold" fill="%s">%s</tspan>: %.2f ms off in each step</text>`+"\n",
		y-58, colour, name, motion.Measure(frames, stepper(), 0).Mean)
	for _, percent := range []float64{80, 100, 120} {
		fmt.Fprintf(svg, `<path d="M%v %.1fh%v" stroke="#d0d7de"/><text x="52" y="%.1[2]f" dy="4" text-anchor="end" font-size="12" fill="#57606a">%[4]v%%</text>`+"\n",
			left, y-(percent-100)*pixelsPerPercent, width, percent)
	}
	steps := motion.Steps(frames, stepper(), 0)
	fmt.Fprintf(svg, `<polyline fill="none" stroke="%s" stroke-width="1.5" stroke-linejoin="round" points="`, colour)
	for i, step := range steps[(len(steps)-pictureFrames)/2:][:pictureFrames] {
		fmt.Fprintf(svg, "%.0f,%.0f ", left+width*float64(i)/(pictureFrames-1), y-100*(step.Drawn/step.Real-1)*pixelsPerPercent)
	}
	svg.WriteString("\"/>\n")
}

func TestTheReadmesPictureShowsThisCode(t *testing.T) {
	frames := realLogs(t)[1].Frames
	var svg strings.Builder
	fmt.Fprintf(&svg, pictureHead, pictureFrames)
	drawSpeeds(&svg, 118, "A plain accumulator", "#bc4c00", frames, func() motion.Stepper { return motion.Plain })
	drawSpeeds(&svg, 260, "takt", "#0969da", frames, func() motion.Stepper { return drawnByTakt(t) })
	svg.WriteString("</svg>\n")

	if *redraw {
		simtest.Must(t, os.WriteFile(picturePath, []byte(svg.String()), 0o644))
	}
	committed, err := os.ReadFile(picturePath)
	simtest.Must(t, err)
	if strings.ReplaceAll(string(committed), "\r\n", "\n") != svg.String() {
		t.Errorf("%s is out of date: run this test with -redraw", picturePath)
	}
}
