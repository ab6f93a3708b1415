version: "2"
run:
  allow-parallel-runners: true
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - errname
    - errorlint
    - exhaustive
    - funlen
    - gocritic
    - intrange
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usetesting
    - wastedassign
  settings:
    errcheck:
      exclude-functions:
        # Terminal output has nowhere to report its own failure; results go through checked writers.
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
        # Closing a loop frees a timer, and can lose nothing.
        - (*github.com/takt/takt.Loop).Close
        - (*github.com/takt/takt/vblank.Display).Close
    exhaustive:
      default-signifies-exhaustive: true
    funlen:
      lines: 80
      statements: 50
    nolintlint:
      require-explanation: true
      require-specific: true
formatters:
  enable: [gofmt, goimports]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
