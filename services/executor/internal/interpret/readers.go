package interpret

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

// checkReaders refuses a call that has sealed something for a name that nobody has, since anybody could take it.
func (a *Attempt) checkReaders(ctx context.Context, current *invocation, effects *contract.Effects) error {
	if !a.sealed || current.callee.builtin != nil {
		return nil
	}
	// No name is ever given up, so those in a key's audience need no second look. That covers most payments.
	exists := map[string]bool{current.call.Sender: true, current.call.Receiver: true}
	note := func(audience ledger.Audience, known bool) {
		for name := range strings.SplitSeq(string(audience), ",") {
			name, _, _ = strings.Cut(name, "/")
			if ledger.CheckName(name) == nil && !ledger.IsSystemName(name) { // checkAudience has seen the groups
				exists[name] = exists[name] || known
			}
		}
	}
	note(a.trace().Audience, false)
	for _, audience := range namedAudiences(effects) {
		note(audience, false)
	}
	for name := range effects.Writes {
		key := ledger.Key{Contract: current.call.Receiver, Key: name}
		_, had := ledger.Unseal(a.Reads.Values[key])
		note(had, true)
		if _, has := ledger.Unseal(a.writes[key]); has != had {
			note(has, false)
		}
	}
	maps.DeleteFunc(exists, func(_ string, known bool) bool { return known })
	for _, name := range slices.Sorted(maps.Keys(exists)) {
		record, err := a.consult(ctx, ledger.AccountKey(name))
		if err == nil && record == nil {
			record, err = a.consult(ctx, ledger.ContractKey(name))
		}
		if err != nil {
			return err
		}
		if record == nil {
			return ledger.Refuse("invalid_effect/audience_name", name)
		}
	}
	return nil
}
