package msps_test

import (
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/testkit/fabricca"
	"github.com/indenture/indenture/services/executor/internal/builtin/builtintest"
)

func TestWhoMaySetAnMSP(t *testing.T) {
	ca := fabricca.New("Org1MSP")
	plain := string(ca.Action("org1").Args)
	ca.Revoke(ca.Issue("User1", fabricca.Options{}))
	const governs = `
		admin accounts.create {"name":"boss","keys":[$api(boss),$pub(boss)],"organisation":"org1","organisation_roles":[{"role":"admin"}]} => ok`
	transcripts := map[string]string{
		"an admin, until the organisation governs itself": `
			clerk fabric.set_msp $plain => 403 missing_role
			admin fabric.set_msp $plain => msp_changed
			show fabric/organisation:org1 => "Org1MSP"` + governs + `
			admin fabric.set_msp $plain => 403 not_organisation_admin
			admin fabric.set_msp {"id":"Org1MSP","organisation":"org1"} => 403 not_organisation_admin
			clerk fabric.set_msp $plain => 403 not_organisation_admin
			boss fabric.set_msp $plain => msp_changed`,
		"an organisation cannot choose its id": governs + `
			boss fabric.set_msp $plain => 403 msp_not_reserved
			boss fabric.reserve_msp {"id":"Org1MSP","organisation":"org1"} => 403 missing_role
			admin fabric.reserve_msp {"id":"Org1MSP","organisation":"org2"} => msp_reserved
			boss fabric.set_msp $plain => 403 msp_not_reserved
			admin fabric.reserve_msp {"id":"Org1MSP","organisation":"org1"} => msp_reserved
			admin fabric.set_msp {"id":"Org1MSP","organisation":"org2"} => 409 msp_taken
			boss fabric.set_msp $plain => msp_changed
			show fabric/reserved:Org1MSP => absent`,
		"an id and an organisation belong together for good": `
			admin fabric.set_msp $plain => ok
			admin fabric.set_msp {"id":"Org1MSP","organisation":"org1"} => msp_changed ~ "authorities":0
			admin fabric.set_msp {"id":"Org1MSP","organisation":"org2"} => 409 msp_taken
			admin fabric.reserve_msp {"id":"Org1MSP","organisation":"org2"} => 409 msp_taken
			admin fabric.set_msp {"id":"OtherMSP","organisation":"org1"} => 409 msp_taken
			admin fabric.set_msp {"id":"OtherMSP","organisation":"clerk"} => 404 unknown_organisation
			admin fabric.set_msp {"id":"IndentureMSP","organisation":"org2"} => 422 invalid_msp
			admin fabric.set_msp {"id":"Org2MSP","organisation":"org2","roots":["none"]} => 422 invalid_msp`,
		"a folder without the CRL revives nobody": `
			admin fabric.set_msp $revoking => msp_changed ~ "revoked":1
			admin fabric.set_msp $plain => ok
			admin fabric.set_msp $revoking => msp_changed ~ "revoked":0`,
		"a limited key cannot add a CA": `
			admin accounts.create {"name":"ops","keys":[{"public_key":$key(ops),"expires":"2027-01-01T00:00:00Z"},$api(ops)],"roles":[{"role":"admin"}]} => ok
			ops! fabric.set_msp $plain => 403 limited_key`,
		"with validators it takes a signature and their votes": `
			admin! accounts.create {"name":"v1","keys":[$pub(v1)],"roles":[{"role":"contract_validator"}]} => ok
			admin fabric.set_msp $plain => 403 signature_required
			admin fabric.reserve_msp {"id":"Org1MSP","organisation":"org1"} => 403 signature_required
			admin! fabric.set_msp $plain => msp_changed +quorum`,
	}
	args := strings.NewReplacer("$plain", plain, "$revoking", string(ca.Action("org1").Args))
	for name, text := range transcripts {
		transcripts[name] = args.Replace(text)
	}
	builtintest.Play(t, `
		admin accounts.create_organisation {"name":"org1"} && accounts.create_organisation {"name":"org2"} => ok
		admin accounts.create {"name":"clerk","keys":[$api(clerk)],"organisation":"org1"} => ok`, transcripts)
	builtintest.PlayUnder(t, ledger.FirstRules, "", map[string]string{
		"the first rules lack it": "admin fabric.set_msp " + plain + " => 404 unknown_contract",
	})
}
