package ledger

import "slices"

// Sealers are the contracts among SealedBy that can name validators. If there is none it holds SystemAccount,
// which names nobody.
func Sealers(sealedBy []string) []string {
	if slices.ContainsFunc(sealedBy, IsSystemName) {
		sealedBy = slices.DeleteFunc(slices.Clone(sealedBy), IsSystemName)
	}
	if len(sealedBy) == 0 {
		return []string{SystemAccount}
	}
	return sealedBy
}

// RunsBuiltin reports whether the actions include one of a built-in contract that decides for others. Those who
// cannot see a sealed transaction cannot run that again, so it needs the votes of the whole set.
func RunsBuiltin(actions []Trace) bool {
	return slices.ContainsFunc(actions, func(action Trace) bool {
		return IsSystemName(action.Receiver) && action.Receiver != ErasureContract
	})
}

// HasHidden reports whether any of a sealed receipt's parts was withheld.
func (p Parts) HasHidden() bool {
	return len(p) == 0 || slices.ContainsFunc(p, func(part Part) bool { return part.IsHidden() })
}

// With returns the parts that either has. Both have passed Check against one receipt. What p has erased stays so.
func (p Parts) With(other Parts) Parts {
	if len(p) == 0 || len(other) == 0 {
		return slices.Concat(p, other)
	}
	both := slices.Clone(p)
	for i := range both {
		if both[i].IsHidden() {
			both[i] = other[i]
		}
	}
	return both
}
