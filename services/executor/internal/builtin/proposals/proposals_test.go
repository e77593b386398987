package proposals_test

import (
	"testing"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/builtin/builtintest"
)

const people = `
	admin accounts.create {"name":"alice","keys":[$api(alice),$pub(alice)]} => ok
	admin accounts.create {"name":"bob","keys":[$api(bob),$pub(bob)]} => ok
	admin accounts.create {"name":"carol","keys":[$api(carol),$pub(carol)]} => ok
	admin accounts.create {"name":"dave","keys":[$api(dave),$pub(dave)]} => ok
	admin accounts.create {"name":"fund","control":{"threshold":2,"accounts":["carol","alice","bob"]},"roles":[{"role":"contract_developer"}]} => account_created role_granted control_set`

const (
	note      = `{"contract":"sys.accounts","action":"set_data","args":{"key":"k","value":1}}`
	propose   = `proposals.propose {"account":"fund","actions":[` + note + `]}`
	proposeOf = `proposals.propose {"account":"fund","actions":[{"contract":`
	validator = `admin accounts.create {"name":"v1","keys":[$pub(v1)],"roles":[{"role":"contract_validator"}]} => ok`
	// approveLast is what one controlled account proposes in order to approve for another.
	approveLast = `"actions":[{"contract":"sys.proposals","action":"approve","args":{"id":$proposal()}}]}`
)

