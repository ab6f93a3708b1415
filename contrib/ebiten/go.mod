module github.com/takt/takt/contrib/ebiten

go 1.26.0

require (
	github.com/hajimehoshi/ebiten/v2 v2.8.8
	github.com/takt/takt v0.0.0-20270101113859-9fa0810261ee
)

require (
	github.com/ebitengine/gomobile v0.0.0-20240911145611-4856209ac325 // indirect
	github.com/ebitengine/hideconsole v1.0.0 // indirect
	github.com/ebitengine/purego v0.8.0 // indirect
	github.com/jezek/xgb v1.1.1 // indirect
	golang.org/x/sync v0.8.0 // indirect
	golang.org/x/sys v0.44.0 // indirect
)

// For work in the checkout. A user's build ignores it, and fetches the commit that is
// required above. Raise that when this module needs newer names.
replace github.com/takt/takt => ../..
