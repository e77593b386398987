package ledger

import (
	"slices"
	"strings"

	"github.com/indenture/indenture/internal/platform/jsonx"
)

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

// MayHaveWritten reports whether a sealed transaction could make a write, going by its leaf.
func (r *Receipt) MayHaveWritten(write Write) bool {
	owner, usesUp := write.Owner(), r.Auth == AuthSchedule && r.Status != StatusAborted
	executed := r.Status == StatusExecuted
	switch {
	case write.Audience != "" && !IsSystemName(owner) && !slices.Contains(r.SealedBy, owner):
		return false
	case write.Contract == ScheduleContract && strings.HasPrefix(write.Key.Key, "family:"):
		return executed || usesUp
	case usesUp && write.Contract == ScheduleContract && owner == r.Sender && jsonx.IsNull(write.Value):
		return true
	}
	return executed && (RunsBuiltin(r.Actions) ||
		slices.ContainsFunc(r.Actions, func(action Trace) bool { return action.Receiver == owner }))
}

// MayHold reports whether an opened receipt's leaf can account for one of its parts. Validators cosign a part's hash
// unseen, unless the leaf calls for their votes, so a part that it does not account for is the executor's word alone.
func (r *Receipt) MayHold(part *Part) bool {
	switch part.Kind {
	case PartWrite:
		return r.MayHaveWritten(Write{Key: Key{part.Contract, part.Name}, Value: part.Value, Audience: part.Audience})
	case PartArgs, PartEvent, PartResult:
		return r.Actions[part.Action].Receiver == part.Contract && (part.Kind == PartArgs || r.Status == StatusExecuted)
	}
	return true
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
