package cli

import (
	"reflect"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/takt/takt/internal/report"
)

// exactString reads a string argument byte for byte. Kong's own mapper goes through
// JSON, which would change a file name that is not UTF-8.
func exactString(ctx *kong.DecodeContext, target reflect.Value) error {
	token, err := ctx.Scan.PopValue("string")
	if err == nil {
		target.SetString(token.String())
	}
	return err
}

// prefix starts the command's error messages, and the library's too.
const prefix = "takt: "

// message returns err as the command prints it, with the prefix only at the start.
func message(err error) string {
	text := err.Error()
	// Match the library's whole message: the prefix alone also matches "run.takt: ".
	for _, cause := range rootCauses(err) {
		if bare, ok := strings.CutPrefix(cause.Error(), prefix); ok {
			text = strings.Replace(text, cause.Error(), bare, 1)
		}
	}
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = report.Printable(line)
	}
	return prefix + strings.Join(lines, "\n")
}

// rootCauses returns the errors within err that wrap no other.
func rootCauses(err error) (causes []error) {
	switch wrapper := err.(type) { //nolint:errorlint // this is the unwrapping
	case nil:
	case interface{ Unwrap() error }:
		causes = rootCauses(wrapper.Unwrap())
	case interface{ Unwrap() []error }:
		for _, inner := range wrapper.Unwrap() {
			causes = append(causes, rootCauses(inner)...)
		}
	default:
		causes = []error{err}
	}
	return causes
}
