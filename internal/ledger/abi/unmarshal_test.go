package abi

import (
	"testing"

	"github.com/indenture/indenture/internal/platform/jsonx"
)

func TestAWholeNumberFitsAnIntegerHoweverItIsWritten(t *testing.T) {
	var args struct {
		A   int       `json:"a"`
		B   *int64    `json:"b"`
		C   []uint64  `json:"c"`
		Raw jsonx.Raw `json:"raw"`
	}
	err := UnmarshalArgs([]byte(`{"a":2.0,"b":9007199254740993.0,"c":[-0,20e-1,1E2],"raw":2.0}`), &args)
	const want = `{"a":2,"b":9007199254740993,"c":[0,2,100],"raw":2.0}`
	if got := string(jsonx.MustMarshal(args)); err != nil || got != want {
		t.Errorf("got %s, %v", got, err)
	}
	for _, unfit := range []string{`2.5`, `1e30`, `"2"`, `1e999999999`} {
		err := jsonx.Explain(UnmarshalArgs([]byte(`{"a":`+unfit+`}`), &args))
		if err == nil || err.Error() != `the value at "/a" has the wrong type or form` {
			t.Errorf("%s: %v", unfit, err)
		}
	}
}
