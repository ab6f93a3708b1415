module github.com/takt/takt/internal/testkit/lagrig/programs

go 1.26.0

require (
	github.com/go-gl/gl v0.0.0-20231021071112-07e5d0ea2e71
	github.com/go-gl/glfw/v3.3/glfw v0.0.0-20260823155953-d41da22a9587
	github.com/hajimehoshi/ebiten/v2 v2.10.6
	github.com/takt/takt v0.0.0
)

require (
	github.com/ebitengine/gomobile v0.0.0-20260820040257-d11f821a26a6 // indirect
	github.com/ebitengine/hideconsole v1.0.0 // indirect
	github.com/ebitengine/oto/v3 v3.5.0 // indirect
	github.com/ebitengine/purego v0.11.3 // indirect
	github.com/jfreymuth/pulse v0.1.3 // indirect
	golang.org/x/sync v0.22.0 // indirect
)

require (
	github.com/takt/takt/contrib/ebiten v0.0.0
	golang.org/x/sys v0.47.0 // indirect
)

replace github.com/takt/takt => ../../../..

replace github.com/takt/takt/contrib/ebiten => ../../../../contrib/ebiten
