package browsertest

import (
	"bufio"
	"context"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/target"
	"github.com/chromedp/chromedp"

	"github.com/takt/takt/internal/testkit/simtest"
)

// watch notes how far the tick in the readout is from where the time that the tab was shown would put it.
const watch = `(() => {
	const ticksAMillisecond = 0.02, readout = document.querySelector('#tick')
	let tick, shownAt, hiddenAt, hiddenFor = 0
	document.addEventListener('visibilitychange', () => {
		if (document.hidden) hiddenAt = performance.now()
		else hiddenFor = performance.now() - hiddenAt
	})
	new MutationObserver(() => {
		const now = performance.now()
		if (hiddenFor > 0 && !window.result) window.result = {hiddenFor, extra: readout.textContent - tick - (hiddenAt - shownAt) * ticksAMillisecond}
		tick = +readout.textContent, shownAt = now, window.running = tick > 20
	}).observe(readout, {childList: true})
})()`

func openDemo(t *testing.T, query string) context.Context {
	tab := openTab(t)
	server := exec.CommandContext(t.Context(), build(t, "./examples/browser"), "-listen=127.0.0.1:0")
	server.Dir = root
	output, err := server.StdoutPipe()
	simtest.Must(t, err)
	simtest.Must(t, server.Start())
	t.Cleanup(func() { _ = server.Wait() })
	line, err := bufio.NewReader(output).ReadString('\n')
	simtest.Must(t, err)

	simtest.Must(t, chromedp.Do(tab, chromedp.Navigate(strings.TrimSpace(strings.TrimPrefix(line, "open "))+query)))
	return tab
}

func TestTheDemoExplainsItself(t *testing.T) {
	tab := openDemo(t, "?duration=8s")
	await[bool](tab, t, `document.querySelector('#tick').textContent > 0`)
	simtest.Must(t, chromedp.Do(tab, chromedp.Click(`[data-key=h]`), chromedp.KeyEvent(" ")))
	await[bool](tab, t, `document.querySelector('[data-key=" "]').ariaPressed == 'true'`)
	simtest.Must(t, chromedp.Do(tab, chromedp.KeyEvent(" "), chromedp.Click(`[value=coarse]`)))
	await[bool](tab, t, `/its cause was.*only seem late/.test(document.querySelector('#why').textContent)`)
	await[bool](tab, t, `document.querySelector('#why').textContent.includes('has ended after 8s')`)
}

func TestTheDemoRunsNoBurstAfterItsTabWasHidden(t *testing.T) {
	tab := openDemo(t, "")
	await[bool](tab, t, watch+" || true")
	await[bool](tab, t, "window.running")
	_, err := chromedp.CallBrowser(tab, target.CreateTarget, target.CreateTargetParams{URL: "about:blank"}) // in front, in the same window
	simtest.Must(t, err)
	time.Sleep(2 * time.Second)
	_, err = chromedp.Call(tab, page.BringToFront, cdp.Empty{})
	simtest.Must(t, err)
	got := await[struct{ HiddenFor, Extra float64 }](tab, t, "window.result")
	// A burst would be the backlog's five ticks. The frame itself may have one, and the readout rounds.
	if got.HiddenFor < 1500 || got.Extra > 2.5 {
		t.Errorf("after %.0f ms hidden, it ran %.1f ticks", got.HiddenFor, got.Extra)
	}
}

func await[T any](tab context.Context, t *testing.T, expression string) T {
	t.Helper()
	result, err := chromedp.Run(tab, chromedp.Poll[T](expression, chromedp.WithPollingInterval(50*time.Millisecond), chromedp.WithPollingTimeout(30*time.Second)))
	simtest.Must(t, err)
	return result
}

func TestTheDemoTakesTwoKeysInAFrameAndNoneAfterItsEnd(t *testing.T) {
	tab := openDemo(t, "?duration=4s")
	await[bool](tab, t, `document.querySelector('#tick').textContent > 0`)
	const pause = `document.body.dispatchEvent(new KeyboardEvent('keydown', {key: ' ', bubbles: true}));`
	evaluate[bool](tab, t, `window.thrown = []; addEventListener('error', e => thrown.push(e.message));`+pause+pause)
	await[bool](tab, t, text("#why")+".includes('has ended')") // a game that stayed paused would not end
	time.Sleep(200 * time.Millisecond)
	simtest.Equal(t, "errors", evaluate[string](tab, t, pause+"document.body.click(); thrown.join()"), "")
}
