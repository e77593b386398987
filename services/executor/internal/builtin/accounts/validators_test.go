package accounts_test

import (
	"testing"

	"github.com/indenture/indenture/services/executor/internal/builtin/builtintest"
)

const appoint = `admin! accounts.create {"name":"v%[1]d","keys":[$pub(v%[1]d)],` +
	`"roles":[{"role":"contract_validator"}]} => ok`

// governed has the validators v0 to v3.
var governed = people + "\n" + builtintest.Repeat(4, appoint, "\n")

func TestTheFirstValidator(t *testing.T) {
	builtintest.Play(t, people, map[string]string{
		"needs no signature, and brings a warning": `
			admin accounts.grant_role {"account":"alice","role":"contract_validator"} => role_granted validators_changed ~ a set of 1 can lose no validator
			show accounts/validators => [{"name":"alice","public_key":$key(alice)}]
			admin accounts.revoke_role {"account":"alice","role":"contract_validator"} => 403 signature_required
			admin! accounts.revoke_role {"account":"alice","role":"contract_validator"} => role_revoked validators_changed +quorum
			show accounts/validators => absent
			admin accounts.grant_role {"account":"bob","role":"admin"} => role_granted`,
		"needs a key of its own, for good": `
			admin accounts.grant_role {"account":"bob","role":"contract_validator"} => 409 validator_needs_key
			admin accounts.grant_role {"account":"alice","role":"contract_validator","until":"2040-01-01T00:00:00Z"} => 400 invalid_until
			admin accounts.create {"name":"v","keys":[$pub(executor)],"roles":[{"role":"contract_validator"}]} => 409 validator_key_in_use
			admin accounts.create {"name":"v","keys":[$pub(recovery)],"roles":[{"role":"contract_validator"}]} => 409 validator_key_in_use`,
		"needs an admin who can sign": `
			admin accounts.revoke_key {"account":"admin","key_id":$pubID(admin)} => ok
			admin accounts.grant_role {"account":"alice","role":"contract_validator"} => 409 last_admin ~ public key`,
		"cannot come from the recovery key": `
			sys!recovery accounts.recover {"validators":[{"name":"w","public_key":$key(w)}]} => 409 no_validators`,
	})
}

func TestGovernance(t *testing.T) {
	builtintest.Play(t, governed, map[string]string{
		"roles and public keys need a signature and a quorum": `
			admin accounts.grant_role {"account":"bob","role":"admin"} => 403 signature_required
			admin accounts.revoke_role {"account":"admin","role":"contract_developer"} => 403 signature_required
			admin accounts.create {"name":"carol","roles":[{"role":"admin"}]} => 403 signature_required
			admin accounts.create {"name":"carol","keys":[$pub(carol)]} => 403 signature_required
			alice accounts.add_key {"account":"alice","key":$pub(x)} => 403 signature_required
			alice accounts.add_key {"account":"alice","key":$api(x),"replaces":$pubID(alice)} => 403 signature_required
			alice accounts.revoke_key {"account":"alice","key_id":$pubID(alice)} => 403 signature_required
			admin! accounts.grant_role {"account":"bob","role":"admin"} => role_granted +quorum
			admin! accounts.revoke_role {"account":"bob","role":"admin"} => role_revoked +quorum
			admin! accounts.create {"name":"carol","keys":[$pub(carol)]} => account_created key_added +quorum
			alice! accounts.add_key {"account":"alice","key":$pub(x)} => key_added +quorum
			alice!x accounts.revoke_key {"account":"alice","key_id":$pubID(alice)} => key_revoked +quorum`,
		"an API key suffices for the rest": `
			admin accounts.create {"name":"carol","keys":[$api(carol)]} => account_created key_added
			carol accounts.add_key {"account":"carol","key":$api(x)} => key_added
			carol accounts.revoke_key {"account":"carol","key_id":$apiID(x)} => key_revoked
			carol accounts.set_data {"key":"k","value":1} => data_set`,
		"a forged call cannot give an API key to an account that only signs": `
			admin accounts.add_key {"account":"v0","key":$api(v0)} => 403 signature_required
			admin! accounts.add_key {"account":"v0","key":$api(v0)} => key_added +quorum`,
		"a contract cannot borrow its caller's authority": `
			admin contracts.create {"name":"relay","policy":"any",$image,"abi":{"abi":1,"actions":{"do":{}}}} => ok
			admin! relay.do {"inline":[{"contract":"sys.accounts","action":"grant_role","args":{"account":"bob","role":"admin"}}]} => 403 missing_role
			admin! accounts.grant_role {"account":"relay","role":"admin"} => 404 unknown_account
			sys!recovery relay.do {"inline":[{"contract":"sys.accounts","action":"recover","args":{"validators":[{"name":"w","public_key":$key(w)}]}}]} => 403 recovery_key_required`,
		"an admin who can sign stays": `
			admin! accounts.grant_role {"account":"bob","role":"admin"} => ok
			admin! accounts.revoke_key {"account":"admin","key_id":$pubID(admin)} => 409 last_admin
			admin! accounts.revoke_role {"account":"admin","role":"admin"} => 409 last_admin
			admin! accounts.add_key {"account":"bob","key":$pub(bob)} => ok
			admin! accounts.revoke_role {"account":"admin","role":"admin"} => ok`,
		"the executor's key no longer resets an admin": `
			sys!executor accounts.reset_admin {"account":"admin","keys":[$pub(executor)]} => 403 recovery_key_required
			sys!recovery accounts.reset_admin {"account":"admin","keys":[$pub(new)]} => admin_reset key_revoked key_added +quorum`,
	})
}

