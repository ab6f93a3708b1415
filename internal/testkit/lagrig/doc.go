// Package lagrig measures the input lag of real programs in a real window, with and without takt:
//
//	go test -run '^$' -bench Lag -benchtime 1x ./internal/testkit/lagrig
//
// It needs Linux, Xvfb, Mesa, a C compiler, and the X11 and OpenGL headers. Xvfb has no swap chain, so
// testdata/swapchain.c models one. The rig presses a key at random moments through the X server, and each
// program in ./programs turns its window from dark to bright or back when a tick sees a press. The lag
// is the mean time from a press until the changed picture is shown.
package lagrig
