package interpret

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

// writeSchedules turns the attempt's changes to scheduled actions into writes.
func (a *Attempt) writeSchedules(ctx context.Context) error {
	if len(a.schedules) == 0 {
		return nil
	}
	cause, family := a.ancestry()
	growth := map[ledger.Hash]int{}
	for _, key := range slices.SortedFunc(maps.Keys(a.schedules), ledger.Key.Compare) {
		var old ledger.Scheduled
		found, err := a.decode(ctx, key, &old)
		if err != nil {
			return err
		}
		if found {
			a.writes[key], a.writes[old.DueKey()] = nil, nil
			growth[old.Family]--
		}
		if record := a.schedules[key]; record != nil {
			record.Cause, record.Family = cause, family
			if a.Rules.Has(ledger.ScheduleFamilies) {
				record.Cause = cmp.Or(listenerBehind(a.Receipt.Actions, record.Sender), cause)
			}
			_, had := ledger.Unseal(a.Reads.Values[key])
			audience := a.resolve(a.scheduledFor[key], had)
			if audience != "" {
				record.Salt = ledger.SecretOf(a.request.Seed, "schedule", []byte(key.Key))
			}
			a.writes[key] = ledger.SealValue(jsonx.MustMarshal(record), audience)
			a.writes[record.DueKey()] = ledger.SealValue(record.DueValue(), audience)
			growth[family]++
		}
	}
	byBytes := func(a, b ledger.Hash) int { return slices.Compare(a[:], b[:]) }
	for _, family := range slices.SortedFunc(maps.Keys(growth), byBytes) {
		if err := a.growFamily(ctx, family, growth[family]); err != nil {
			return err
		}
	}
	return nil
}

// ancestry returns the Cause and the Family of the actions that the attempt schedules. Only actions
// that multiply have a family, so no other transaction touches a count.
func (a *Attempt) ancestry() (cause string, family ledger.Hash) {
	switch {
	case !a.Rules.Has(ledger.ScheduleFamilies):
		return "", family
	case a.usedUp == nil:
		return a.request.Sender, family
	}
	scheduled := 0
	for _, record := range a.schedules { // in any order
		if record != nil {
			scheduled++
		}
	}
	family = a.usedUp.Family
	if family == (ledger.Hash{}) && scheduled > 1 {
		family = a.request.ID
	}
	return cmp.Or(a.usedUp.Cause, a.usedUp.Sender), family
}

// listenerBehind names the notified contract through which a contract came to run, or nobody if it also ran
// without a notification. A sender does not choose who listens, so it must not pay for what they schedule.
// It goes by the whole receipt, since a replay does not know which of a contract's calls scheduled an action.
func listenerBehind(actions []ledger.Trace, name string) (listener string) {
	var notified *ledger.Trace // the outermost notification around the action
	for i := range actions {
		action := &actions[i]
		if notified != nil && action.Depth <= notified.Depth {
			notified = nil
		}
		if notified == nil && action.Receiver != action.Code {
			notified = action
		}
		if action.Receiver != name {
			continue
		}
		if notified == nil {
			return ""
		}
		listener = cmp.Or(listener, notified.Receiver)
	}
	return listener
}

func (a *Attempt) growFamily(ctx context.Context, family ledger.Hash, by int) error {
	if family == (ledger.Hash{}) || by == 0 {
		return nil
	}
	key, size := ledger.FamilyKey(family), 0
	if _, err := a.decode(ctx, key, &size); err != nil {
		return err
	}
	size += by
	if size > ledger.MaxFamily {
		return ledger.Refuse("limit_exceeded/family", ledger.MaxFamily)
	}
	a.writes[key] = nil
	if size > 0 {
		a.writes[key] = jsonx.MustMarshal(size)
	}
	return nil
}

// leaveFamily is for a scheduled action that is used up without effects.
func (a *Attempt) leaveFamily(ctx context.Context) error {
	if a.usedUp == nil {
		return nil
	}
	// The count is read past the attempt's own writes, which are gone, and whatever its limits.
	return a.growFamily(ctx, a.usedUp.Family, -1)
}
