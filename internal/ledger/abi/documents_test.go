package abi

import (
	"fmt"
	"strings"
	"testing"
)

func TestAChaincodesBadIndexIsRefusedWithItsCause(t *testing.T) {
	var many []string
	for i := range 33 {
		many = append(many, fmt.Sprintf(`{"fields":["f%d"]}`, i))
	}
	for indexes, want := range map[string]string{
		`{"fields":["a"]},{"name":"again","fields":["a"]}`: "<nil>",
		`{"fields":[]}`:                        "1 to 8 fields",
		`{"fields":["a"],"collection":"bids"}`: `private collection "bids", which the chaincode does not have`,
		strings.Join(many, ","):                "at most 32 indexes",
	} {
		parsed, err := CheckV2([]byte(`{"abi":1,"fabric":{"channel":"c","chaincode":"cc","indexes":[` + indexes + `]}}`))
		if !strings.Contains(fmt.Sprint(err), want) || err == nil && len(parsed.Indexes()) != 1 {
			t.Errorf("%.80s: got %v, want %q", indexes, err, want)
		}
	}
}
