package browsertest

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/takt/takt/internal/testkit/simtest"
)

var screenshots = flag.String("screenshots", "", "save a picture of each page in this `folder`")

// faults lists what is cut off, too small to read, on top of other text, or the colour of the page.
const faults = `(() => {
	document.querySelectorAll('details').forEach(e => e.open = true)
	const found = [], width = document.documentElement.clientWidth
	const name = e => e.tagName + ' ' + e.textContent.trim().slice(0, 30)
	if (document.documentElement.scrollWidth > width) found.push('the page scrolls sideways')
	const paper = getComputedStyle(document.body).backgroundColor
	for (const e of document.querySelectorAll('body *')) {
		const box = e.getBoundingClientRect(), style = getComputedStyle(e)
		if (box.width && !e.matches('.moving path') && (box.left < 0 || box.right > width + 0.5)) found.push(name(e) + ' is cut off')
		if (e instanceof HTMLElement && e.clientWidth && e.scrollWidth > e.clientWidth + 1) found.push(name(e) + ' overflows')
		if (e.matches('text') && (box.height < 11 || style.fill == paper)) found.push(name(e) + ' cannot be read')
		if (e.matches('path:not(.area)') && (style.stroke == 'none' || style.stroke == paper)) found.push('a line cannot be seen')
	}
	const charts = document.querySelectorAll('.chart')
	for (const chart of charts) {
		const boxes = [...chart.querySelectorAll('text')].map(e => [e, e.getBoundingClientRect()])
		boxes.forEach(([e, a], i) => boxes.slice(0, i).forEach(([f, b]) => {
			if (a.left < b.right && b.left < a.right && a.top < b.bottom - 3 && b.top < a.bottom - 3) found.push(name(e) + ' is on ' + name(f))
		}))
		if (chart.getBoundingClientRect().width < 200) found.push('a chart is too narrow')
	}
	if (charts.length < (document.querySelector('#match, #failures') ? 0 : document.querySelector('#fleet') ? 1 : 2)) found.push('there are no charts')
	if (matchMedia('(prefers-color-scheme: dark)').matches == (paper == 'rgb(255, 255, 255)')) found.push('the page is ' + paper)
	return found
})()`

// writePages returns the paths of reports that are hard to fit.
func writePages(t *testing.T) (pages []string) {
	takt, dir := build(t, "./cmd/takt"), t.TempDir()
	run := func(args ...string) {
		cmd := exec.Command(takt, args...)
		cmd.Dir = dir
		if output, err := cmd.CombinedOutput(); err != nil && !strings.Contains(string(output), "missed gate") {
			t.Fatalf("%q: %v\n%s", args, err, output)
		}
	}
	long := strings.Repeat("LongNameWithNoBreaks", 5)[:85]
	game, err := os.ReadFile(root + "/capture/testdata/game.takt")
	simtest.Must(t, err)
	for name, content := range map[string]string{
		"game.takt": strings.ReplaceAll(string(game), "findPath", long),
		long + "1.csv": "Application,ProcessID,SwapChainAddress,FrameTime\n" + strings.Repeat(long+".exe,1,0x00000225A1B2C3D4,7\n", 100_000) +
			long + ".exe,1,0x00000225A1B2C3D4,123456\n" + long + ".exe,1,0x00000225A1B2FFFF,9\n",
		long + "2.txt": strings.Repeat("16\n17\n16.5\n", 3000) + "90\n",
	} {
		simtest.Must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	run("simulate", "--duration=10m", "--update=3ms", "--draw=5ms", "--stall=300s:80ms,301s:40ms,301.5s:150ms", "--record=long.takt")
	run("simulate", "--duration=20s", "--frame-rate=144", "--display=60", "--draw=2ms", "--record=missing.takt")
	for name, args := range map[string][]string{
		"long": {"long.takt"}, "game": {"game.takt"}, "missing": {"missing.takt"},
		"compared": {long + "1.csv", long + "2.txt", "missing.takt", "--max-frame=1s"},
	} {
		pages = append(pages, filepath.Join(dir, name+".html"))
		run(append([]string{"report", "--html=" + name + ".html"}, args...)...)
	}
	return pages
}

func TestNothingOnAReportIsCutOff(t *testing.T) {
	tab := openTab(t)
	for _, page := range writePages(t) {
		simtest.Must(t, chromedp.Do(tab, chromedp.Navigate("file://"+page)))
		wantNothingCutOff(tab, t, strings.TrimSuffix(filepath.Base(page), ".html"))
	}
}

// wantNothingCutOff looks at the open page on a phone and on a desktop, in each colour scheme.
func wantNothingCutOff(tab context.Context, t *testing.T, page string) {
	t.Helper()
	for _, width := range []int64{360, 1280} {
		for _, look := range [][2]string{{"dark", "active"}, {"light", "active"}, {"dark", "none"}, {"light", "none"}} {
			features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: look[0]}, {Name: "forced-colors", Value: look[1]}}
			_, err := chromedp.Call(tab, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features})
			simtest.Must(t, err)
			simtest.Must(t, chromedp.Do(tab, chromedp.EmulateViewport(width, 800)))
			found, err := chromedp.Run(tab, chromedp.Evaluate[[]string](faults))
			simtest.Must(t, err)
			name := fmt.Sprintf("%s-%d-%s-%s", page, width, look[0], look[1])
			if len(found) > 0 {
				t.Errorf("%s: %q", name, found[:min(len(found), 5)])
			}
			if *screenshots != "" {
				picture, err := chromedp.Run(tab, chromedp.FullScreenshot(100))
				simtest.Must(t, err)
				simtest.Must(t, os.WriteFile(filepath.Join(*screenshots, name+".png"), picture, 0o600))
			}
		}
	}
}
