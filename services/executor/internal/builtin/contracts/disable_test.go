package contracts_test

import (
	"strings"
	"testing"

	"github.com/indenture/indenture/services/executor/internal/builtin/builtintest"
)

func TestAnAdminDisablesAnyContract(t *testing.T) {
	long := strings.Repeat("é", 1024)
	const validator = `
		admin accounts.create {"name":"v","keys":[$pub(v)],"roles":[{"role":"contract_validator"}]} => ok
		dev! contracts.update {"name":"shop","policy":"majority"} => ok`
	builtintest.Play(t, shop, map[string]string{
		"visibly, and the owner cannot undo it": `
			bob contracts.disable {"name":"shop"} => 403 not_owner
			admin contracts.disable {"name":"shop","reason":"it pays twice"} => contract_disabled ~ "disabled_by":"admin"
			admin contracts.disable {"name":"shop"} => 409 contract_disabled
			dev contracts.enable {"name":"shop"} => 403 disabled_by_admin
			dev contracts.update {"name":"shop","enable":true} => 403 disabled_by_admin
			dev contracts.update {"name":"shop","image":"puppet:2"} => contract_updated
			show contracts/contract:shop => "disabled":true,"disabled_by":"admin","disabled_reason":"it pays twice"}
			bob shop.do {} => 409 contract_disabled
			admin contracts.enable {"name":"shop"} => contract_enabled
			show contracts/contract:shop => "policy":"any"}
			bob shop.do {} => ok ~ "version":2
			admin contracts.enable {"name":"shop"} => 409 not_disabled`,
		"also one that its owner disabled first": `
			dev contracts.disable {"name":"shop"} => ok
			admin contracts.enable {"name":"shop"} => 403 not_owner
			admin contracts.disable {"name":"shop"} => ok
			dev contracts.enable {"name":"shop"} => 403 disabled_by_admin
			admin contracts.enable {"name":"shop"} => contract_disabled
			bob shop.do {} => 409 contract_disabled
			dev contracts.enable {"name":"shop"} => contract_enabled
			bob shop.do {} => ok ~ "version":1`,
		"and the owner's own disable does not replace that": `
			admin contracts.disable {"name":"shop","reason":"why"} => ok
			dev contracts.disable {"name":"shop","reason":"nothing"} => ok ~ "disabled_by":"admin","disabled_reason":"why"
			dev contracts.enable {"name":"shop"} => 403 disabled_by_admin
			admin contracts.enable {"name":"shop"} => contract_disabled
			wait 720h
			dev contracts.enable {"name":"shop"} => 403 missing_role`,
		"with a reason of limited length": `
			admin contracts.disable {"name":"shop","reason":"` + long + `é"} => 400 invalid_args
			admin contracts.disable {"name":"shop","reason":"` + long + `"} => ok`,
		"with a signature and a quorum if it is guarded": validator + `
			admin contracts.disable {"name":"shop"} => 403 signature_required
			admin! contracts.disable {"name":"shop"} => contract_disabled +quorum
			dev! contracts.update {"name":"shop","image":"puppet:2"} => ok
			show contracts/guarded:shop => absent
			admin contracts.enable {"name":"shop"} => 403 signature_required
			admin! contracts.enable {"name":"shop"} => contract_enabled +quorum
			admin! accounts.revoke_role {"account":"v","role":"contract_validator"} => 409 validator_needed`,
	})
}
