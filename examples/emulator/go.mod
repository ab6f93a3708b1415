module github.com/takt/takt/examples/emulator

go 1.26.0

require (
	github.com/jfreymuth/pulse v0.1.1
	github.com/takt/takt v0.0.0
	golang.org/x/term v0.48.0
)

require golang.org/x/sys v0.50.0 // indirect

replace github.com/takt/takt => ../..
