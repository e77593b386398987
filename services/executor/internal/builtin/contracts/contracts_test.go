package contracts_test

import (
	"strings"
	"testing"

	"github.com/indenture/indenture/services/executor/internal/builtin/builtintest"
)

const shop = `
	admin accounts.create {"name":"dev","keys":[$api(dev),$pub(dev)],"roles":[{"role":"contract_developer","until":"2026-02-01T00:00:00Z"}]} => ok
	admin accounts.create {"name":"bob","keys":[$api(bob),$pub(bob)]} => ok
	dev contracts.create {"name":"shop",$image,"abi":{"abi":1,"actions":{"do":{}}}} => contract_created ~ "transaction_type":103`

func TestCreate(t *testing.T) {
	const constructor = `"abi":{"abi":1,"actions":{"init":{"args":{"type":"object","required":["writes"]}}}}`
	builtintest.Play(t, shop, map[string]string{
		"needs the role and a free name": `
			show contracts/contract:shop => "name":"shop","owner":"dev","version":1,"image":"puppet:1"
			show contracts/contract:shop => "protocol_version":1,"policy":"any"}
			bob contracts.create {"name":"new",$image,"abi":{"abi":1}} => 403 missing_role
			dev contracts.create {"name":"shop",$image,"abi":{"abi":1}} => 409 name_taken
			dev contracts.create {"name":"bob",$image,"abi":{"abi":1}} => 409 name_taken
			dev contracts.create {"name":"sys.locks",$image,"abi":{"abi":1}} => 400 reserved_name
			dev contracts.create {"name":"New",$image,"abi":{"abi":1}} => 400 invalid_name`,
		"checks the definition": `
			dev contracts.create {"name":"new",$image,"abi":{"abi":1},"protocol_version":2} => 400 unsupported_protocol
			dev contracts.create {"name":"new",$image,"abi":{"abi":1},"protocol_version":0} => 400 unsupported_protocol
			dev contracts.create {"name":"new","image":"a:1","image_hash":"sha256:00","abi":{"abi":1}} => 400 invalid_image ~ image_hash
			dev contracts.create {"name":"new","image":"--privileged","image_hash":"sha256:` + strings.Repeat("0", 64) +
			`","abi":{"abi":1}} => 400 invalid_image
			dev contracts.create {"name":"new",$image} => 400 invalid_args
			dev contracts.create {"name":"new",$image,"abi":{"abi":2}} => 400 invalid_abi
			dev contracts.create {"name":"new",$image,"abi":{"abi":1,"actions":{"do":{"args":{"type":"text"}}}}} => 400 invalid_abi ~ do
			dev contracts.create {"name":"new",$image,"abi":{"abi":1},"policy":"all"} => 400 invalid_args
			dev contracts.create {"name":"new",$image,"abi":{"abi":1},"policy":"majority"} => 409 policy_unmeetable`,
		"runs the constructor once, for the creator": `
			dev contracts.create {"name":"new",$image,"abi":{"abi":1},"init":{"a":1}} => 400 invalid_args ~ no action init
			dev contracts.create {"name":"new",$image,` + constructor + `} => 400 invalid_args ~ writes
			dev contracts.create {"name":"new",$image,` + constructor + `,"init":{"writes":{},"refuse":"no"}} => 0 no
			show contracts/contract:new => absent
			dev contracts.create {"name":"new",$image,` + constructor +
			`,"init":{"writes":{"k":1}}} => contract_created ~ "action":"init","sender":"dev"
			show new/k => 1
			dev new.init {"writes":{"k":2}} => 403 constructor_only
			dev contracts.update {"name":"new","image":"puppet:2"} => ok
			show new/k => 1`,
	})
}

