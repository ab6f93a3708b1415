package engine_test

import (
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/testkit/simtest"
)

func TestParseRate(t *testing.T) {
	for text, want := range map[string]takt.Rate{
		"60": takt.Hz(60), "144 Hz": takt.Hz(144), "59.94": takt.Ratio(2997, 50), ".5": takt.Every(2 * time.Second),
		"60000/1001": ntsc, "120/2": takt.Hz(60), "33366us": takt.Every(33366 * us), "1h": takt.Ratio(1, 3600), "1us": takt.Hz(1e6),
	} {
		got, err := takt.ParseRate(text)
		simtest.Must(t, err)
		simtest.Equal(t, text, got, want)
	}
	for _, text := range []string{"", "0", "-60", "fast", "1e3", "NaN", "Inf", "60/0", "1/3601", "999ns", "1.2.3", ".-5", "99999999999999999999"} {
		if _, err := takt.ParseRate(text); err == nil || !strings.Contains(err.Error(), `"`+text+`"`) || !strings.Contains(err.Error(), "1000000 Hz") {
			t.Errorf("ParseRate(%q) = %v, want an error with the value and the range", text, err)
		}
	}
}

func rates() *rapid.Generator[takt.Rate] {
	return rapid.Custom(func(t *rapid.T) takt.Rate {
		if rapid.Bool().Draw(t, "interval") {
			return takt.Every(time.Duration(rapid.Int64Range(1000, int64(time.Hour)).Draw(t, "ns")))
		}
		return takt.Ratio(rapid.Int64Range(1, 1e6).Draw(t, "num"), rapid.Int64Range(1, 3600).Draw(t, "den"))
	})
}

func TestRatesRoundTrip(t *testing.T) {
	check(t, func(t *rapid.T) {
		rate, n := rates().Draw(t, "rate"), rapid.Int64Range(1, 1e6).Draw(t, "n")
		if parsed, err := takt.ParseRate(rate.String()); err != nil || parsed != rate || takt.Ratio(rate.Ratio()) != rate {
			t.Fatalf("%v came back as %v, %v", rate, parsed, err)
		}
		if due := rate.Duration(n); rate.Ticks(due) != n || rate.Ticks(due-1) != n-1 {
			t.Fatalf("tick %d of %v is not due at %v", n, rate, due)
		}
	})
}