func TestTheValidatorSet(t *testing.T) {
	const guard = `admin! contracts.create {"name":"vault",$image,"abi":{"abi":1},"policy":"majority_with_one_of",` +
		`"validators":["v0","v1"]} => ok`
	builtintest.Play(t, governed, map[string]string{
		"warns below four": `
			admin! accounts.grant_role {"account":"alice","role":"contract_validator"} => ok ~ "result":{"warnings":[]}
			admin! accounts.revoke_role {"account":"v0","role":"contract_validator"} => ok ~ "result":{"warnings":[]}
			admin! accounts.revoke_role {"account":"v1","role":"contract_validator"} => ok ~ a set of 3 can lose no validator`,
		"a validator votes with its first public key": `
			v0! accounts.add_key {"account":"v0","key":$pub(spare)} => key_added +quorum
			v0! accounts.add_key {"account":"v0","key":$pub(new),"replaces":$pubID(v0)} => key_revoked key_added validators_changed +quorum
			show accounts/validators => [{"name":"v0","public_key":$key(new)},{"name":"v1"
			v1! accounts.add_key {"account":"v1","key":$pub(new),"replaces":$pubID(v1)} => 409 validator_key_in_use
			v1! accounts.revoke_key {"account":"v1","key_id":$pubID(v1)} => 409 validator_needs_key`,
		"one that a policy needs stays": guard + `
			admin! accounts.revoke_role {"account":"v0","role":"contract_validator"} => ok
			admin! accounts.revoke_role {"account":"v1","role":"contract_validator"} => 409 validator_needed ~ vault
			admin! contracts.update {"name":"vault","policy":"majority"} => ok
			admin! accounts.revoke_role {"account":"v1","role":"contract_validator"} => ok
			admin! accounts.revoke_role {"account":"v2","role":"contract_validator"} => ok
			admin! accounts.revoke_role {"account":"v3","role":"contract_validator"} => 409 validator_needed
			admin! contracts.disable {"name":"vault"} => ok
			admin! accounts.revoke_role {"account":"v3","role":"contract_validator"} => ok`,
		"has a largest size": builtintest.Repeat(60, `admin! accounts.create {"name":"w%[1]d","keys":[$pub(w%[1]d)],`+
			`"roles":[{"role":"contract_validator"}]} => ok`, "\n") + `
			admin! accounts.grant_role {"account":"alice","role":"contract_validator"} => 409 too_many_validators`,
		"only the recovery key replaces it, with no quorum": guard + `
			admin! accounts.recover {"validators":[{"name":"w","public_key":$key(w)}]} => 403 recovery_key_required
			sys!executor accounts.recover {"validators":[{"name":"w","public_key":$key(w)}]} => 403 recovery_key_required
			sys!recovery accounts.recover {"validators":[{"name":"w","public_key":$key(w)},{"name":"v3","public_key":$key(v3)}]} => account_created key_added role_granted role_revoked role_revoked role_revoked validators_recovered ~ contract vault names none of these
			show accounts/validators => [{"name":"v3","public_key":$key(v3)},{"name":"w","public_key":$key(w)}]
			show accounts/account:v0 => "keys":[$pub(v0)]}
			admin! contracts.update {"name":"vault","signed_only":true} => 409 policy_unmeetable
			admin! accounts.revoke_role {"account":"v3","role":"contract_validator"} => role_revoked validators_changed +quorum
			admin! contracts.update {"name":"vault","validators":["w"]} => ok`,
		"recovery gives a validator a new key, and no way into other accounts": `
			sys!recovery accounts.recover {"validators":[{"name":"alice","public_key":$key(new)}]} => 409 name_taken
			admin! accounts.grant_role {"account":"v1","role":"admin"} => ok
			sys!recovery accounts.recover {"validators":[{"name":"v1","public_key":$key(new)}]} => 409 name_taken
			sys!recovery accounts.recover {"validators":[{"name":"w","public_key":$key(a)},{"name":"w","public_key":$key(b)}]} => 400 invalid_args
			sys!recovery accounts.recover {"validators":[{"name":"w","public_key":$key(a)},{"name":"x","public_key":$key(a)}]} => 409 validator_key_in_use
			sys!recovery accounts.recover {"validators":[{"name":"w","public_key":""}]} => 400 invalid_key
			sys!recovery accounts.recover {"validators":[{"name":"a\u0000","public_key":$key(a)}]} => 400 invalid_name
			sys!recovery accounts.recover {"validators":[{"name":"v0","public_key":$key(new)}]} => ok
			show accounts/account:v0 => "keys":[$pub(new)],"roles":[{"role":"contract_validator"}]`,
	})
}

