module github.com/takt/takt/examples/ebitengine

go 1.26.0

require (
	github.com/hajimehoshi/ebiten/v2 v2.10.6
	github.com/takt/takt v0.0.0
)

require (
	github.com/ebitengine/oto/v3 v3.5.0 // indirect
	github.com/jfreymuth/pulse v0.1.3 // indirect
)

require (
	github.com/ebitengine/gomobile v0.0.0-20260820040257-d11f821a26a6 // indirect
	github.com/ebitengine/hideconsole v1.0.0 // indirect
	github.com/ebitengine/purego v0.11.3 // indirect
	github.com/takt/takt/contrib/ebiten v0.0.0
	golang.org/x/sync v0.22.0 // indirect
	golang.org/x/sys v0.50.0 // indirect
)

replace github.com/takt/takt => ../..

replace github.com/takt/takt/contrib/ebiten => ../../contrib/ebiten
