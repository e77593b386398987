package abi

import (
	"fmt"
	"maps"
	"testing"

	"github.com/indenture/indenture/internal/testkit/mutate"
)

const flatSchema = `{"type":"object","required":["to"],"additionalProperties":false,"properties":{
	"to":{"type":"string","maxLength":3,"pattern":"^[a-zé]+$"},"memo":{"type":"string"},"q\"":{"type":"string"},
	"kind":{"type":"string","enum":["a"]},"side":{"enum":["b",1,{}]},"n":{"type":"integer"},"ok":{"type":"boolean"},
	"low":{"type":"integer","maximum":3},"one":{"type":"integer","enum":[1]},"list":{"type":["null"],"enum":["a"]}}}`

// Whatever the short cut passes, the library passes too and reads the same.
func FuzzFlatAgreesWithTheLibrary(f *testing.F) {
	s, err := newCompiler(strictness{}).compile("args", []byte(flatSchema))
	if err != nil {
		f.Fatal(err)
	}
	if _, taken := s.flat.passes([]byte(`{"to":"bob","memo":"é","side":"b","n":-2,"ok":true}`), nil); !taken {
		f.Fatal("the short cut is not taken")
	}
	seeds := []string{
		`{"to":"bob","memo":"é"}`, `{"to":"ééé"}`, `{"to":"bobb"}`, `{"to":"B"}`, `{"memo":"x"}`, `{"to":"a","to":"b"}`,
		`{"to":"a","kind":"b"}`, `{"to":"a","side":"b","n":-0,"ok":false}`, `{"to":"a","side":"1"}`, `{"to":"a","n":1.5}`,
		`{"to":"a","n":"1"}`, `{"to":"a","ok":null}`, `{"to":"a","low":4}`, `{"to":"a","one":2}`, `{"to":"a","list":"a"}`,
		`{"to":"a","other":"b"}`, `{"to":"a",}`, `{"to":"a"}}`, `{"to":"a}`, `{"to":"a","memo":"\u0041"}`,
		`{"to":"a","q"":"b"}`, `{}`, `{"to":1}`,
		"{\"to\":\"a\",\"memo\":\"\xff\"}", "{\"to\":\"a\",\"memo\":\"\n\"}",
	}
	agree := func(t testing.TB, encoded []byte) {
		members, passed := s.flat.passes(encoded, []member{})
		if !passed {
			return
		}
		value, err := s.check(encoded)
		object, _ := value.(map[string]any)
		read, want := map[string]string{}, map[string]string{}
		for _, m := range members {
			read[string(m.name)] = string(m.text)
		}
		for name, member := range object {
			if _, isBoolean := member.(bool); !isBoolean {
				want[name] = fmt.Sprint(member)
			}
		}
		if err != nil || !maps.Equal(read, want) {
			t.Errorf("%q passed as %v, but the library says %v, %v", encoded, read, value, err)
		}
	}
	for data := range mutate.JSON(seeds, 100_000) {
		agree(f, data)
	}
	for _, seed := range seeds {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) { agree(t, data) })
}
