package fabric_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/hyperledger/fabric-chaincode-go/v2/pkg/statebased"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/fabric"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

func TestPoliciesAreReadAsFabricSpellsThem(t *testing.T) {
	for text, want := range map[string]string{
		"or('A.peer', \"b.example.com.member\")\r\n":            "OR('A.peer','b.example.com.member')",
		"OutOf(2, 'A.peer', And('B.peer','C.admin'), 'C.peer')": "OutOf(2,'A.peer',AND('B.peer','C.admin'),'C.peer')",
		"OR('A.peer'":                         "expected , or )",
		"OR(A.peer)":                          "in quotes",
		"OR('A.Peer')":                        "one of member",
		"OR()":                                "expected AND(",
		"OR('A.peer') AND":                    "follows its end",
		"OutOf('A.peer')":                     "begins with a number",
		"/Channel/Application/Endorsement":    "policy of a channel",
		strings.Repeat("OR(", 9) + "'A.peer'": "at most",
	} {
		policy, err := fabric.ParsePolicy(text)
		if err == nil && policy.String() != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, %v", text, policy, err)
		}
	}
	built := must(statebased.NewStateEP(nil))
	must(0, built.AddOrgs(statebased.RoleTypePeer, "B"))
	must(0, built.AddOrgs(statebased.RoleTypeMember, "A"))
	encoded := must(built.Policy())
	if policy, err := fabric.UnmarshalPolicy(encoded); err != nil || policy.String() != "AND('A.member','B.peer')" {
		t.Errorf("a key's policy: %v, %v", policy, err)
	}
	for length := range encoded {
		if policy, err := fabric.UnmarshalPolicy(encoded[:length]); err == nil {
			t.Errorf("its first %d bytes are %v", length, policy)
		}
	}
}

// validated has a validator for each MSP that is given, named by its place.
func validated(msps []string) (world, []string) {
	state := world{}
	var set []ledger.Validator
	for i, id := range msps {
		name, organisation := fmt.Sprint("v", i), strings.ToLower(id)
		set = append(set, ledger.Validator{Name: name})
		state[ledger.AccountKey(name)] = jsonx.MustMarshal(ledger.Account{Organisation: organisation})
		state[fabric.OrganisationKey(organisation)] = jsonx.MustMarshal(id)
	}
	state[ledger.ValidatorsKey] = jsonx.MustMarshal(set)
	return state, ledger.NamesOf(set)
}

func TestAPolicyHoldsOnlyIfEveryQuorumSatisfiesIt(t *testing.T) {
	majority := &ledger.Contract{Policy: ledger.PolicyMajority}
	withFirst := &ledger.Contract{Policy: ledger.PolicyMajorityWithOneOf, Validators: []string{"v0"}}
	for _, test := range []struct {
		validators     string
		contract       *ledger.Contract
		policy, caller string
		want           bool
	}{
		{"", &ledger.Contract{Policy: ledger.PolicyAny}, "OR('A.member','B.member')", "B", true},
		{"", &ledger.Contract{Policy: ledger.PolicyAny}, "OR('A.member','B.member')", "C", false},
		{"A A", &ledger.Contract{Policy: ledger.PolicyAny}, "OR('A.peer')", "A", false},
		{"A B", majority, "AND('A.peer','B.peer')", "", true},
		{"A B", majority, "AND('A.peer','A.peer')", "A", false},
		{"A B", majority, "AND('A.member','A.peer')", "A", true},
		{"A B", majority, "OR('A.admin')", "A", false},
		{"A B C", majority, "AND('A.peer','B.peer')", "", false},
		{"A B C", majority, "OutOf(2,'A.peer','B.peer','C.peer')", "", true},
		{"A A B B", majority, "AND('A.peer','B.peer')", "", true},
		{"A B C D", majority, "OR('A.peer')", "", false},
		{"A B C D", withFirst, "OR('A.peer')", "", true},
	} {
		state, _ := validated(strings.Fields(test.validators))
		endorsers := must(fabric.EndorsersOf(t.Context(), state.get, test.contract))
		if err := endorsers.Require(must(fabric.ParsePolicy(test.policy)), test.caller); (err == nil) != test.want {
			t.Errorf("%+v: %v", test, err)
		}
	}
}

func TestTheSearchAgreesWithTryingEveryQuorum(t *testing.T) {
	random, ids, held := rand.New(rand.NewPCG(1, 2)), []string{"A", "B", "C", "D"}, 0
	const rounds = 500
	for range rounds {
		msps := make([]string, 1+random.IntN(7))
		for i := range msps {
			msps[i] = ids[random.IntN(len(ids))]
		}
		state, names := validated(msps)
		contract := &ledger.Contract{Policy: ledger.PolicyMajority}
		switch random.IntN(3) {
		case 0:
			contract.Policy, contract.Validators = ledger.PolicyMajorityWithOneOf, names[:1]
		case 1:
			contract.SealedValidators = names[:(len(names)+1)/2]
		}
		named := ids[:1+random.IntN(len(ids))]
		needed, want := 1+random.IntN(len(named)), true
		var requirement ledger.Requirement
		requirement.Add(contract)
		for subset := range 1 << len(names) {
			var voters []string
			present := map[string]bool{}
			for i, name := range names {
				if subset>>i&1 == 1 {
					voters = append(voters, name)
					if slices.Contains(named, msps[i]) {
						present[msps[i]] = true
					}
				}
			}
			want = want && (!requirement.Met(voters, len(names)) || len(present) >= needed)
		}
		text := fmt.Sprintf("OutOf(%d,'%s.peer')", needed, strings.Join(named, ".peer','"))
		err := must(fabric.EndorsersOf(t.Context(), state.get, contract)).Require(must(fabric.ParsePolicy(text)), "")
		if (err == nil) != want {
			t.Fatalf("%s with %v under %+v: %v", text, msps, contract, err)
		}
		if want {
			held++
		}
	}
	if held < rounds/10 || held > rounds*9/10 {
		t.Errorf("%d of %d policies held", held, rounds)
	}
}
