module github.com/takt/takt

go 1.26.0

// A requirement is a floor for every user, even one that only the command or a test needs.
// So each is the oldest version that works and has no known advisory.
require (
	github.com/alecthomas/kong v1.11.0 // the first with WithHyphenPrefixedParameters
	go.uber.org/goleak v1.1.11 // older ones lack IgnoreCurrent, or import a linter
	golang.org/x/sys v0.44.0 // GO-2026-5024
	golang.org/x/term v0.1.0
	golang.org/x/text v0.39.0 // GO-2026-5970
	pgregory.net/rapid v0.5.0 // the first with generics
)
