package accounts_test

import (
	"strings"
	"testing"

	"github.com/indenture/indenture/services/executor/internal/builtin/builtintest"
)

const people = `
	admin accounts.create {"name":"alice","keys":[$api(alice),$pub(alice)]} => account_created key_added key_added
	admin accounts.create {"name":"bob","keys":[$api(bob)]} => account_created key_added`

func TestAccounts(t *testing.T) {
	builtintest.Play(t, people, map[string]string{
		"genesis runs once": `
			show accounts/account:admin => "roles":[{"role":"admin"},{"role":"contract_developer"}]
			admin accounts.genesis {"executor_key":$key(a),"recovery_key":$key(b),"admin_keys":[$api(a)]} => 403 genesis_only
			sys!executor accounts.genesis {"executor_key":$key(a),"recovery_key":$key(b),"admin_keys":[$api(a)]} => 403 genesis_only`,
		"only admins create accounts": `
			alice accounts.create {"name":"carol"} => 403 missing_role
			sys!executor accounts.create {"name":"carol"} => 403 missing_role
			admin accounts.create {"name":"carol","keys":[$api(carol)],"roles":[{"role":"admin"}]} => account_created key_added role_granted
			carol accounts.create {"name":"dave"} => account_created`,
		"names": `
			admin contracts.create {"name":"shop",$image,"abi":{"abi":1}} => ok
			admin accounts.create {"name":"alice"} => 409 name_taken
			admin accounts.create {"name":"shop"} => 409 name_taken ~ a contract is already named
			admin accounts.create {"name":"sys"} => 400 reserved_name
			admin accounts.create {"name":"sys.new"} => 400 reserved_name
			admin accounts.create {"name":""} => 400 invalid_name
			admin accounts.create {"name":"Carol"} => 400 invalid_name ~ lower-case
			admin accounts.create {"name":"zoë"} => 400 invalid_name
			admin accounts.create {"name":"a:b"} => 400 invalid_name
			admin accounts.create {"name":"a\u0000"} => 400 invalid_name
			admin accounts.create {"name":"carol","role":"admin"} => 400 invalid_args ~ unknown member
			admin accounts.create {"name":"` + strings.Repeat("c", 65) + `"} => 400 invalid_name
			admin accounts.create {"name":"` + strings.Repeat("c", 64) + `"} => ok
			admin accounts.create {"name":"system_1.a-b"} => ok`,
		"the ledger's own account never changes": `
			admin accounts.add_key {"account":"sys","key":$api(x)} => 403 reserved_name
			sys!executor accounts.revoke_key {"account":"sys","key_id":"recovery"} => 403 reserved_name
			admin accounts.grant_role {"account":"sys","role":"admin"} => 403 reserved_name`,
	})
}

func TestKeys(t *testing.T) {
	const zeros, short = `"AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="`, `"AAAA"`
	builtintest.Play(t, people, map[string]string{
		"an account and admins change its keys": `
			bob accounts.add_key {"account":"alice","key":$api(x)} => 403 missing_role
			bob accounts.revoke_key {"account":"alice","key_id":$apiID(alice)} => 403 missing_role
			bob accounts.add_key {"account":"bob","key":$pub(bob)} => key_added
			admin accounts.revoke_key {"account":"bob","key_id":$apiID(bob)} => key_revoked
			bob accounts.set_data {"key":"k","value":1} => 403 key_revoked
			bob! accounts.set_data {"key":"k","value":1} => ok
			admin accounts.revoke_key {"account":"bob","key_id":$apiID(bob)} => 404 unknown_key
			admin accounts.add_key {"account":"nobody","key":$api(x)} => 404 unknown_account`,
		"rotation is one step, and keeps the key's place": `
			alice accounts.add_key {"account":"alice","key":$api(new),"replaces":"none"} => 404 unknown_key
			alice accounts.add_key {"account":"alice","key":$pub(alice),"replaces":$apiID(alice)} => 409 key_exists
			alice accounts.add_key {"account":"alice","key":$api(new),"replaces":$apiID(alice)} => key_revoked key_added
			show accounts/account:alice => "keys":[$api(new),$pub(alice)]`,
		"a key's id defaults to the start of its hash": `
			bob accounts.add_key {"account":"bob","key":{"public_key":$key(bob)}} => key_added ~ "key_id":$pubID(bob)
			bob accounts.add_key {"account":"bob","key":{"id":"laptop","public_key":$key(bob)}} => 409 key_exists
			bob accounts.add_key {"account":"bob","key":{"id":$pubID(bob),"public_key":$key(other)}} => 409 key_exists
			bob accounts.add_key {"account":"bob","key":{"id":"laptop","public_key":$key(other)}} => key_added ~ "key_id":"laptop"`,
		"keys that cannot work, or that anybody can use": `
			bob accounts.add_key {"account":"bob","key":{}} => 400 invalid_key
			bob accounts.add_key {"account":"bob","key":{"public_key":$key(bob),"api_key_hash":"` +
			strings.Repeat("1", 64) + `"}} => 400 invalid_key
			bob accounts.add_key {"account":"bob","key":{"public_key":` + zeros + `}} => 400 invalid_key
			bob accounts.add_key {"account":"bob","key":{"public_key":` + short + `}} => 400 invalid_key
			bob accounts.add_key {"account":"bob","key":{"public_key":""}} => 400 invalid_key
			bob accounts.add_key {"account":"bob","key":{"public_key":"not base64"}} => 400 invalid_args
			bob accounts.add_key {"account":"bob","key":{"id":"My Key","public_key":$key(bob)}} => 400 invalid_key`,
		"a read-only key cannot send": `
			admin accounts.create {"name":"carol","keys":[{"public_key":$key(carol),"read_only":true}]} => ok
			carol! accounts.add_key {"account":"carol","key":$api(carol)} => 403 key_revoked`,
		"the most keys fit, and can still rotate": `
			admin accounts.create {"name":"carol","keys":[` + builtintest.Repeat(32, "$api(k%d)", ",") + `]} => ok
			admin accounts.add_key {"account":"carol","key":$api(x)} => 409 too_many_keys
			admin accounts.add_key {"account":"carol","key":$api(x),"replaces":$apiID(k31)} => ok`,
	})
}

