package jsonx_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/platform/jsonx"
)

func TestCanonicalIsEqualForOneMeaningOnly(t *testing.T) {
	meanings := [][]string{
		{`{"a":1,"b":[{"c":"é","d":null}]}`, `{ "b": [{"d":null, "\u0063":"\u00e9"}], "a": 1.0 }`},
		{`100`, `1e2`, `1E+2`, `100.00`, `0.1e3`, `1000e-1`}, {`10`}, {`-100`}, {`0.01`, `1e-2`}, {`0`, `-0.0`, `0e5`},
		{`9007199254740992`}, {`9007199254740993`}, {`0.1`}, {`0.10000000000000000001`}, {`1e400`}, {`2e400`},
		{`1e99999999999`}, {`1e99999999998`}, {`"100"`}, {`"100.0"`}, {`[1,2]`}, {`[2,1]`}, {`{}`}, {`{"a":null}`},
		{``}, {`{"a":`}, {"\xff"},
	}
	for i, spellings := range meanings {
		for j, others := range meanings {
			for _, a := range spellings {
				if same := bytes.Equal(jsonx.Canonical([]byte(a)),
					jsonx.Canonical([]byte(others[0]))); same != (i == j) {
					t.Errorf("%s and %s: the same is %t", a, others[0], same)
				}
			}
		}
	}
}

func TestAnErrorInAFileHasALineAndAColumn(t *testing.T) {
	for text, want := range map[string]string{
		"{\r\n  \"name\": \"é\",,\r\n}": "line 2, column 15",
		"\uFEFF{\n\"name\": 5}":         "line 2, column 9",
		"{\n\n \"mane\": 5}":            `line 3, column 2: unknown member "/mane"; the nearest is name`,
	} {
		var into struct {
			Name string `json:"name"`
		}
		if err := jsonx.UnmarshalFile([]byte(text), &into, jsonx.UnmarshalStrict); err == nil ||
			!strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}
