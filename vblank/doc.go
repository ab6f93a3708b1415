// Package vblank finds out when a display refreshes, so that a [takt.Loop] can start its frames in step with the
// screen. Reports of refreshes are noisy and have gaps, so the package fits a grid to them: a row of evenly spaced times.
//
// Most games need only [Open], which learns from the game's own buffer swaps and from the system.
// A game that has better evidence can feed an [Estimator] instead.
//
//	a buffer swap that may block     Open               SDL, GLFW
//	a refresh counter and its time   Estimator.Add      Wayland, DXGI, GLX_OML_sync_control
//	the time a frame was shown       Estimator.AddTime  VK_GOOGLE_display_timing
//
// # Times
//
// Every time is a reading of the loop's clock. The system clock reads CLOCK_MONOTONIC on
// Linux and QueryPerformanceCounter on Windows, so stamps from those need only a change of
// unit. For a stamp from any other clock, read both clocks together and carry its age over:
//
//	at := loopClock.Now() - (otherNow - stamp)
//
// Do so for each stamp, because two clocks drift apart.
package vblank
