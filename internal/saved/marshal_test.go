package saved_test

import (
	"encoding/json"
	"fmt"
	"math/big"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/takt/takt/internal/saved"
)

type (
	secret struct {
		Name string
		hp   int
	}
	open  struct{ Name string }
	other struct{ Name string }
	level int

	// byPointer saves itself only where it has an address.
	byPointer struct{ n int }
	// saveOnly has no method to load what it saves.
	saveOnly struct{ n int }
	// wrapper embeds a type that saves itself, and has methods of its own.
	wrapper struct {
		time.Time
		n int
	}
	node struct{ Next *node }
)

func (b *byPointer) MarshalJSON() ([]byte, error) { return json.Marshal(struct{ N int }{b.n}) }

func (b *byPointer) UnmarshalJSON(data []byte) error {
	var fields struct{ N int }
	err := json.Unmarshal(data, &fields)
	b.n = fields.N
	return err
}

func (saveOnly) MarshalJSON() ([]byte, error) { return []byte("{}"), nil }

func (w wrapper) MarshalJSON() ([]byte, error) { return json.Marshal([]int64{w.Unix(), int64(w.n)}) }

func (w *wrapper) UnmarshalJSON(data []byte) error {
	var parts [2]int64
	err := json.Unmarshal(data, &parts)
	*w = wrapper{time.Unix(parts[0], 0), int(parts[1])}
	return err
}

func refused[V any](t *testing.T, value V, want string) {
	t.Helper()
	if _, err := saved.Marshal(&value); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("%#v: got %v; want %q", value, err, want)
	}
}

func kept[V any](t *testing.T, value V) {
	t.Helper()
	want, _ := json.Marshal(&value)
	if got, err := saved.Marshal(&value); err != nil || string(got) != string(want) {
		t.Errorf("%#v: got %s and %v; want %s", value, got, err, want)
	}
}

func TestAnUnexportedFieldIsNamedWhereverItIs(t *testing.T) {
	refused(t, secret{hp: 1}, "saved_test.secret.hp is unexported")
	refused(t, secret{}, ".hp is unexported")
	refused(t, &secret{}, ".hp is unexported")
	refused(t, struct{ Boss *secret }{&secret{}}, ".Boss.hp is unexported")
	refused(t, [][1]secret{{}}, "[0][0].hp is unexported")
	refused(t, map[string]secret{"orc": {}}, `["orc"].hp is unexported`)
	refused(t, map[time.Time]secret{time.Now(): {}}, ".hp is unexported")
	refused(t, struct{ secret }{}, ".secret.hp is unexported")
	refused(t, struct{ level }{1}, ".level is unexported")
	refused(t, map[int]byPointer{4: {1}}, "[4].n is unexported")
	refused(t, saveOnly{1}, ".n is unexported")
}

func TestWhateverElseJSONLosesIsNamed(t *testing.T) {
	refused(t, struct{ Any any }{1}, ".Any is an interface that holds a int, but would be loaded as a float64")
	refused(t, []any{secret{}}, "[0] is an interface that holds a saved_test.secret")
	refused(t, struct{ Any any }{(*open)(nil)}, ".Any is ")
	refused(t, struct{ Text fmt.Stringer }{time.Second}, "Text")
	refused(t, struct{ *open }{&open{"a"}}, "saved_test.open")
	refused(t, open{"\xff"}, `.Name is "\xff", but would be loaded as`)
	refused(t, []string{"fine", "\xff"}, `[1] is "\xff"`)
	refused(t, json.Number(""), `would be loaded as "0"`)
	refused(t, map[string]int{"\xff": 1}, `would lose its key "\xff"`)
	refused(t, map[string]int{"\xff": 1, "\xfe": 2}, "has a length of 2")
	refused(t, struct {
		open
		other
	}{open{"a"}, other{"b"}}, `.open.Name is "a", but would be loaded as ""`)
	refused(t, struct {
		time.Time
		Name string
	}{time.Now(), "a"}, ".Name would be lost, since the embedded time.Time saves the whole struct")
	refused(t, struct{ Call func() }{}, "unsupported type")
	cycle := new(node)
	cycle.Next = cycle
	refused(t, cycle, "cycle")
}

func TestWhatComesBackWholeIsSavedAsJSONWouldSaveIt(t *testing.T) {
	kept(t, "explode")
	kept(t, (*secret)(nil))
	kept(t, struct{ open }{open{"a"}})
	kept(t, node{&node{}})
	kept(t, []byPointer{{1}})
	kept(t, wrapper{time.Now(), 1})
	kept(t, struct{ time.Time }{time.Now()})
	kept(t, map[time.Time][]byte{time.Now(): {1, 2}})
	kept(t, map[string]any{"a": 1.5, "b": []any{"c", true, nil}})
	kept(t, struct {
		At      time.Time
		Addr    netip.Addr
		Big     *big.Int
		Raw     json.RawMessage
		Empty   []int  `json:",omitempty"`
		Skipped secret `json:"-"`
		cache   int    `json:"-"`
		_       int
		marker  struct{}
	}{At: time.Now(), Addr: netip.IPv6Loopback(), Big: big.NewInt(7), Empty: []int{}, Skipped: secret{hp: 1}, cache: 1})
}