func TestRoles(t *testing.T) {
	builtintest.Play(t, people, map[string]string{
		"admins grant and revoke": `
			alice accounts.grant_role {"account":"alice","role":"admin"} => 403 missing_role
			admin accounts.grant_role {"account":"alice","role":"owner"} => 400 unknown_role ~ contract_developer
			admin accounts.grant_role {"account":"nobody","role":"admin"} => 404 unknown_account
			admin accounts.grant_role {"account":"alice","role":"admin"} => role_granted
			alice accounts.grant_role {"account":"bob","role":"admin"} => role_granted
			bob accounts.revoke_role {"account":"alice","role":"admin"} => role_revoked
			alice accounts.revoke_role {"account":"bob","role":"admin"} => 403 missing_role
			bob accounts.revoke_role {"account":"alice","role":"admin"} => 404 role_not_held`,
		"a role holds until its time, and a new grant replaces it": `
			admin accounts.grant_role {"account":"alice","role":"admin","until":"2026-01-02T03:04:05Z"} => 400 invalid_until
			admin accounts.grant_role {"account":"alice","role":"admin","until":"0001-01-01T00:00:00Z"} => 400 invalid_args
			admin accounts.grant_role {"account":"alice","role":"admin","until":"9999-12-31T23:59:59-01:00"} => 400 invalid_until
			admin accounts.grant_role {"account":"alice","role":"admin","until":"2026-01-02T06:04:05+02:00"} => ok
			show accounts/account:alice => "roles":[{"role":"admin","until":"2026-01-02T04:04:05Z"}]
			wait 59m59s
			alice accounts.create {"name":"carol"} => ok
			wait 1s
			alice accounts.create {"name":"dave"} => 403 missing_role
			admin accounts.grant_role {"account":"alice","role":"admin"} => ok
			show accounts/account:alice => "roles":[{"role":"admin"}]`,
		"the last admin stays": `
			admin accounts.revoke_role {"account":"admin","role":"admin"} => 409 last_admin
			admin accounts.grant_role {"account":"admin","role":"admin","until":"2040-01-01T00:00:00Z"} => 409 last_admin
			admin accounts.revoke_key {"account":"admin","key_id":$pubID(admin)} => ok
			admin accounts.revoke_key {"account":"admin","key_id":$apiID(admin)} => 409 last_admin
			admin accounts.add_key {"account":"admin","key":{"public_key":$key(x),"read_only":true},"replaces":$apiID(admin)} => 409 last_admin`,
		"an admin who expires or cannot write is no successor": `
			admin accounts.grant_role {"account":"alice","role":"admin","until":"2040-01-01T00:00:00Z"} => ok
			admin accounts.create {"name":"keyless","roles":[{"role":"admin"}]} => ok
			alice accounts.revoke_role {"account":"admin","role":"admin"} => 409 last_admin
			alice accounts.add_key {"account":"keyless","key":$api(keyless)} => ok
			alice accounts.revoke_role {"account":"admin","role":"admin"} => ok
			keyless accounts.revoke_role {"account":"keyless","role":"admin"} => 409 last_admin`,
		"the ledger's keys replace an admin's lost ones": `
			admin accounts.reset_admin {"account":"admin","keys":[$api(new)]} => 403 ledger_key_required
			sys!executor accounts.reset_admin {"account":"alice","keys":[$api(new)]} => 409 not_admin
			sys!executor accounts.reset_admin {"account":"admin","keys":[]} => 400 invalid_args
			sys!executor accounts.reset_admin {"account":"admin","keys":[$api(new)]} => admin_reset key_revoked key_added
			show accounts/account:admin => "keys":[$pub(admin),$api(new)]
			sys!recovery accounts.reset_admin {"account":"admin","keys":[$pub(new)]} => admin_reset key_revoked key_added
			show accounts/account:admin => "keys":[$api(new),$pub(new)]`,
	})
}

func TestDataEntries(t *testing.T) {
	builtintest.Play(t, people, map[string]string{
		"each account has its own": `
			alice accounts.set_data {"key":"é/k","value":{"n":9007199254740993}} => data_set
			show accounts/data:alice:é/k => {"n":9007199254740993}
			bob accounts.delete_data {"key":"é/k"} => 404 unknown_data_entry
			bob accounts.set_data {"account":"alice","key":"é/k","value":1} => 400 invalid_args
			alice accounts.delete_data {"key":"é/k"} => data_deleted
			show accounts/data:alice:é/k => absent`,
		"limits": `
			alice accounts.set_data {"key":"","value":1} => 400 invalid_key
			alice accounts.set_data {"key":"a\u0000b","value":1} => 400 invalid_key ~ NUL
			alice accounts.set_data {"key":"k","value":null} => 400 invalid_value
			alice accounts.set_data {"key":"` + strings.Repeat("k", 257) + `","value":1} => 400 invalid_key
			alice accounts.set_data {"key":"k","value":"` + strings.Repeat("v", 65535) + `"} => 413 value_too_large
			alice accounts.set_data {"key":"` + strings.Repeat("k", 256) + `","value":"` + strings.Repeat("v", 65534) +
			`"} => ok`,
	})
}
