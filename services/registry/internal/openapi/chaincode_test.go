package openapi_test

import (
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/abi"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/registry/internal/openapi"
)

func TestAChaincodesDocumentHasItsFunctionsAndAnyOther(t *testing.T) {
	parsed, err := abi.CheckV2([]byte(`{"abi":1,"fabric":{"channel":"c","chaincode":"cc"},
		"actions":{"Desk:Whoami":{"query":true},"init":{}}}`))
	if err != nil {
		t.Fatal(err)
	}
	document := string(jsonx.MustMarshal(openapi.Document(&ledger.Contract{Name: "cc"}, parsed)))
	for _, want := range []string{
		`"/v1/queries/cc/Desk:Whoami"`, `"Desk..Whoami.args":`, `"/v1/calls/cc/init"`, `"/v1/calls/cc/{function}"`,
		`"/v1/queries/cc/{function}"`, `"chaincode_event.event"`,
	} {
		if !strings.Contains(document, want) {
			t.Errorf("it lacks %s", want)
		}
	}
}
