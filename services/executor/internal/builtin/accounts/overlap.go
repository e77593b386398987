package accounts

import (
	"slices"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

// requireOverlap refuses a set that is too far from the one that the transaction began with. The new set
// cosigns the block that makes it, so strangers could be shown another history than the old set cosigned.
func requireOverlap(c *contract.Context, next []ledger.Validator) error {
	var before []ledger.Validator
	if err := c.GetOriginal(ledger.ValidatorsKey, &before); err != nil {
		return err
	}
	changed := changedMembers(before, next)
	shared := len(slices.DeleteFunc(slices.Clone(before), func(v ledger.Validator) bool { return changed[v.Name] }))
	switch {
	case len(before) == 0 || quorumsMeet(len(before), len(next), shared):
		return nil
	// One member at a time must stay possible in sets too small for that margin. The only validator can
	// leave, or rotate its own key, since it still knows what it has signed.
	case len(changed) == 1 && (shared > 0 || len(next) == 0 || changed[c.Sender]):
		return nil
	}
	return ledger.Refuse("validators_overlap_too_small", shared, len(before), len(next))
}

// changedMembers names those who join, leave, or vote with another key.
func changedMembers(before, after []ledger.Validator) map[string]bool {
	changed := map[string]bool{}
	for _, member := range slices.Concat(before, after) {
		same := func(v ledger.Validator) bool { return v.Name == member.Name && v.PublicKey.Equal(member.PublicKey) }
		if !slices.ContainsFunc(before, same) || !slices.ContainsFunc(after, same) {
			changed[member.Name] = true
		}
	}
	return changed
}

// quorumsMeet reports whether any cosigners who make a block irreversible in one set, and any who do in
// the other, have an honest member in common. Fewer than a third of each set may be dishonest.
func quorumsMeet(before, after, shared int) bool {
	common := ledger.Finality(before) + ledger.Finality(after) - (before + after - shared)
	return common > max(0, min(before, after)-1)/3
}
