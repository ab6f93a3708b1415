package report

import (
	"embed"
	"html/template"
	"strings"
	"sync"
)

//go:embed page.html parts.html recent.html
var templateFiles embed.FS

//go:embed style.css
var style string

// Style is the style sheet of the report, which the live page shares.
func Style() template.CSS { return template.CSS(style) }

var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{"style": Style}).ParseFS(templateFiles, "*.html"))
})

func fragment[T *recentPage | *chart](name string, data T) (template.HTML, error) {
	var out strings.Builder
	err := templates().ExecuteTemplate(&out, name, data)
	return template.HTML(out.String()), err
}
