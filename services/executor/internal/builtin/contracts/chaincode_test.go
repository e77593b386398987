package contracts_test

import (
	"testing"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/builtin/builtintest"
)

func TestAChaincodeHasOneNameOnOneChannel(t *testing.T) {
	const (
		create  = `dev contracts.create {"name":"cc",$image,"protocol":"fabric","abi":`
		another = `dev contracts.create {"name":"other",$image,"protocol":"fabric","abi":`
		byAdmin = `admin contracts.create {"name":"other",$image,"protocol":"fabric","abi":`
		update  = `dev contracts.update {"name":"cc","abi":`
		basic   = `{"abi":1,"fabric":{"channel":"trade","chaincode":"Basic"}`
		moved   = `{"abi":1,"fabric":{"channel":"ships","chaincode":"Basic"}`
	)
	builtintest.Play(t, shop, map[string]string{
		"by default its own": create + `{}} => contract_created ~ "confidential":true
			show contracts/chaincode:mychannel:cc => "cc"
			dev contracts.update {"name":"cc","image":"puppet:2"} => ok
			show contracts/chaincode:mychannel:cc => "cc"`,
		"that no other can take": create + basic + `}} => ok
			` + another + basic + `}} => 409 name_taken ~ "contract":"cc"
			` + another + moved + `}} => ok
			` + update + moved + `},"allow_breaking":true} => 409 name_taken
			` + update + basic + `,"actions":{"Desk:Whoami":{}}}} => ok`,
		"and gives up only on purpose": create + basic + `}} => ok
			` + update + moved + `}} => 409 breaking_change ~ no longer the chaincode Basic on the channel trade
			` + update + moved + `},"allow_breaking":true} => ok
			show contracts/chaincode:ships:Basic => "cc"
			` + another + basic + `}} => ok`,
		"or to an admin, once disabled": create + basic + `}} => ok
			` + byAdmin + basic + `}} => 409 name_taken
			admin contracts.disable {"name":"cc"} => ok
			` + another + basic + `}} => 409 name_taken
			` + byAdmin + basic + `}} => ok
			admin contracts.enable {"name":"cc"} => 409 name_taken
			` + update + moved + `},"allow_breaking":true} => ok
			show contracts/chaincode:trade:Basic => "other"
			admin contracts.enable {"name":"cc"} => ok`,
		"with an ABI that fits": create + `{"abi":1}} => 400 invalid_protocol
			dev contracts.create {"name":"cc",$image,"abi":` + basic + `}} => 400 invalid_protocol
			` + create + basic + `,"private":true}} => 400 invalid_abi ~ no mark private
			` + create + basic + `,"events":{"e":{}}}} => 400 invalid_abi ~ no events
			` + create + basic + `,"actions":{"sys.x":{}}}} => 400 invalid_abi
			` + create + `{"abi":1,"fabric":{"channel":"Trade","chaincode":"a"}}} => 400 invalid_abi ~ channel
			` + create + `{"abi":1,"fabric":{"channel":"trade","chaincode":"qscc"}}} => 400 invalid_abi ~ system
			` + create + basic + `},"init":{"a":1}} => 400 invalid_args ~ begins with the function`,
	})
	builtintest.PlayUnder(t, ledger.FirstRules, shop, map[string]string{
		"but not under the first rules": `dev contracts.create {"name":"cc",$image,"abi":` + basic +
			`}} => 400 invalid_abi`,
	})
}
