package accounts_test

import (
	"testing"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/builtin/builtintest"
)

const (
	login = `{"id":"sso","oidc":{"issuer":"https://id.example","subject":"u1"}}`
	// generator is the base point of P-256, and offCurve that point with its last byte changed.
	generator = `"BGsX0fLhLEJH+Lzm5WOkQPJ3A32BLeszoPShOUXYmMKWT+NC4v4af5uO5+tKfA+eFivOM1drMV7Oy7ZAaDe/UfU="`
	offCurve  = `"BGsX0fLhLEJH+Lzm5WOkQPJ3A32BLeszoPShOUXYmMKWT+NC4v4af5uO5+tKfA+eFivOM1drMV7Oy7ZAaDe/UfQ="`
	february  = `"expires":"2026-02-01T00:00:00Z"`
)

func TestLimitedKeys(t *testing.T) {
	builtintest.Play(t, people, map[string]string{
		"expiry": `
			alice accounts.add_key {"account":"alice","key":{"public_key":$key(k),"expires":"2026-01-01T00:00:00Z"}} => 400 invalid_key
			alice accounts.add_key {"account":"alice","key":{"public_key":$key(k),` + february + `}} => key_added
			alice!k accounts.set_data {"key":"a","value":1} => ok
			wait 720h
			alice!k accounts.set_data {"key":"a","value":1} => 403 key_expired`,
		"scope": `
			alice accounts.add_key {"account":"alice","key":{"public_key":$key(k),"scope":[]}} => 400 invalid_key
			alice accounts.add_key {"account":"alice","key":{"public_key":$key(k),"scope":["token/*"]}} => 400 invalid_key
			alice accounts.add_key {"account":"alice","key":{"public_key":$key(k),"scope":["sys.accounts/set_data","sys.groups"]}} => ok
			alice!k accounts.set_data {"key":"a","value":1} && groups.create {"name":"g"} => ok
			alice!k accounts.set_data {"key":"a","value":1} && accounts.delete_data {"key":"a"} => 403 out_of_scope
			alice!k accounts.add_key {"account":"alice","key":$api(x)} => 403 out_of_scope`,
		"no key widens itself": `
			alice accounts.add_key {"account":"alice","key":{"public_key":$key(k),"scope":["sys.accounts"],` + february + `}} => ok
			alice!k accounts.add_key {"account":"alice","key":$api(x)} => 403 limited_key
			alice!k accounts.add_key {"account":"alice","key":{"public_key":$key(x),` + february + `}} => 403 limited_key
			alice!k accounts.add_key {"account":"alice","key":{"public_key":$key(x),"scope":["sys.accounts"]}} => 403 limited_key
			alice!k accounts.revoke_key {"account":"alice","key_id":$pubID(k)} && accounts.add_key {"account":"alice","key":$api(x)} => 403 limited_key
			alice!k accounts.set_control {"account":"alice","control":{"threshold":1,"accounts":["bob"]}} => 403 limited_key
			alice!k accounts.add_key {"account":"alice","key":{"public_key":$key(x),"scope":["sys.accounts/set_data"],` + february + `}} => ok`,
		"nor does an admin's": `
			admin accounts.add_key {"account":"admin","key":{"public_key":$key(k),` + february + `}} => ok
			admin!k accounts.create {"name":"carol","keys":[$api(carol)]} => ok
			admin!k accounts.create {"name":"dave","keys":[$api(dave)],"roles":[{"role":"admin"}]} => 403 limited_key
			admin!k accounts.grant_role {"account":"carol","role":"admin"} => 403 limited_key
			admin!k accounts.add_key {"account":"bob","key":$api(x)} => 403 limited_key
			admin! accounts.revoke_key {"account":"admin","key_id":$apiID(admin)} => ok
			admin! accounts.revoke_key {"account":"admin","key_id":$pubID(admin)} => 409 last_admin
			admin! accounts.set_control {"account":"admin","control":{"threshold":1,"accounts":["bob"]}} => 409 last_admin`,
		"P-256, which no validator votes with": `
			bob accounts.add_key {"account":"bob","key":{"public_key":` + offCurve + `}} => 400 invalid_key
			bob accounts.add_key {"account":"bob","key":{"public_key":` + generator + `}} => key_added
			admin accounts.grant_role {"account":"bob","role":"contract_validator"} => 409 validator_needs_key
			bob accounts.add_key {"account":"bob","key":{"public_key":$key(k),` + february + `}} => ok
			admin accounts.grant_role {"account":"bob","role":"contract_validator"} => 409 validator_needs_key ~ no expiry`,
		"a login gives itself no other way in": `
			admin accounts.create {"name":"carol","roles":[{"role":"admin"}],"keys":[{"id":$apiID(carol),"oidc":{"issuer":"https://id.example","subject":"c"}}]} => ok
			carol accounts.add_key {"account":"carol","key":$pub(carol)} => 403 limited_key
			carol accounts.set_control {"account":"carol","control":{"threshold":1,"accounts":["bob"]}} => 403 limited_key
			carol accounts.add_key {"account":"bob","key":$pub(bob)} => key_added
			carol accounts.grant_role {"account":"bob","role":"admin"} => role_granted`,
		"a login has one account": `
			alice accounts.add_key {"account":"alice","key":` + login + `} => 403 missing_role
			admin accounts.add_key {"account":"alice","key":{"oidc":{"issuer":"id.example","subject":"u1"}}} => 400 invalid_key
			admin accounts.add_key {"account":"alice","key":` + login + `} => key_added
			admin accounts.add_key {"account":"bob","key":` + login + `} => 409 login_in_use
			alice accounts.revoke_key {"account":"alice","key_id":"sso"} => ok
			admin accounts.add_key {"account":"bob","key":` + login + `} => ok`,
	})
	builtintest.PlayUnder(t, ledger.FirstRules, people, map[string]string{"the first rules know none of it": `
		admin accounts.add_key {"account":"bob","key":` + login + `} => 400 invalid_args
		admin accounts.create {"name":"carol","keys":[{"public_key":$key(k),"scope":null}]} => 400 invalid_args
		admin accounts.add_key {"account":"bob","key":{"public_key":` + generator + `}} => 400 invalid_key
		admin accounts.create_organisation {"name":"acme"} => 404 unknown_action`})
}

