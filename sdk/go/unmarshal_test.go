package indenture

import (
	"bytes"
	"encoding/json"
	"reflect"
	"testing"
)

type line struct {
	Amount Decimal `json:"amount"`
}

type order struct {
	line
	Lines  []line           `json:"lines"`
	ByName map[string]*line `json:"by_name"`
	Extra  any              `json:"extra"`
}

func TestNamesMatchInTheirExactCaseAtEveryDepth(t *testing.T) {
	const twice = `"amount":"1","Amount":"-9"`
	var got order
	if err := Unmarshal([]byte(`{`+twice+`,"lines":[{`+twice+
		`}],"by_name":{"A":{"\u0061mount":"1","AMOUNT":"-9"}},"extra":{"N":9007199254740993}}`), &got); err != nil {
		t.Fatal(err)
	}
	const want = `{"amount":"1","lines":[{"amount":"1"}],"by_name":{"A":{"amount":"1"}},"extra":{"N":9007199254740993}}`
	if encoded, _ := marshal(got); string(encoded) != want {
		t.Errorf("got %s", encoded)
	}
}

// The scanner stands in for encoding/json, so it must cut valid JSON as that does, and survive the rest.
func FuzzScannerAgreesWithEncodingJSON(f *testing.F) {
	for _, seed := range []string{
		`{}`, ` [ ] `, `{"a" : [1, {"b":"]}\\"}], "\"\\\u00e9":"\\\"" ,"":null}`, `[[],{},"",-1e5,true,"a,b:c"]`,
		`"text"`,
		`{"lines":[{"amount":"1"`, `{"amount"}`, `{"by_name":{"a":]}`, `["\"]`, `{"}`, `[}}]`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if err := Unmarshal(data, new(order)); !json.Valid(data) {
			if err == nil {
				t.Fatal("malformed JSON was accepted")
			}
			return
		}
		var object map[string]json.RawMessage
		var array []json.RawMessage
		_, _ = json.Unmarshal(data, &object), json.Unmarshal(data, &array) // one or both stay empty
		cutObject := map[string]json.RawMessage{}
		for name, value := range members(data) {
			cutObject[string(name)] = value
		}
		if len(object)+len(cutObject) > 0 && !reflect.DeepEqual(cutObject, object) {
			t.Errorf("members: %q, want %q", cutObject, object)
		}
		for value := range elements(data) {
			if len(array) == 0 || !bytes.Equal(value, array[0]) {
				t.Fatalf("element %q, want the first of %q", value, array)
			}
			array = array[1:]
		}
		if len(array) > 0 {
			t.Errorf("missed %q", array)
		}
	})
}
