module github.com/takt/takt

go 1.26.0

// Each golang.org/x version is the oldest that works and has no known advisory, since it
// is a floor for every user.
require (
	github.com/alecthomas/kong v1.17.0
	go.uber.org/goleak v1.3.0
	golang.org/x/sys v0.44.0
	golang.org/x/term v0.1.0
	golang.org/x/text v0.39.0
	pgregory.net/rapid v1.3.0
)

require github.com/stretchr/testify v1.11.1 // indirect
