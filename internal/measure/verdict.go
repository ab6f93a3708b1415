package measure

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A verdict that is green unless a rule fires calls every unforeseen state healthy. So a verdict is
// a list of facts, and it is green only if one of them is evidence of health and none speaks against it.

// Grade is what a fact says about health. A higher grade is worse.
type Grade uint8

// The grades.
const (
	// Remark is true and worth saying, but is no evidence either way: a pause, or trouble that is over.
	Remark Grade = iota
	// Met is evidence of health: something was measured, and it met its target.
	Met
	// Unknown is something that should have been measured and was not.
	Unknown
	// Failed is a target that was missed, or something lost, hung or refused.
	Failed
)

// MarshalText returns the grade's name in lower case.
func (g Grade) MarshalText() ([]byte, error) {
	return []byte([...]string{"remark", "met", "unknown", "failed"}[g]), nil
}

// Fact is one or more whole sentences.
type Fact struct {
	Grade Grade  `json:"grade"`
	Text  string `json:"text"`
}

// Verdict is every fact that holds for a span of time, the worst first.
type Verdict []Fact

// Add inserts a fact after those that are as bad or worse.
func (v *Verdict) Add(grade Grade, format string, args ...any) {
	*v = append(*v, Fact{grade, fmt.Sprintf(format, args...)})
	slices.SortStableFunc(*v, func(a, b Fact) int { return cmp.Compare(b.Grade, a.Grade) })
}

// Grade is that of the worst fact. It is Met, which is shown in green, only on evidence: mere remarks give Unknown.
func (v Verdict) Grade() Grade {
	if len(v) == 0 || v[0].Grade == Remark {
		return Unknown
	}
	return v[0].Grade
}

func (v Verdict) String() string {
	texts := make([]string, len(v))
	for i, fact := range v {
		texts[i] = fact.Text
	}
	return strings.Join(texts, " ")
}

// Count returns a number with its noun, such as "1 match" or "2 matches".
func Count[N ~int | ~int64](n N, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprint(n, " ", many)
}
