package contracts_test

import (
	"testing"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/builtin/builtintest"
)

func TestAContractNamesItsProtocol(t *testing.T) {
	const waves = `dev contracts.create {"name":"w",$image,"abi":{},"protocol":"waves"`
	builtintest.Play(t, shop, map[string]string{
		"which an update keeps": waves + `,"scratch":true} => contract_created ~ "action":"init"
			dev contracts.update {"name":"w","image":"puppet:2"} => ok
			show contracts/contract:w => "protocol":"waves","scratch":true
			dev contracts.update {"name":"w","scratch":false} => ok
			show contracts/contract:w => "protocol":"waves","policy"
			dev contracts.update {"name":"w","protocol":"native"} => 400 invalid_protocol
			dev contracts.update {"name":"w","protocol":"native","abi":{"abi":1}} => 409 breaking_change
			dev contracts.update {"name":"w","protocol":"native","abi":{"abi":1},"allow_breaking":true} => ok
			show contracts/contract:w => "protocol_version":1,"policy"`,
		"which fixes its ABI": waves + `} => ok
			bob w.other {} => 404 unknown_action
			bob w.call [{"key":"a","type":"float","value":1}] => 400 invalid_args
			bob w.call {"payments":[{"symbol":"EUR","amount":1}]} => 400 invalid_args
			dev contracts.update {"name":"w","abi":{"abi":1}} => 400 invalid_protocol`,
		"and a system token that exists": waves + `,"system_token":"EUR"} => 404 unknown_symbol
			dev contracts.update {"name":"shop","system_token":"EUR"} => 400 invalid_protocol
			dev contracts.update {"name":"shop","protocol":"wave"} => 400 invalid_protocol ~ native, waves and fabric`,
	})
	builtintest.PlayUnder(t, ledger.FirstRules, shop, map[string]string{
		"but not under the first rules": waves + `} => 400 invalid_args ~ unknown member`,
	})
}