func TestTheFirstValidatorGuardsTheBundledContracts(t *testing.T) {
	const guarded = `
		show contracts/contract:token => "policy":"majority"
		show contracts/version:exchange:0000000002 => "policy":"majority","disabled":true
		show contracts/guarded:exchange => absent
		show contracts/contract:other => "policy":"any"
		bob token.do {} => +quorum
		admin! accounts.revoke_role {"account":"alice","role":"contract_validator"} => 409 validator_needed ~ token`
	builtintest.Play(t, people+`
		admin contracts.create {"name":"token",$image,"abi":{"abi":1,"actions":{"do":{}}}} => ok
		admin contracts.create {"name":"exchange",$image,"abi":{"abi":1}} => ok
		admin contracts.create {"name":"other",$image,"abi":{"abi":1}} => ok
		admin contracts.disable {"name":"exchange"} => ok`, map[string]string{
		"by a grant": `
			admin accounts.grant_role {"account":"alice","role":"contract_validator"} => role_granted validators_changed contract_updated contract_updated ~ "result":{"warnings"` + guarded,
		"by a new account, and only the first": `
			admin accounts.create {"name":"v","keys":[$pub(v)],"roles":[{"role":"contract_validator"}]} => ok
			show contracts/contract:token => "policy":"majority"
			admin! contracts.update {"name":"token","policy":"any"} => ok
			admin! accounts.grant_role {"account":"alice","role":"contract_validator"} => role_granted validators_changed +quorum`,
		"and nobody else can": `
			admin! contracts.guard_bundled {} => 403 not_owner
			admin token.do {"inline":[{"contract":"sys.contracts","action":"guard_bundled"}]} => 403 not_owner`,
	})
}

func TestANewSetOverlapsTheOld(t *testing.T) {
	const (
		add     = `accounts.create {"name":"w%[1]d","keys":[$pub(w%[1]d)],"roles":[{"role":"contract_validator"}]}`
		remove  = `accounts.revoke_role {"account":"v%[1]d","role":"contract_validator"}`
		rotate  = `accounts.add_key {"account":"v%[1]d","key":$pub(new%[1]d),"replaces":$pubID(v%[1]d)}`
		refused = " => 409 validators_overlap_too_small\n"
		ok      = " => ok\n"
	)
	all := func(count int, format string) string { return builtintest.Repeat(count, format, " && ") }
	builtintest.Play(t, governed, map[string]string{
		"when members join": "admin! " + all(3, add) + refused + "admin! " + all(2, add) + ok,
		"when they leave":   "admin! " + all(3, remove) + refused + "admin! " + all(1, remove) + ok,
		"when keys rotate":  "admin! " + all(2, rotate) + refused + "admin! " + all(1, rotate) + ok,
		"when one takes another's place": "admin! " + all(1, add) + " && " + all(1, remove) + refused +
			"admin! " + all(1, add) + ok + "admin! " + all(1, remove) + ok,
		"also by way of no set at all": "admin! " + all(4, remove) + " && " + all(4, add) + refused,
	})
	builtintest.Play(t, people+"\nadmin! "+all(4, add)+ok, map[string]string{
		"but the first set is free": `show accounts/validators => "w3"`,
	})
	builtintest.Play(t, people+"\n"+builtintest.Repeat(1, appoint, ""), map[string]string{
		"of one, whose key only it replaces": "admin! " + all(1, rotate) + refused + "v0! " + all(1, rotate) + ok,
		"of one, who cannot be swapped":      "admin! " + all(1, remove) + " && " + all(1, add) + refused,
	})
}
