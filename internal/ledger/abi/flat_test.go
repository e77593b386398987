package abi

import (
	"reflect"
	"testing"
)

const flatSchema = `{"type":"object","required":["to"],"additionalProperties":false,"properties":{
	"to":{"type":"string","maxLength":3,"pattern":"^[a-zé]+$"},"memo":{"type":"string"},"kind":{"type":"string","enum":["a"]},"q\"":{"type":"string"}}}`

// Whatever the short cut passes, the library passes too and reads the same.
func FuzzFlatAgreesWithTheLibrary(f *testing.F) {
	s, err := newCompiler(strictness{}).compile("args", []byte(flatSchema))
	if err != nil || !s.flat.passes([]byte(`{"to":"bob","memo":"é"}`), nil) {
		f.Fatalf("the short cut is not taken: %v", err)
	}
	for _, seed := range []string{
		`{"to":"bob","memo":"é"}`, `{"to":"ééé"}`, `{"to":"bobb"}`, `{"to":"B"}`, `{"memo":"x"}`, `{"to":"a","to":"b"}`,
		`{"to":"a","kind":"b"}`,
		`{"to":"a","other":"b"}`, `{"to":"a",}`, `{"to":"a"}}`, `{"to":"a}`, `{"to":"a","memo":"\u0041"}`,
		`{"to":"a","q"":"b"}`, `{}`, `{"to":1}`,
		"{\"to\":\"a\",\"memo\":\"\xff\"}", "{\"to\":\"a\",\"memo\":\"\n\"}",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, encoded []byte) {
		var members []member
		if !s.flat.passes(encoded, &members) {
			return
		}
		read := map[string]any{}
		for _, m := range members {
			read[string(m.name)] = string(m.text)
		}
		if value, err := s.check(encoded); err != nil || !reflect.DeepEqual(value, read) {
			t.Errorf("%q passed as %v, but the library says %v, %v", encoded, read, value, err)
		}
	})
}