func TestOrganisations(t *testing.T) {
	const acme = people + `
		alice accounts.create_organisation {"name":"acme"} => 403 missing_role
		admin accounts.create_organisation {"name":"acme"} => account_created organisation_created
		admin accounts.create {"name":"max","keys":[$api(max),$pub(max)],"organisation":"acme"} => account_created key_added key_added member_added
		admin accounts.create {"name":"ann","keys":[$api(ann),$pub(ann)],"organisation":"acme","organisation_roles":[{"role":"admin"}]} => ok
		show accounts/organisation:acme => "admins":["ann"],"member_count":2`
	builtintest.Play(t, acme, map[string]string{
		"its admins create accounts and name roles": `
			max accounts.create {"name":"acme.joe","organisation":"acme"} => 403 not_organisation_admin
			ann accounts.create {"name":"joe","organisation":"acme"} => 400 invalid_name
			ann accounts.create {"name":"acme.joe"} => 403 missing_role
			ann accounts.create {"name":"acme.joe","organisation":"acme","roles":[{"role":"admin"}]} => 403 missing_role
			ann accounts.create {"name":"acme.joe","organisation":"acme","keys":[` + login + `]} => ok
			ann accounts.grant_organisation_role {"account":"acme.joe","role":"Buyer"} => 400 invalid_role
			ann accounts.grant_organisation_role {"account":"acme.joe","role":"buyer"} => organisation_role_granted
			show accounts/member:acme:acme.joe => {"roles":[{"role":"buyer"}]}
			ann accounts.grant_organisation_role {"account":"bob","role":"buyer"} => 404 not_member
			ann accounts.revoke_organisation_role {"account":"acme.joe","role":"buyer"} => organisation_role_revoked
			ann accounts.add_key {"account":"max","key":$api(x)} => key_added
			ann accounts.add_key {"account":"bob","key":$api(x)} => 403 missing_role`,
		"the ledger's admins are kept out": `
			admin accounts.add_key {"account":"max","key":$api(x)} => 403 not_organisation_admin
			admin accounts.add_key {"account":"acme","key":$api(x)} => 403 not_organisation_admin
			admin accounts.revoke_key {"account":"max","key_id":$apiID(max)} => 403 not_organisation_admin
			admin accounts.set_control {"account":"max","control":{"threshold":1,"accounts":["admin"]}} => 403 not_organisation_admin
			admin accounts.create {"name":"acme.spy","organisation":"acme"} => 403 not_organisation_admin
			admin accounts.add_member {"organisation":"acme","account":"bob"} => 403 not_organisation_admin
			admin accounts.remove_member {"organisation":"acme","account":"max"} => 403 not_organisation_admin
			admin accounts.grant_organisation_role {"account":"max","role":"admin"} => 403 not_organisation_admin
			admin accounts.grant_role {"account":"max","role":"admin"} => ok
			sys!recovery accounts.reset_admin {"account":"max","keys":[$api(x)]} => 403 not_organisation_admin
			admin accounts.revoke_role {"account":"max","role":"admin"} => ok
			admin accounts.grant_role {"account":"max","role":"contract_validator"} => ok
			sys!recovery accounts.recover {"validators":[{"name":"max","public_key":$key(x)}]} => 409 name_taken`,
		"it keeps an admin": `
			ann accounts.revoke_organisation_role {"account":"ann","role":"admin"} => 409 last_admin
			ann accounts.grant_organisation_role {"account":"ann","role":"admin","until":"2030-01-01T00:00:00Z"} => 409 last_admin
			ann accounts.remove_member {"organisation":"acme","account":"ann"} => 409 last_admin
			ann accounts.set_control {"account":"acme","control":{"threshold":2,"accounts":["ann","max"]}} => ok
			ann accounts.revoke_organisation_role {"account":"ann","role":"admin"} => ok
			ann accounts.add_key {"account":"max","key":$api(x)} => 403 not_organisation_admin
			ann proposals.propose {"account":"acme","actions":[{"contract":"sys.accounts","action":"create","args":{"name":"acme.joe","organisation":"acme"}}]} => ok
			max proposals.approve {"id":$proposal()} => proposal_approved proposal_executed account_created member_added`,
		"joining takes both sides": `
			bob accounts.add_member {"organisation":"acme","account":"bob"} => 403 not_invited
			ann accounts.add_member {"organisation":"acme","account":"bob"} => member_invited
			ann accounts.add_member {"organisation":"acme","account":"bob"} => member_invited
			ann accounts.remove_member {"organisation":"acme","account":"bob"} => invitation_withdrawn
			bob accounts.add_member {"organisation":"acme","account":"bob"} => 403 not_invited
			ann accounts.add_member {"organisation":"acme","account":"bob"} => member_invited
			bob accounts.add_member {"organisation":"acme","account":"bob"} => member_added
			ann accounts.remove_member {"organisation":"acme","account":"bob"} => member_removed
			show accounts/member:acme:bob => absent
			bob accounts.add_member {"organisation":"acme","account":"bob"} => 403 not_invited
			admin accounts.add_key {"account":"bob","key":$api(x)} => ok`,
		"with validators an admin must be able to sign": `
			admin accounts.create_organisation {"name":"old"} && accounts.create {"name":"olga","keys":[$api(olga)],"organisation":"old","organisation_roles":[{"role":"admin"}]} => ok
			olga accounts.set_data {"key":"signing_key","value":$key(olga)} => ok
			admin accounts.add_key {"account":"olga","key":$pub(olga)} => 403 not_organisation_admin
			admin accounts.create {"name":"v1","keys":[$pub(v1)],"roles":[{"role":"contract_validator"}]} => ok
			admin! accounts.add_key {"account":"olga","key":$pub(x)} => 403 not_organisation_admin
			alice! accounts.add_key {"account":"olga","key":$pub(olga)} => 403 missing_role
			admin! accounts.add_key {"account":"olga","key":$pub(olga)} => requested_key_added key_added +quorum
			olga! accounts.create {"name":"old.joe","keys":[$api(old.joe)],"organisation":"old"} => ok
			old.joe accounts.set_data {"key":"signing_key","value":$key(x)} => ok
			admin! accounts.add_key {"account":"old.joe","key":$pub(x)} => 403 not_organisation_admin
			admin! accounts.create_organisation {"name":"new"} && accounts.create {"name":"nina","keys":[$api(nina)],"organisation":"new","organisation_roles":[{"role":"admin"}]} => ok
			show accounts/organisation:new => "admins":[]
			admin! accounts.add_key {"account":"nina","key":$pub(nina)} => key_added organisation_admins_changed +quorum`,
		"with validators its changes are signed": `
			admin accounts.create {"name":"v1","keys":[$pub(v1)],"roles":[{"role":"contract_validator"}]} => ok
			ann accounts.create {"name":"acme.joe","organisation":"acme"} => 403 signature_required
			ann accounts.grant_organisation_role {"account":"max","role":"buyer"} => 403 signature_required
			ann accounts.add_member {"organisation":"acme","account":"bob"} => 403 signature_required
			max accounts.set_control {"account":"max","control":{"threshold":1,"accounts":["bob"]}} => 403 signature_required
			ann! accounts.grant_organisation_role {"account":"max","role":"buyer"} => organisation_role_granted +quorum`,
	})
}
