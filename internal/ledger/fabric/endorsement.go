package fabric

import (
	"context"
	"slices"

	"github.com/indenture/indenture/internal/ledger"
)

// An endorsement policy is enforced through the votes that a contract's own policy asks for: it holds if every quorum
// that could accept a transaction satisfies it. A validator stands for a peer of its organisation's MSP. The caller
// stands for one member of its own, since on Fabric any identity of an MSP can endorse as a member.

// maxEndorsementSteps bounds the sets of validators that are tried for one contract in one transaction.
const maxEndorsementSteps = 1 << 16

// Endorsers are the validators who vote on a contract's transactions. One goroutine uses it.
type Endorsers struct {
	contract string
	needed   ledger.Requirement
	// names and msps have an entry for each validator. They are empty if no votes are needed.
	names, msps []string
	steps       int
}

// EndorsersOf reads a contract's endorsers.
func EndorsersOf(ctx context.Context, get Getter, contract *ledger.Contract) (*Endorsers, error) {
	e := &Endorsers{contract: contract.Name}
	if e.needed.Add(contract); !e.needed.NeedsVotes() {
		return e, nil
	}
	var set []ledger.Validator
	if err := get.decode(ctx, ledger.ValidatorsKey, &set); err != nil {
		return nil, err
	}
	for _, validator := range set {
		id, err := MSPOfAccount(ctx, get, validator.Name)
		if err != nil {
			return nil, err
		}
		e.names, e.msps = append(e.names, validator.Name), append(e.msps, id)
	}
	return e, nil
}

// Vote reports whether any validator is asked.
func (e *Endorsers) Vote() bool { return len(e.names) > 0 }

// Require refuses, with a *ledger.Error, a policy that need not hold for a transaction from a caller's MSP.
func (e *Endorsers) Require(policy *Policy, caller string) error {
	if e.assure(policy, caller) {
		return nil
	}
	return e.refusal("endorsement_policy/write", policy)
}

// RequireAttainable refuses, with a *ledger.Error, a policy that Require would refuse for every caller.
func (e *Endorsers) RequireAttainable(policy *Policy) error {
	if slices.ContainsFunc(append(policy.MSPs(), ""), func(caller string) bool { return e.assure(policy, caller) }) {
		return nil
	}
	return e.refusal("endorsement_policy/definition", policy)
}

func (e *Endorsers) refusal(key string, policy *Policy) error {
	if e.steps > maxEndorsementSteps {
		return ledger.Refuse("limit_exceeded/endorsement", maxEndorsementSteps)
	}
	return ledger.Refuse(key, e.contract, policy)
}

func (e *Endorsers) assure(policy *Policy, caller string) bool {
	search := quorumSearch{Endorsers: e, policy: policy, signers: []signer{{msp: caller}}}
	named := policy.MSPs()
	for i, name := range e.names {
		// The worst quorum has everybody who cannot help to satisfy the policy.
		if search.voters = append(search.voters, name); slices.Contains(named, e.msps[i]) && e.needed.Admits(name) {
			search.undecided = append(search.undecided, i)
		}
	}
	return search.holds(0)
}

type signer struct {
	msp  string
	peer bool
}

// quorumSearch looks for a quorum that does not satisfy a policy.
type quorumSearch struct {
	*Endorsers
	policy    *Policy
	undecided []int
	// voters are all who are not taken to be absent, and signers those of them who are taken to be present.
	voters  []string
	signers []signer
}

// holds reports whether the policy is satisfied however the undecided validators from next on behave.
func (s quorumSearch) holds(next int) bool {
	if s.steps++; s.steps > maxEndorsementSteps {
		return false
	}
	if _, satisfied := s.policy.take(s.signers, 0); satisfied {
		return true
	}
	if next == len(s.undecided) {
		return false
	}
	validator, absent := s.undecided[next], s
	absent.voters = slices.DeleteFunc(slices.Clone(s.voters), func(name string) bool {
		return name == s.names[validator]
	})
	if s.needed.Met(absent.voters, len(s.names)) && !absent.holds(next+1) {
		return false
	}
	s.signers = append(s.signers, signer{s.msps[validator], true})
	return s.holds(next + 1)
}

// take evaluates the policy as a peer does: each principal in turn uses up the first signer that fits. used has a bit
// for each signer. A 65th has none, and so never counts.
func (p *Policy) take(signers []signer, used uint64) (_ uint64, satisfied bool) {
	if p.MSP != "" {
		for i, s := range signers {
			bit := uint64(1) << i
			if bit&^used != 0 && s.msp == p.MSP && (p.Role == RoleMember || p.Role == RolePeer && s.peer) {
				return used | bit, true
			}
		}
		return used, false
	}
	count := 0
	for _, rule := range p.Rules {
		if after, satisfied := rule.take(signers, used); satisfied {
			used, count = after, count+1
		}
	}
	return used, count >= p.Needed
}
