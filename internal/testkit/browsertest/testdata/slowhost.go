package main

import (
	"fmt"
	"sync/atomic"
	"time"

	"github.com/hajimehoshi/ebiten/v2"
)

// This file is built into examples/ebitengine. It lowers the tick rate to the test's display's, and
// while the last word on the standard input is "true", it slows the engine by keeping its main thread busy.
func init() {
	ebiten.SetTPS(10)
	var slow atomic.Bool
	go func() {
		for word := false; ; slow.Store(word) {
			if _, err := fmt.Scan(&word); err != nil {
				return
			}
		}
	}()
	go func() {
		for ; ; time.Sleep(5 * time.Millisecond) {
			if slow.Load() {
				ebiten.RunOnMainThread(func() { time.Sleep(180 * time.Millisecond) })
			}
		}
	}()
}