func TestProposals(t *testing.T) {
	builtintest.Play(t, people, map[string]string{
		"two of three act, once": `
			dave ` + propose + ` => 403 not_controller
			admin ` + propose + ` => 403 not_controller
			alice ` + propose + ` => proposal_created ~ "calls":["sys.accounts/set_data"]
			alice! proposals.approve {"id":$proposal()} => proposal_approved
			dave proposals.approve {"id":$proposal()} => 403 not_controller
			show accounts/data:fund:k => absent
			bob proposals.approve {"id":$proposal()} => proposal_approved proposal_executed data_set
			show accounts/data:fund:k => 1
			carol proposals.approve {"id":$proposal()} => 409 proposal_closed ~ executed
			fund accounts.set_data {"key":"k","value":2} => 403 key_revoked`,
		"what is proposed is checked": `
			alice proposals.propose {"account":"bob","actions":[` + note + `]} => 409 not_controlled
			alice proposals.propose {"account":"fund","actions":[]} => 400 invalid_args
			alice ` + proposeOf + `"nothing","action":"x"}]} => 404 unknown_contract
			alice ` + proposeOf + `"sys.accounts","action":"set_data"}]} => 400 invalid_args
			alice proposals.propose {"account":"fund","expires":"2026-01-01T00:00:00Z","actions":[` + note + `]} => 400 invalid_proposal
			alice proposals.propose {"account":"fund","expires":"2026-05-01T00:00:00Z","actions":[` + note + `]} => 400 invalid_proposal
			alice ` + propose + ` => ok
			alice proposals.rehearse {"id":$proposal()} => 400 dry_run_only`,
		"withdrawal, cancelling and expiry": `
			alice ` + propose + ` => ok
			bob proposals.withdraw {"id":$proposal()} => 403 not_approved
			alice proposals.withdraw {"id":$proposal()} => approval_withdrawn
			bob proposals.approve {"id":$proposal()} => proposal_approved
			bob proposals.cancel {"id":$proposal()} => 403 not_proposer
			alice proposals.cancel {"id":$proposal()} => proposal_cancelled
			carol proposals.approve {"id":$proposal()} => 409 proposal_closed ~ cancelled
			alice ` + propose + ` => ok
			wait 168h
			bob proposals.approve {"id":$proposal()} => 409 proposal_closed ~ expired`,
		"a refusal leaves it open": `
			alice ` + proposeOf + `"sys.groups","action":"create","args":{"name":"g","members":["erin"]}}]} => ok
			bob proposals.approve {"id":$proposal()} => 404 unknown_account
			admin accounts.create {"name":"erin"} => ok
			alice proposals.approve {"id":$proposal()} => proposal_approved
			bob proposals.approve {"id":$proposal()} => proposal_approved proposal_executed group_created`,
		"an approval falls with its key": `
			alice ` + propose + ` => ok
			alice! accounts.revoke_key {"account":"alice","key_id":$apiID(alice)} => ok
			bob proposals.approve {"id":$proposal()} => proposal_approved
			alice! proposals.approve {"id":$proposal()} => proposal_approved proposal_executed data_set`,
		"also if another takes its id": `
			alice ` + propose + ` => ok
			alice! accounts.add_key {"account":"alice","replaces":$apiID(alice),"key":{"id":$apiID(alice),"public_key":$key(x)}} => ok
			bob proposals.approve {"id":$proposal()} => proposal_approved`,
		"a change of control supersedes": `
			alice ` + propose + ` => ok
			alice ` + proposeOf + `"sys.accounts","action":"set_control","args":{"account":"fund","control":{"threshold":1,"accounts":["bob","dave"]}}}]} => ok
			bob proposals.approve {"id":$proposal()} => proposal_approved proposal_executed control_set
			bob proposals.approve {"id":$proposal(1)} => 409 proposal_closed ~ superseded
			alice ` + propose + ` => 403 not_controller
			dave ` + propose + ` => proposal_created proposal_executed data_set
			dave ` + proposeOf + `"sys.accounts","action":"add_key","args":{"account":"fund","key":$api(fund)}}]} => 409 controlled_account
			dave ` + proposeOf + `"sys.accounts","action":"set_control","args":{"account":"fund","keys":[$api(fund)]}}]} => ok
			fund accounts.set_data {"key":"k","value":2} => ok
			dave ` + propose + ` => 409 not_controlled`,
		"admins cannot take it": `
			admin accounts.add_key {"account":"fund","key":$api(fund)} => 409 controlled_account
			admin accounts.set_control {"account":"fund","control":{"threshold":1,"accounts":["admin"]}} => 409 controlled_account
			admin accounts.grant_role {"account":"fund","role":"admin"} => ok
			sys!recovery accounts.reset_admin {"account":"fund","keys":[$api(fund)]} => 409 controlled_account
			admin accounts.add_key {"account":"alice","key":$pub(x)} => key_added controller_rekeyed
			alice!x ` + propose + ` => 403 controller_rekeyed
			admin accounts.set_control {"account":"bob","control":{"threshold":1,"accounts":["admin"]}} => ok
			carol ` + propose + ` => ok
			admin proposals.propose {"account":"bob",` + approveLast + ` => 403 controller_rekeyed
			wait 168h
			alice!x ` + propose + ` => ok`,
		"nor by waiting, whatever keys theirs add": `
			admin accounts.add_key {"account":"alice","key":$pub(x)} => ok
			admin accounts.add_key {"account":"bob","key":$pub(y)} => ok
			admin accounts.add_key {"account":"carol","key":$pub(z)} => ok
			bob!y accounts.revoke_key {"account":"bob","key_id":$pubID(y)} && accounts.add_key {"account":"bob","key":$pub(y2)} => ok
			bob!y2 accounts.set_data {"key":"signing_key","value":$key(y3)} => ok
			admin accounts.add_key {"account":"bob","key":$pub(y3)} => ok
			carol!z accounts.set_control {"account":"carol","control":{"threshold":1,"accounts":["admin"]}} => ok
			wait 168h
			alice!x ` + propose + ` => ok
			bob!y2 proposals.approve {"id":$proposal()} => 403 controller_rekeyed ~ of its own
			bob!y3 proposals.approve {"id":$proposal()} => 403 controller_rekeyed ~ of its own
			admin proposals.propose {"account":"carol",` + approveLast + ` => 403 controller_rekeyed ~ of its own
			bob proposals.approve {"id":$proposal()} => proposal_approved proposal_executed data_set`,
		"nor by giving keys just before the control is set again": `
			alice ` + proposeOf + `"sys.accounts","action":"set_control","args":{"account":"fund","control":{"threshold":2,"accounts":["alice","bob","carol"]}}}]} => ok
			admin accounts.add_key {"account":"alice","key":$pub(x)} => ok
			bob proposals.approve {"id":$proposal()} => proposal_approved proposal_executed control_set
			alice!x ` + propose + ` => 403 controller_rekeyed`,
		"a key that a controller asks for is its own": `
			admin accounts.create {"name":"erin","keys":[$api(erin)]} && accounts.create {"name":"purse","control":{"threshold":1,"accounts":["erin"]}} => ok
			` + validator + `
			erin accounts.set_data {"key":"signing_key","value":$key(erin)} => ok
			admin! accounts.add_key {"account":"erin","key":$pub(erin)} => ok
			wait 168h
			erin! proposals.propose {"account":"purse","actions":[` + note + `]} => proposal_created proposal_executed data_set +quorum`,
		"replacing keys does not lock it for good": `
			admin accounts.create {"name":"finn"} && accounts.create {"name":"purse","control":{"threshold":1,"accounts":["finn"]}} => 400 invalid_control ~ has a key
			admin accounts.create {"name":"erin","keys":[$api(erin)]} && accounts.create {"name":"purse","control":{"threshold":1,"accounts":["erin"]}} => ok
			admin accounts.add_key {"account":"erin","replaces":$apiID(erin),"key":$pub(x)} => 403 controller_rekeyed ~ last controller
			admin accounts.set_control {"account":"erin","control":{"threshold":1,"accounts":["bob"]}} => 403 controller_rekeyed ~ last controller
			erin accounts.add_key {"account":"erin","replaces":$apiID(erin),"key":$pub(x)} => ok
			erin!x proposals.propose {"account":"purse","actions":[` + note + `]} => proposal_created proposal_executed data_set
			admin accounts.revoke_key {"account":"erin","key_id":$pubID(x)} => ok`,
		"the other controllers can confirm a new key": `
			admin accounts.add_key {"account":"alice","key":$pub(x)} => ok
			bob ` + proposeOf + `"sys.accounts","action":"set_control","args":{"account":"fund","control":{"threshold":2,"accounts":["alice","bob","carol"]}}}]} => ok
			carol proposals.approve {"id":$proposal()} => ok
			alice!x ` + propose + ` => ok`,
		"a control is not used in the transaction that sets it": `
			admin accounts.set_control {"account":"dave","control":{"threshold":1,"accounts":["admin"]}} && proposals.propose {"account":"dave","actions":[` + note + `]} => 409 control_too_new`,
		"nesting": `
			admin accounts.create {"name":"joint","control":{"threshold":2,"accounts":["dave","fund"]}} => ok
			dave proposals.propose {"account":"joint","actions":[` + note + `]} => ok
			alice proposals.approve {"id":$proposal()} => 403 not_controller
			alice proposals.propose {"account":"fund",` + approveLast + ` => proposal_created
			bob proposals.approve {"id":$proposal()} => proposal_approved proposal_executed proposal_approved proposal_executed data_set
			show accounts/data:joint:k => 1
			admin accounts.create {"name":"third","control":{"threshold":1,"accounts":["joint"]}} => ok
			admin accounts.create {"name":"fourth","control":{"threshold":1,"accounts":["third"]}} => 400 invalid_control ~ chain
			dave accounts.set_control {"account":"dave","control":{"threshold":1,"accounts":["joint"]}} => 400 invalid_control ~ own controller`,
		"a controller resigns": `
			alice ` + propose + ` => ok
			alice accounts.resign {"account":"fund"} => controller_resigned
			alice proposals.approve {"id":$proposal()} => 403 not_controller
			bob proposals.approve {"id":$proposal()} => proposal_approved`,
		"a contract moves, and is upgraded only as it was approved": `
			admin contracts.create {"name":"shop",$image,"abi":{"abi":1}} => ok
			alice contracts.offer {"name":"shop","to":"alice"} => 403 not_owner
			admin contracts.offer {"name":"shop","to":"fund"} => contract_offered
			alice contracts.accept {"name":"shop"} => 403 not_offered
			alice ` + proposeOf + `"sys.contracts","action":"accept","args":{"name":"shop"}}]} => ok
			admin contracts.update {"name":"shop","scratch":true} => ok
			bob proposals.approve {"id":$proposal()} => 409 proposal_outdated
			alice ` + proposeOf + `"sys.contracts","action":"accept","args":{"name":"shop"}}]} => ok
			bob proposals.approve {"id":$proposal()} => proposal_approved proposal_executed contract_transferred
			admin contracts.update {"name":"shop","scratch":false} => 403 not_owner
			alice ` + proposeOf + `"sys.contracts","action":"update","args":{"name":"shop","scratch":false}}]} => ok
			bob proposals.approve {"id":$proposal()} => proposal_approved proposal_executed contract_updated`,
		"a contract for signed calls wants signed approvals": `
			admin contracts.create {"name":"shop",$image,"signed_only":true,"abi":{"abi":1,"actions":{"do":{}}}} => ok
			alice ` + proposeOf + `"shop","action":"do"}]} => ok
			bob! proposals.approve {"id":$proposal()} => 403 signature_required
			alice! proposals.approve {"id":$proposal()} => proposal_approved
			bob! proposals.approve {"id":$proposal()} => proposal_approved proposal_executed`,
		"with validators only signatures count": `
			alice ` + propose + ` => ok
			` + validator + `
			bob proposals.approve {"id":$proposal()} => 403 signature_required
			bob! proposals.approve {"id":$proposal()} => proposal_approved +quorum
			carol! proposals.approve {"id":$proposal()} => proposal_approved proposal_executed data_set +quorum
			alice ` + propose + ` => 403 signature_required
			alice! ` + proposeOf + `"sys.contracts","action":"create","args":{"name":"shop",$image,"abi":{"abi":1}}}]} => ok
			bob! proposals.approve {"id":$proposal()} => proposal_approved proposal_executed contract_created +quorum`,
		"a key approves only within its scope": `
			alice accounts.add_key {"account":"alice","key":{"public_key":$key(narrow),"scope":["sys.proposals","sys.groups"]}} => ok
			alice!narrow ` + propose + ` => 403 out_of_scope
			bob ` + propose + ` => ok
			alice!narrow proposals.approve {"id":$proposal()} => 403 out_of_scope
			alice!narrow ` + proposeOf + `"sys.groups","action":"create","args":{"name":"g"}}]} => ok
			admin accounts.create {"name":"joint","control":{"threshold":2,"accounts":["dave","fund"]}} => ok
			alice!narrow ` + proposeOf + `"sys.proposals","action":"propose","args":{"account":"joint","actions":[` + note + `]}}]} => 403 out_of_scope
			dave proposals.propose {"account":"joint","actions":[` + note + `]} => ok
			alice!narrow proposals.propose {"account":"fund",` + approveLast + ` => 403 out_of_scope`,
		"expiring keys alone hand on no control": `
			admin accounts.create {"name":"purse","control":{"threshold":1,"accounts":["alice"]}} => ok
			alice accounts.add_key {"account":"alice","key":{"public_key":$key(brief),"expires":"2026-02-01T00:00:00Z"}} => ok
			alice!brief proposals.propose {"account":"purse","actions":[` + note + `]} => ok
			alice!brief proposals.propose {"account":"purse","actions":[{"contract":"sys.accounts","action":"set_control","args":{"account":"purse","keys":[$api(purse)]}}]} => 403 limited_key`,
	})
}

func TestTheFirstRulesHaveNoProposals(t *testing.T) {
	builtintest.PlayUnder(t, ledger.FirstRules, "", map[string]string{"unknown": `
		admin ` + propose + ` => 404 unknown_contract
		admin accounts.create {"name":"fund","control":{"threshold":1,"accounts":["admin"]}} => 400 invalid_args`})
}
