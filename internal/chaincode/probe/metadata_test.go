package probe

import (
	"fmt"
	"testing"
)

func TestFunctionsAreNamedAsClientsCallThem(t *testing.T) {
	const system = `"org.hyperledger.fabric":{"transactions":[{"name":"GetMetadata"}]}`
	for metadata, want := range map[string]string{
		`{"contracts":{` + system + `,
			"Cars":{"default":true,"transactions":[{"name":"Read","tag":["evaluate","EVALUATE"],"parameters":[
				{"name":"id","schema":{"type":"string"}}]}]},
			"org.Owners":{"transactions":[{"name":"Add","tags":["SUBMIT"],"parameters":[
				{"name":"all","schema":{"type":"array","items":{"$ref":"#/components/schemas/Owner"}}},
				{"name":"note","schema":{"type":["string","null"]}}]}]}}}`: "[{Read true [{id string}]} " +
			"{org.Owners:Add false [{all array of Owner as JSON} {note any}]}]",
		`{"contracts":{` + system + `,"Only":{"transactions":[{"name":"get","tags":["EVALUATE"]}]}}}`: "[{get true []}]",

		`["org.hyperledger.fabric:GetMetadata"]`: "[]",
		"":                                       "[]",
	} {
		if got := fmt.Sprint(Report{Metadata: []byte(metadata)}.Functions()); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
