package ledger

import (
	"fmt"
	"slices"
	"strings"
)

// EveryValidator, as a contract's SealedValidators, stands for whoever is a validator at the time.
const EveryValidator = "*"

// RevealsTo reports whether a validator may see the contract's sealed parts. The caller knows it to be in the set.
func (c *Contract) RevealsTo(validator string) bool {
	return slices.Contains(c.SealedValidators, validator) || slices.Contains(c.SealedValidators, EveryValidator)
}

// HasPanel reports whether the contract names some validators, and so keeps its calls from the others.
func (c *Contract) HasPanel() bool {
	return len(c.SealedValidators) > 0 && c.SealedValidators[0] != EveryValidator
}

// Requirement is what the policies of a transaction's contracts ask for together.
type Requirement struct {
	// Majority asks for a quorum of the whole set.
	Majority bool
	// OneOf holds sets of validators. One of each set must agree.
	OneOf [][]string
	// Panels are those of the contracts that ran or were read. Only a member of every panel can vote: to
	// the others a sealed key looks absent, so they would agree with a result that ignores it.
	Panels []Panel
}

// Panel is the validators that one contract names to see its sealed parts.
type Panel struct {
	Contract string
	Members  []string
	// Decides is set if the contract ran under a guarding policy. Its quorum is then counted among the members.
	Decides bool
}

// Add takes in the policy of one more contract that runs.
func (r *Requirement) Add(contract *Contract) {
	guarded := contract.Policy != PolicyAny
	if contract.HasPanel() {
		r.addPanel(contract, guarded)
	} else {
		r.Majority = r.Majority || guarded
	}
	if contract.Policy == PolicyMajorityWithOneOf {
		r.OneOf = append(r.OneOf, contract.Validators)
	}
}

// AddRead takes in a contract whose keys were read.
func (r *Requirement) AddRead(contract *Contract) {
	if contract.HasPanel() {
		r.addPanel(contract, false)
	}
}

// AddSealer takes in a contract whose sealed data was read or made. If it names no validators, none can vote.
func (r *Requirement) AddSealer(contract *Contract) {
	if !slices.Contains(contract.SealedValidators, EveryValidator) {
		r.addPanel(contract, false)
	}
}

// Unmeetable says why not even all of a set could meet the panels, or returns nil.
func (r *Requirement) Unmeetable(set []Validator) *Error {
	if len(r.Panels) == 0 || !r.NeedsVotes() || r.Met(NamesOf(set), len(set)) {
		return nil
	}
	for _, panel := range r.Panels {
		if len(panel.Members) == 0 {
			return Refuse("sealing_unvalidated", panel.Contract)
		}
	}
	return Refuse("policy_unmeetable/panels", r.Describe(len(set)))
}

func (r *Requirement) addPanel(contract *Contract, decides bool) {
	for i := range r.Panels {
		known := &r.Panels[i]
		if known.Contract == contract.Name && slices.Equal(known.Members, contract.SealedValidators) {
			known.Decides = known.Decides || decides
			return
		}
	}
	r.Panels = append(r.Panels, Panel{contract.Name, contract.SealedValidators, decides})
}

// NeedsVotes reports whether anything is asked of the validators, if there are any.
func (r *Requirement) NeedsVotes() bool {
	return r.Majority || slices.ContainsFunc(r.Panels, func(panel Panel) bool { return panel.Decides })
}

// Admits reports whether a validator's vote counts.
func (r *Requirement) Admits(validator string) bool {
	return !slices.ContainsFunc(r.Panels, func(panel Panel) bool { return !slices.Contains(panel.Members, validator) })
}

// Met reports whether the agreeing validators, who are distinct members of a set of that size,
// are enough.
func (r *Requirement) Met(agreeing []string, setSize int) bool {
	if len(r.Panels) > 0 {
		agreeing = slices.DeleteFunc(slices.Clone(agreeing), func(name string) bool { return !r.Admits(name) })
	}
	if len(agreeing) < r.votes(setSize) {
		return false
	}
	for _, named := range r.OneOf {
		if !slices.ContainsFunc(agreeing, func(name string) bool { return slices.Contains(named, name) }) {
			return false
		}
	}
	return true
}

func (r *Requirement) votes(setSize int) (votes int) {
	if r.Majority {
		votes = Quorum(setSize)
	}
	for _, panel := range r.Panels {
		if panel.Decides {
			votes = max(votes, Quorum(len(panel.Members)), SmallestPanel(setSize))
		}
	}
	return votes
}

// Describe says what is needed in a set of that size.
func (r *Requirement) Describe(setSize int) string {
	var text strings.Builder
	fmt.Fprintf(&text, "the votes of %d of %d validators", r.votes(setSize), setSize)
	for _, named := range r.OneOf {
		fmt.Fprintf(&text, ", with one of %v", named)
	}
	for _, panel := range r.Panels {
		fmt.Fprintf(&text, ", all among those that %s names, %v", panel.Contract, panel.Members)
	}
	return text.String()
}

// Quorum is how many of n validators must agree with a guarded result: ceil(2n/3).
func Quorum(n int) int { return (2*n + 2) / 3 }

// Finality is how many of n validators must cosign to make a block irreversible.
func Finality(n int) int {
	if n == 0 {
		return 0
	}
	return 2*n/3 + 1
}

// SmallestPanel is how many of n validators a guarded contract must name, so that no block becomes irreversible
// without one of them. Only they can tell whether a result that was voted on still held when it took its place.
func SmallestPanel(n int) int { return n - Finality(n) + 1 }
