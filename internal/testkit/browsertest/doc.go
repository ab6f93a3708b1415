// Package browsertest tests the report's page and the browser example in Chromium. It is a
// module of its own, so that takt does not depend on chromedp.
//
//	go -C internal/testkit/browsertest test . -screenshots FOLDER
package browsertest
