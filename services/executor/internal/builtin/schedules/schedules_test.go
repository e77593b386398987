package schedules_test

import (
	"testing"

	"github.com/indenture/indenture/services/executor/internal/builtin/builtintest"
)

func TestCancel(t *testing.T) {
	builtintest.Play(t, `
		admin accounts.create {"name":"dev","keys":[$api(dev),$pub(dev)],"roles":[{"role":"contract_developer"}]} => ok
		admin accounts.create {"name":"eve","keys":[$api(eve)]} => ok
		dev contracts.create {"name":"shop",$image,"abi":{"abi":1,"actions":{"do":{}}}} => ok
		dev shop.do {"schedule":[{"name":"pay","at":"2027-01-01T00:00:00Z","contract":"shop","action":"do"}]} => ok
	`, map[string]string{
		"by the owner, once": `
			dev schedule.cancel {"contract":"shop","name":"pay"} => schedule_cancelled
			show schedule/action:shop:pay => absent
			show schedule/due:0001798761600000000:shop:pay => absent
			dev schedule.cancel {"contract":"shop","name":"pay"} => 404 unknown_schedule`,
		"by an admin, and nobody else": `
			eve schedule.cancel {"contract":"shop","name":"pay"} => 403 not_owner
			show schedule/due:0001798761600000000:shop:pay => {"cause":"dev"}
			admin schedule.cancel {"contract":"shop","name":"pay"} => schedule_cancelled`,
		"not a lock's lease": `
			admin schedule.cancel {"contract":"sys.locks","name":"lease"} => 404 unknown_contract`,
		"of a guarded contract, with a signature and a quorum": `
			admin! accounts.create {"name":"v1","keys":[$pub(v1)],"roles":[{"role":"contract_validator"}]} => ok
			dev! contracts.update {"name":"shop","policy":"majority"} => ok
			dev schedule.cancel {"contract":"shop","name":"pay"} => 403 signature_required
			dev! schedule.cancel {"contract":"shop","name":"pay"} => schedule_cancelled +quorum`,
	})
}
