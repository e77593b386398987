package msps_test

import (
	"testing"

	"github.com/hyperledger/fabric-chaincode-go/v2/pkg/statebased"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/fabric"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/testkit/fabricca"
	"github.com/indenture/indenture/services/executor/internal/interpret"
	"github.com/indenture/indenture/services/executor/internal/validation/check/checktest"
)

func keyPolicy(role statebased.RoleType, msps ...string) string {
	policy := must(statebased.NewStateEP(nil))
	must(0, policy.AddOrgs(role, msps...))
	return string(jsonx.MustMarshal(fabric.Metadata{"VALIDATION_PARAMETER": must(policy.Policy())}))
}

func TestWithoutValidatorsOnlyTheCallersMSPEndorses(t *testing.T) {
	n := newNetwork(t)
	for policy, want := range map[string]string{
		"OR('Org1MSP.peer')":                     "endorsement_policy/definition",
		"AND('Org1MSP.member','Org2MSP.member')": "endorsement_policy/definition",
		"/Channel/Application/Endorsement":       "endorsement_policy/form",
	} {
		definition := fabric.Definition{Chaincode: "new", EndorsementPolicy: policy}
		got := outcome(n.Signed("admin", deploy(definition, "")))
		definition.Unendorsed = true
		if waived := outcome(n.Signed("admin", deploy(definition, ""))); got != want || waived != "executed" {
			t.Errorf("%s: %s, and unendorsed %s", policy, got, waived)
		}
	}
	n.admin(deploy(fabric.Definition{Chaincode: "own", EndorsementPolicy: "OR('Org1MSP.member')"}, ""))
	one, two, refused := n.user, n.second.Issue("User1", fabricca.Options{}), "endorsement_policy/write"
	metadata, implicit := fabric.MetadataKey("k:a"), fabric.HashKey("_implicit_org_Org2MSP", "a").Key()
	handOver := []string{metadata, keyPolicy(statebased.RoleTypeMember, "Org2MSP"), fabric.KeyPoliciesKey, "true"}
	for i, step := range []struct {
		user *fabricca.Identity
		want string
		args []string
	}{
		{two, "executed", nil},
		{two, refused, []string{"k:a", "1"}},
		{one, refused, []string{implicit, "1"}},
		{two, "executed", []string{implicit, "1"}},
		// The policy that a key had before decides, also on its own change.
		{two, refused, handOver},
		{one, "executed", handOver},
		{one, refused, []string{"k:a", "2"}},
		{one, refused, []string{metadata, "null"}},
		{two, refused, []string{"k:a", "2", "k:b", "2"}},
		{two, "executed", []string{"k:a", "2", metadata, `{"VALIDATION_PARAMETER":"anVuaw=="}`}},
		{two, "endorsement_policy/form", []string{"k:a", "3"}},
	} {
		call := n.call(step.user, "own", nil, step.args...)
		if got := outcome(call); got != step.want {
			t.Errorf("step %d: %s, want %s", i, got, step.want)
		}
		n.Commit(call)
	}
	if err := n.audit(); err != nil {
		t.Error(err)
	}
}

func TestValidatorsEndorseForTheirOrganisations(t *testing.T) {
	n := newNetwork(t)
	validator := func(name, organisation string) ledger.Action {
		return system.Accounts("create", system.CreateAccount{
			Name: name, Keys: []ledger.Credential{checktest.Credential(name)}, Organisation: organisation,
			Roles: []ledger.Grant{{Role: ledger.RoleValidator}},
		})
	}
	n.admin(validator("v1", "org1"), validator("v2", "org2"))
	both := fabric.Definition{Chaincode: "both", EndorsementPolicy: "AND('Org1MSP.peer','Org2MSP.peer')"}
	n.Commit(n.Signed("admin", deploy(both, ledger.PolicyMajority)), "v1", "v2")
	call := n.call(n.user, "both", nil, "k:a", "1")
	if outcome(call) != "executed" || call.Requirement.Met([]string{"v1"}, 2) || !n.getsVote(call) {
		t.Fatalf("%s, with %s", outcome(call), call.Requirement.Describe(2))
	}
	n.Commit(call, "v1", "v2")
	unguard := system.Contracts("update", map[string]any{"name": "both", "policy": ledger.PolicyAny})
	if got := outcome(n.Signed("admin", unguard)); got != "endorsement_policy/definition" {
		t.Errorf("taking the votes away: %s", got)
	}
	// Two of three can now accept a transaction without one of the organisations.
	n.Commit(n.Signed("admin", validator("v3", "")), "v1", "v2")
	if got := outcome(n.call(n.user, "both", nil, "k:a", "2")); got != "endorsement_policy/write" {
		t.Errorf("with a third validator: %s", got)
	}
	if err := n.audit(); err != nil {
		t.Error(err)
	}
}

func TestWhereValidatorsVoteAnAccountEndorsesOnlyBySigning(t *testing.T) {
	n, apiKey := newNetwork(t), ledger.APIKeyCredential("ind1_alice_00")
	own := fabric.Definition{Chaincode: "own", EndorsementPolicy: "OR('Org1MSP.member')"}
	n.admin(deploy(own, ""), system.Accounts("create", system.CreateAccount{
		Name: "alice", Organisation: "org1", Keys: []ledger.Credential{apiKey, checktest.Credential("alice")},
	}))
	put := checktest.Action("own", "Put", []string{"k:a", "1"})
	vouched := func() string {
		tx := ledger.Vouch(n.Claims("alice", put))
		return outcome(n.Run(&interpret.Request{Transaction: tx, Auth: ledger.AuthAPIKey, KeyID: apiKey.ID}))
	}
	if got := vouched(); got != "executed" {
		t.Errorf("without validators: %s", got)
	}
	n.Appoint("v1")
	n.Commit(n.Signed("admin", system.Contracts("update", map[string]any{"name": "own", "policy": "majority"})), "v1")
	if got, signed := vouched(), outcome(n.Signed("alice", put)); got != "endorsement_policy/write" ||
		signed != "executed" {
		t.Errorf("with an API key %s, and signed %s", got, signed)
	}
}
