package indenture

import (
	"encoding/json"
	"math/big"
	"strings"
	"testing"
	"time"
)

func callOnce(handler Handler, args string) (*Harness, Receipt) {
	h := NewHarness()
	h.Deploy("admin", "c", Contract{Actions: Handlers{"a": handler}}, nil)
	h.Put("c", "k", "before")
	return h, h.Call("alice", "c", "a", json.RawMessage(args))
}

func TestOnlyAPlainNullDeletes(t *testing.T) {
	type hidden struct{ amount int }
	type inner struct{ Tags []string }
	type record struct {
		inner
		Next  *record        `json:",omitempty"`
		Notes map[string]any `json:",omitempty"`
		Owner *string
	}
	shared := &record{Next: &record{}, Notes: map[string]any{"n": []int(nil)}}
	for i, c := range []struct {
		value        any
		stored, code string
	}{
		{nil, "", ""},
		{json.RawMessage("null"), "", ""},
		{[]string(nil), `[]`, ""},
		{new([]string), `[]`, ""},
		{map[string]int(nil), `{}`, ""},
		{[]byte(nil), `""`, ""},
		{struct{}{}, `{}`, ""},
		{shared, `{"Tags":[],"Next":{"Tags":[],"Owner":null},"Notes":{"n":[]},"Owner":null}`, ""},
		{[]any{big.NewInt(5), []big.Int{*big.NewInt(6)}, Decimal{}, nil}, `[5,[6],"0",null]`, ""},
		{(*record)(nil), `"before"`, "invalid_value"},
		{json.RawMessage(nil), `"before"`, "invalid_value"},
		{hidden{5}, `"before"`, "unexpected_error"},
		{*big.NewInt(5), `"before"`, "unexpected_error"},
	} {
		h, receipt := callOnce(func(call *Call) error { call.Put("k", c.value); return nil }, `{}`)
		var stored json.RawMessage
		h.Get("c", "k", &stored)
		if string(stored) != c.stored || ErrorCode(receipt.Err) != c.code {
			t.Errorf("case %d stored %s with %v", i, stored, receipt.Err)
		}
	}
	if shared.Tags != nil || shared.Next.Tags != nil || shared.Notes["n"].([]int) != nil {
		t.Error("Put changed its argument")
	}
}

type side string

func (*side) UnmarshalText([]byte) error { return Refuse("side", "must be buy or sell") }

func TestArgsThatDoNotFitAreNamedInTheSDKsOwnWords(t *testing.T) {
	type args struct {
		Count  int8             `json:"count,string"`
		Lines  []line           `json:"lines"`
		ByName map[string]uint8 `json:"by_name"`
		At     *time.Time       `json:"at"`
		Side   side             `json:"side"`
		Whole  int16            `json:"whole"`
	}
	for given, want := range map[string]string{
		`{"count":"1","by_name":{"a":256}}`: `args/by_name/a: must be a whole number from 0 to 255, unlike 256`,
		`{"whole":2.5}`:                     `args/whole: must be a whole number from -32768 to 32767, unlike 2.5`,
		`{"lines":[{},{"amount":"1,5"}]}`: `args/lines/1/amount: must be a decimal such as "12.5", ` +
			`of at most 256 characters, unlike "1,5"`,
		`{"at":"tomorrow"}`: `args/at: must be a time such as "2030-01-02T15:04:05Z", unlike "tomorrow"`,
		`{"side":"both"}`:   `args/side: must be buy or sell`,
		`[]`:                `args: must be an object with the expected members, unlike []`,
	} {
		_, receipt := callOnce(Typed(func(*Call, args) error { return nil }), given)
		if receipt.Err == nil || receipt.Err.Error() != "invalid_args: "+want {
			t.Errorf("%s: %v", given, receipt.Err)
		}
	}
}

func TestAStoredWholeNumberFitsAnInteger(t *testing.T) {
	var got []uint8
	if err := Unmarshal([]byte(`[2.0, 1e2, -0]`), &got); err != nil || string(got) != "\x02\x64\x00" {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestAnArrayOfFixedSizeTakesNoOtherLength(t *testing.T) {
	type args struct {
		Points []*[2]int `json:"points"`
	}
	for given, want := range map[string]string{
		`{"points":[[1,2],null],"other":[1]}`: "",
		`{"points":[[1,2],[1,2,3]]}`:          "args/points/1: must be an array of length 2, unlike [1,2,3]",
		`{"points":[[1]]}`:                    "args/points/0: must be an array of length 2, unlike [1]",
	} {
		got := ""
		if _, receipt := callOnce(Typed(func(*Call, args) error { return nil }), given); receipt.Err != nil {
			got = strings.TrimPrefix(receipt.Err.Error(), "invalid_args: ")
		}
		if got != want {
			t.Errorf("%s: %q", given, got)
		}
	}
}

func FuzzANumberKeepsItsValue(f *testing.F) {
	for _, seed := range []string{
		"2.0", "-0.0e9", "120E-1", "0.00012", "1e77", "1e78", "-12.5e+0001", "1e-9999999999",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var number json.Number
		if json.Unmarshal([]byte(text), &number) != nil || string(number) != text || text == "" {
			return
		}
		if written, fits := withoutExponent(text, maxWholeDigits); fits && written != "0" {
			want, _ := new(big.Rat).SetString(text)
			if got, _ := new(big.Rat).SetString(written); got.Cmp(want) != 0 {
				t.Errorf("%s became %s", text, written)
			}
		}
	})
}
