//go:build linux && !android && !ebitenginesinglethread && !ebitensinglethread

package taktebiten

import (
	"bytes"
	"encoding/binary"
	"image"
	"image/color"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hajimehoshi/ebiten/v2"

	"github.com/takt/takt/internal/report"
	"github.com/takt/takt/internal/report/timeline"
	"github.com/takt/takt/internal/testkit/simtest"
)

var smallWindow = image.Rect(0, 0, 320, 240)

// The names of a trial's screenshots.
const filteredPicture, sharpPicture, slowPicture = "filtered.png", "sharp.png", "slow.png"

func readPicture(t *testing.T, folder, name string) image.Image {
	file, err := os.Open(filepath.Join(folder, name))
	simtest.Must(t, err)
	defer file.Close() //nolint:errcheck // it is only read
	picture, err := png.Decode(file)
	simtest.Must(t, err)
	return picture
}

func TestInASmallWindowTheOverlayIsSmallAndLeavesThePictureAlone(t *testing.T) {
	folders := passTrials(t, trial{name: "pictures", runner: "engine"}, trial{name: "pictures", runner: "takt"}, trial{name: "pictures", runner: "Overlay"})
	engine, plain, overlaid := folders[0], folders[1], folders[2]
	_, count := differences(readPicture(t, engine, filteredPicture), readPicture(t, engine, sharpPicture))
	simtest.Equal(t, "the filter changes the picture", count > 0, true)

	for _, name := range []string{filteredPicture, sharpPicture} {
		engines := readPicture(t, engine, name)
		_, count := differences(engines, readPicture(t, plain, name))
		simtest.Equal(t, name+": pixels that differ with no overlay", count, 0)

		area, count := differences(engines, readPicture(t, overlaid, name))
		simtest.Equal(t, name+": the overlay, in the bottom fifth", area, image.Rect(0, 192, 304, 240))
		simtest.Equal(t, name+": its pixels, with no ragged edge", count, area.Dx()*area.Dy())
	}
}

func differences(a, b image.Image) (area image.Rectangle, count int) {
	for y := range smallWindow.Dy() {
		for x := range smallWindow.Dx() {
			if a.At(x, y) != b.At(x, y) {
				area, count = area.Union(image.Rect(x, y, x+1, y+1)), count+1
			}
		}
	}
	return area, count
}

// tryPictures takes screenshots of a chessboard whose scale is no whole number, so that the screen's filter matters.
func tryPictures(g *trialGame) {
	// Like most games, this one has no DrawFinalScreen, which leaves the scaling to the adapter.
	run := g.run
	g.run = func(game ebiten.Game) error { return run(struct{ ebiten.Game }{game}) }
	g.size = [2]int{120, 90}
	pixels := make([]byte, 0, 4*120*90)
	for i := range 120 * 90 {
		shade := byte((i%120 + i/120) % 2 * 200)
		pixels = append(pixels, shade, 255-shade, 128, 255)
	}
	g.paint = func(screen *ebiten.Image) { screen.WritePixels(pixels) }
	g.playAndQuit(func() {
		g.fillSmallWindow()
		for name, filtered := range map[string]bool{filteredPicture: true, sharpPicture: false} {
			ebiten.SetScreenFilterEnabled(filtered) //nolint:staticcheck // games still call it
			g.frames(10)
			g.inDraw(func() { saveScreenshot(name) })
		}
	})
}

func (g *trialGame) fillSmallWindow() {
	ebiten.SetWindowSize(smallWindow.Dx(), smallWindow.Dy())
	ebiten.SetWindowPosition(0, 0)
	awaitTrial("the window has its size", func() bool { return g.outsideWidth.Load() == int64(smallWindow.Dx()) })
}

func TestSlowRenderingShowsAsSlowInTheOverlayAndInTheReport(t *testing.T) {
	const name = "slow rendering"
	// With the wait for a refresh, these give 15 and 4 frames a second.
	fifteen, four := swapChain{depth: 1, gpuTime: 55 * time.Millisecond}, swapChain{depth: 1, gpuTime: 235 * time.Millisecond}
	for _, folder := range passTrials(t, trial{name, "Overlay", fifteen}, trial{name, "Overlay", four}) {
		picture := readPicture(t, folder, slowPicture)
		top := smallWindow.Dy() - 3*compactStyle.lineHeight - compactStyle.graphHeight
		red, green, _, _ := picture.At(0, top).RGBA()
		simtest.Equal(t, "the figures are on red", red > 2*green, true)
		newestBar := picture.At(compactStyle.inset+textWidth-1, smallWindow.Dy()-compactStyle.lineHeight-1)
		simtest.Equal(t, "the newest bar", newestBar, late.C)

		recording, err := os.ReadFile(filepath.Join(folder, trialRecording))
		simtest.Must(t, err)
		stream, _, err := timeline.ReadRecording(bytes.NewReader(recording))
		simtest.Must(t, err)
		verdict := report.Summarise(trialRecording, stream, 0).Verdict()
		simtest.Equal(t, "the report finds it slow: "+verdict, !strings.Contains(verdict, "It holds"), true)
	}
}

func trySlowRendering(g *trialGame) {
	g.playAndQuit(func() {
		g.fillSmallWindow()
		// The loop forgives an engine's first frames, and the figures are renewed four times a second.
		awaitTrial("start-up is over", func() bool { return g.draws.Load() > 12 })
		awaitTrial("the overlay says that the game is slow", func() (slow bool) {
			g.inDraw(func() {
				readout := &running.Load().Readout
				slow = readout.Slow && strings.Contains(readout.Figures, "slow") && strings.HasPrefix(readout.Queue, "queue unknown")
			})
			return slow
		})
		g.frames(2)
		g.inDraw(func() { saveScreenshot(slowPicture) })
	})
}

// saveScreenshot reads Xvfb's screen, which is a file in the XWD format.
func saveScreenshot(path string) {
	screen, err := os.ReadFile("Xvfb_screen0")
	mustInTrial(err)
	field := func(index int) int { return int(binary.BigEndian.Uint32(screen[4*index:])) }
	headerSize, bytesInRow, paletteSize := field(0), field(12), 12*field(19)
	picture := image.NewRGBA(smallWindow)
	for y := range smallWindow.Dy() {
		for x := range smallWindow.Dx() {
			pixel := screen[headerSize+paletteSize+y*bytesInRow+4*x:]
			picture.SetRGBA(x, y, color.RGBA{pixel[2], pixel[1], pixel[0], 255})
		}
	}
	file, err := os.Create(path)
	mustInTrial(err)
	mustInTrial(png.Encode(file, picture))
	mustInTrial(file.Close())
}
