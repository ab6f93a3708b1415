module github.com/takt/takt/contrib/ebiten

go 1.26.0

require (
	github.com/hajimehoshi/ebiten/v2 v2.10.6
	github.com/takt/takt v0.0.0-20270102091659-c39bedf6b538
)

require (
	github.com/ebitengine/gomobile v0.0.0-20260820040257-d11f821a26a6 // indirect
	github.com/ebitengine/hideconsole v1.0.0 // indirect
	github.com/ebitengine/oto/v3 v3.5.0 // indirect
	github.com/ebitengine/purego v0.11.3 // indirect
	github.com/jfreymuth/pulse v0.1.3 // indirect
	golang.org/x/sync v0.22.0 // indirect
	golang.org/x/sys v0.47.0 // indirect
)

// For work in the checkout. A user's build ignores it, and fetches the commit that is
// required above. Raise that when this module needs newer names.
replace github.com/takt/takt => ../..
