package framelog

import (
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"
)

var fixtures = []string{"presentmon.csv", "mangohud.csv", "list.txt"}

func readFile(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return strings.TrimPrefix(string(data), "\ufeff")
}

var decimalNumber = regexp.MustCompile(`^-?\d+\.\d+$`)

// resave writes a log again as a spreadsheet does, every row as wide as the widest.
func resave(separator, mark string, quoteAll bool) func(string) string {
	return func(text string) string {
		r := csv.NewReader(strings.NewReader(text))
		r.FieldsPerRecord, r.LazyQuotes = -1, true
		rows, _ := r.ReadAll() // A failure leaves an empty file, which fails the test.
		width := 0
		for _, row := range rows {
			width = max(width, len(row))
		}
		var out strings.Builder
		for _, row := range rows {
			row = append(row, make([]string, width-len(row))...)
			for i, cell := range row {
				if mark != "." && decimalNumber.MatchString(cell) {
					row[i] = strings.Replace(cell, ".", mark, 1)
				}
				if quoteAll || strings.Contains(row[i], separator) {
					row[i] = `"` + row[i] + `"`
				}
			}
			out.WriteString(strings.Join(row, separator) + "\n")
		}
		return out.String()
	}
}

func replace(from, to string) func(string) string {
	return func(text string) string { return strings.ReplaceAll(text, from, to) }
}

func utf16(order unicode.Endianness, mark unicode.BOMPolicy) func(string) string {
	return func(text string) string {
		encoded, _ := unicode.UTF16(order, mark).NewEncoder().String(text)
		return encoded
	}
}

var forms = map[string]func(string) string{
	"semicolons":            resave(";", ".", false),
	"tabs":                  resave("\t", ".", false),
	"decimal commas":        resave(";", ",", false),
	"quoted":                resave(",", ".", true),
	"quoted decimal commas": resave(",", ",", false),
	"padded":                replace(",", " , "),
	"CRLF":                  replace("\n", "\r\n"),
	"CR":                    replace("\n", "\r"),
	"blank rows":            replace("\n", "\n\n,,,\n"),
	"UTF-16 BE":             utf16(unicode.BigEndian, unicode.UseBOM),
	"upper case":            strings.ToUpper,
	"lower case":            strings.ToLower,
	"byte-order mark":       func(text string) string { return "\ufeff" + text },
	"title":                 func(text string) string { return "Frame times, second run\n\n" + text },
	"no last line end":      func(text string) string { return strings.TrimSuffix(text, "\n") },
	"Excel's Unicode text": func(text string) string {
		return utf16(unicode.LittleEndian, unicode.UseBOM)(replace("\n", "\r\n")(resave("\t", ",", false)("Benchmark\n" + text)))
	},
}

func figures(log *Log) string {
	var all strings.Builder
	for _, s := range log.Streams {
		fmt.Fprintln(&all, log.Format, strings.ToLower(s.Process), timesOf(s), s.Sampled, displayOf(s))
	}
	return all.String()
}

func checkForms(t *testing.T, path string) {
	text := readFile(t, path)
	want := figures(mustRead(t, text))
	for name, form := range forms {
		t.Run(filepath.Base(path)+"/"+name, func(t *testing.T) {
			if got := figures(mustRead(t, form(text))); got != want {
				t.Errorf("got %.200s\nwant %.200s", got, want)
			}
		})
	}
}

func TestFormsOfTheFixtures(t *testing.T) {
	for _, name := range fixtures {
		checkForms(t, "testdata/"+name)
	}
}

func realLogs(t *testing.T) []string {
	paths, _ := filepath.Glob("../../../../../shared/captures/*.csv")
	if len(paths) == 0 {
		t.Skip("needs ../shared/captures")
	}
	return slices.DeleteFunc(paths, func(path string) bool { return strings.HasPrefix(filepath.Base(path), "xvfb_") })
}

func TestFormsOfTheRealLogs(t *testing.T) {
	for _, path := range realLogs(t) {
		checkForms(t, path)
	}
}

func TestRealLogsCutAnywhereInTheLastLine(t *testing.T) {
	for _, path := range realLogs(t) {
		lines := strings.SplitAfter(readFile(t, path), "\n")
		before, last := strings.Join(lines[:40], ""), lines[40]
		with, without := mustRead(t, before+last), mustRead(t, before)
		for n := 1; n < len(last); n++ {
			log := mustRead(t, before+last[:n])
			want := with // Only a cell that is not read can be cut unnoticed.
			if len(log.Warnings) > 0 && strings.Contains(log.Warnings[0], "cut short") {
				want = without
			}
			if figures(log) != figures(want) {
				t.Errorf("%s cut at %q: warnings %q, and the frames differ", path, last[:n], log.Warnings)
			}
		}
	}
}

func TestCRLFAcrossReadsIsOneLineEnd(t *testing.T) {
	_, err := Read("log", iotest.OneByteReader(strings.NewReader("1\r\n2\r\nx\r\n")))
	if err == nil || !strings.Contains(err.Error(), "line 3") {
		t.Errorf("got %v, want an error on line 3", err)
	}
}
