package rest

import (
	"testing"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
)

func TestChaincodeGetsAnABIOnceAndThenKeepsIt(t *testing.T) {
	for want, current := range map[string]*ledger.Contract{
		`{"abi":1,"fabric":{"channel":"mychannel","chaincode":"cc"}}`: nil,
		``: {Protocol: ledger.ProtocolFabric},
	} {
		definition := system.Definition{Protocol: "Fabric"}
		foreign, err := completeFromProtocol("cc", &definition, current)
		if !foreign || err != nil || string(definition.ABI) != want {
			t.Errorf("got %s, %t, %v; want %q", definition.ABI, foreign, err, want)
		}
	}
}
