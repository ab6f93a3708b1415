package logreport

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/takt/takt/internal/report"
)

func (r *result) writeJSON(w io.Writer) error {
	text, err := json.MarshalIndent(struct {
		Version  int               `json:"version"`
		Streams  []*report.Summary `json:"streams"`
		Gates    []check           `json:"gates"`
		Warnings []string          `json:"warnings"`
	}{1, r.streams, append([]check{}, r.checks...), append([]string{}, r.warnings...)}, "", "  ")
	if err != nil {
		return err
	}
	// encoding/json lets through some characters that a terminal obeys.
	var out strings.Builder
	for _, c := range string(text) {
		if c == '\n' || unicode.IsGraphic(c) {
			out.WriteRune(c)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, c) {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	_, err = fmt.Fprintln(w, out.String())
	return err
}