func TestUpdateAndDisable(t *testing.T) {
	builtintest.Play(t, shop, map[string]string{
		"are for the owner alone": `
			admin contracts.update {"name":"shop","image":"puppet:2"} => 403 not_owner
			bob contracts.disable {"name":"shop"} => 403 not_owner
			dev contracts.update {"name":"none"} => 404 unknown_contract
			dev contracts.disable {"name":"sys.accounts"} => 404 unknown_contract`,
		"an owner whose role has ended can still stop it": `
			wait 720h
			dev contracts.update {"name":"shop","image":"puppet:2"} => 403 missing_role
			dev contracts.disable {"name":"shop"} => contract_disabled ~ "transaction_type":106`,
		"an update keeps the state, the old version and what it leaves out": `
			bob shop.do {"writes":{"k":1}} => ok
			dev contracts.update {"name":"shop","signed_only":true} => contract_updated ~ "transaction_type":107
			dev contracts.update {"name":"shop","image":"puppet:2","if_version":1} => 409 version_mismatch
			dev contracts.update {"name":"shop","image":"puppet:2","if_version":2} => ok
			show contracts/version:shop:0000000001 => "version":1,"image":"puppet:1"
			show contracts/version:shop:0000000003 => "policy":"any","signed_only":true,"time":"2026-01-02T03:04:05
			show shop/k => 1
			bob shop.do {} => 403 signature_required
			bob! shop.do {} => ok ~ "version":3
			dev contracts.update {"name":"shop","abi":{"abi":1,"actions":{"look":{}}},"signed_only":false,"allow_breaking":true} => ok
			bob shop.do {} => 404 unknown_action
			bob shop.look {} => ok`,
		"a disabled contract comes back only when asked": `
			dev contracts.disable {"name":"shop"} => ok
			bob shop.do {} => 409 contract_disabled
			dev contracts.disable {"name":"shop"} => 409 contract_disabled
			dev contracts.create {"name":"shop",$image,"abi":{"abi":1}} => 409 name_taken
			dev contracts.update {"name":"shop","image":"puppet:2"} => 409 contract_disabled
			dev contracts.update {"name":"shop","enable":true} => ok
			bob shop.do {} => ok ~ "version":2`,
		"listeners follow the ABI": `
			dev contracts.create {"name":"b",$image,"abi":{"abi":1,"notifications":[{"contract":"shop","action":"do"}]}} => ok
			dev contracts.create {"name":"a",$image,"abi":{"abi":1,"notifications":[{"contract":"shop","action":"do"}]}} => ok
			dev contracts.update {"name":"a","image":"puppet:2"} => ok
			show contracts/listeners:shop:do => ["a","b"]
			dev contracts.disable {"name":"b"} => ok
			bob shop.do {"notify":["b"]} => 409 contract_disabled
			dev contracts.update {"name":"b","abi":{"abi":1},"enable":true,"allow_breaking":true} => ok
			show contracts/listeners:shop:do => ["a"]
			dev contracts.update {"name":"a","abi":{"abi":1},"allow_breaking":true} => ok
			show contracts/listeners:shop:do => absent`,
	})
}

func TestPolicies(t *testing.T) {
	validators := builtintest.Repeat(4, `admin! accounts.create {"name":"v%[1]d","keys":[$pub(v%[1]d)],`+
		`"roles":[{"role":"contract_validator"}]} => ok`, "\n")
	builtintest.Play(t, shop+"\n"+validators, map[string]string{
		"one that cannot be met is refused": `
			dev! contracts.update {"name":"shop","policy":"majority_with_one_of"} => 400 invalid_policy
			dev! contracts.update {"name":"shop","policy":"majority","validators":["v0"]} => 400 invalid_policy
			dev! contracts.update {"name":"shop","validators":["v0"]} => 400 invalid_policy
			dev! contracts.update {"name":"shop","policy":"majority_with_one_of","validators":["v0","bob"]} => 409 policy_unmeetable ~ bob
			dev! contracts.update {"name":"shop","policy":"majority_with_one_of","validators":["v1","v0","v1"]} => ok
			dev! contracts.update {"name":"shop","image":"puppet:2"} => ok
			show contracts/contract:shop => "policy":"majority_with_one_of","validators":["v0","v1"]
			dev! contracts.update {"name":"shop","policy":"majority"} => ok
			show contracts/contract:shop => "policy":"majority"}`,
		"the default is majority": `
			dev contracts.create {"name":"new",$image,"abi":{"abi":1}} => 403 signature_required
			dev! contracts.create {"name":"new",$image,"abi":{"abi":1}} => contract_created +quorum ~ "policy":"majority"
			dev contracts.update {"name":"shop","image":"puppet:2"} => contract_updated ~ "policy":"any"`,
		"an open contract changes with an API key": `
			dev contracts.create {"name":"new",$image,"abi":{"abi":1},"policy":"any"} => contract_created
			dev contracts.update {"name":"new","image":"puppet:2"} => contract_updated
			dev contracts.disable {"name":"new"} => contract_disabled`,
		"a guarded one needs a signature and a quorum, coming and going": `
			dev contracts.create {"name":"new",$image,"abi":{"abi":1},"policy":"majority"} => 403 signature_required
			dev contracts.update {"name":"shop","policy":"majority"} => 403 signature_required
			dev! contracts.update {"name":"shop","policy":"majority"} => contract_updated +quorum
			bob shop.do {} => +quorum
			dev contracts.update {"name":"shop","image":"puppet:2"} => 403 signature_required
			dev contracts.update {"name":"shop","policy":"any"} => 403 signature_required
			dev contracts.disable {"name":"shop"} => 403 signature_required
			dev! contracts.disable {"name":"shop"} => contract_disabled +quorum
			dev contracts.update {"name":"shop","policy":"any","enable":true} => 403 signature_required
			dev! contracts.update {"name":"shop","policy":"any","enable":true} => contract_updated +quorum
			show contracts/guarded:shop => absent
			bob shop.do {} => nothing`,
	})
}
