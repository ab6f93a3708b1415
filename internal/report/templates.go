package report

import (
	"embed"
	"html/template"
	"sync"

	"github.com/takt/takt/internal/measure"
)

//go:embed page.html parts.html recent.html
var templateFiles embed.FS

//go:embed style.css
var style string

// Style is the style sheet of the report, which the live page shares.
func Style() template.CSS { return template.CSS(style) }

// Class is the class in that style sheet of a verdict's colour.
func Class(verdict measure.Verdict) string {
	return [...]string{measure.Met: "pass", measure.Unknown: "", measure.Failed: "FAIL"}[verdict.Grade()]
}

var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{"style": Style, "class": Class}).ParseFS(templateFiles, "*.html"))
})
