package native

import (
	"reflect"
	"testing"

	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/testkit/mutate"
)

func TestThePlainReaderAgreesWithTheLibrary(t *testing.T) {
	plainOnes := 0
	for line := range mutate.JSON([]string{
		`{"token":"t","success":{"writes":{"a":null,"é":{"b":[-1]}},"notify":[]},"used":[]}`,
		`{"token":"t","success":{"events":[{"event":"e","args":{}},{}],"deletes":["b"],"result":1},"used":["a"]}`,
		`{"success":{"inline":[{"contract":"c","action":"a","args":null}],"notify":["n"],"result":null}}`,
	}, 100_000) {
		var plain, decoded message
		if !plain.readPlain(line) {
			continue
		}
		plainOnes++
		if jsonx.Unmarshal(line, &decoded) != nil || !reflect.DeepEqual(plain, decoded) {
			t.Fatalf("%q is %+v by the shortcut, and %+v by the library", line, plain, decoded)
		}
	}
	if plainOnes < 1000 {
		t.Errorf("only %d lines were plain", plainOnes)
	}
}
