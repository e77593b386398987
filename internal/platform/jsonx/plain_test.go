package jsonx_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/platform/jsonx"
)

func isPlain(data []byte) bool {
	p := jsonx.NewPlain(data)
	return string(p.Value()) == string(data) && p.Done()
}

func TestWhatIsPlainIsValid(t *testing.T) {
	const sample = `{"a":[0,-12,true,false,null,{},[]],"b":{"a":"é €","c":""},"c":"𝄞"}`
	if !isPlain([]byte(sample)) {
		t.Fatal("the sample is not plain")
	}
	const alphabet = "abc01-.e\"\\{}[]:, \n\x80\xc3\xed\xa0\xff"
	random, plain := rand.New(rand.NewPCG(1, 2)), 0
	for range 200_000 {
		data := []byte(sample)
		for range 1 + random.IntN(2) {
			at, b := random.IntN(len(data)), alphabet[random.IntN(len(alphabet))]
			data = slices.Replace(data, at, at+random.IntN(2), []byte{b}[:random.IntN(2)]...)
		}
		if isPlain(data) {
			plain++
			if tidy, err := jsonx.Normalize(slices.Clone(data)); err != nil || string(tidy) != string(data) {
				t.Fatalf("%q is plain, but the library gives %q, %v", data, tidy, err)
			}
		}
	}
	if plain < 1000 {
		t.Errorf("only %d inputs were plain", plain)
	}
	if isPlain([]byte(strings.Repeat("[", jsonx.MaxDepth+1) + strings.Repeat("]", jsonx.MaxDepth+1))) {
		t.Error("a value that is nested too deep is plain")
	}
}
