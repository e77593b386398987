package interpret

// This file gives a call's effects their audiences, and makes the parts of a sealed receipt.

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/fabric"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

// addressEffects settles the audience of all of a call's effects but its writes, and readies those.
func (a *Attempt) addressEffects(ctx context.Context, current *invocation, effects *contract.Effects) error {
	trace, named := a.trace(), namedAudiences(effects)
	if len(named) > 0 && current.callee.builtin == nil && !current.callee.abi.Confidential() {
		a.sealed = true
		return ledger.Refuse("not_confidential/audience", current.callee.Name)
	}
	if effects.Concerns != "" {
		a.touch(effects.Concerns)
	}
	for _, audience := range named {
		a.touch(current.callee.Name)
		if err := a.checkAudience(ctx, audience); err != nil {
			return err
		}
	}
	if len(effects.Audiences) > 0 {
		for _, key := range slices.Sorted(maps.Keys(effects.Audiences)) {
			if _, written := effects.Writes[key]; !written && !slices.Contains(effects.Deletes, key) {
				return ledger.Refuse("invalid_effect/audience_key", key)
			}
		}
	}
	if effects.Audience != "" {
		if !trace.Private || effects.Audience == ledger.Public {
			return ledger.Refuse("invalid_effect/audience_public", current.call.Action)
		}
		all := trace.Audience.With(effects.Audience)
		if err := all.Check(); err != nil {
			return ledger.Refuse("invalid_effect/audience", err)
		}
		trace.Audience = all
	}
	usual := a.usualAudience(current)
	for i := range effects.Events {
		effects.Events[i].Audience = a.resolve(effects.Events[i].Audience, usual)
	}
	if !jsonx.IsNull(effects.Result) {
		if current.input != nil && effects.ResultAudience == "" {
			usual = a.responseAudience(current)
		}
		trace.ResultAudience = a.resolve(effects.ResultAudience, usual)
	}
	if !current.callee.abi.Confidential() {
		return nil
	}
	return a.loadOverwritten(ctx, current.callee, effects)
}

// namedAudiences lists in order the audiences that effects name, without "public".
func namedAudiences(effects *contract.Effects) (named []ledger.Audience) {
	add := func(audience ledger.Audience) {
		if audience != "" && audience != ledger.Public {
			named = append(named, audience)
		}
	}
	add(effects.Audience)
	add(effects.ResultAudience)
	for _, audience := range effects.Audiences {
		add(audience)
	}
	for i := range effects.Events {
		add(effects.Events[i].Audience)
	}
	for i := range effects.Schedule {
		add(effects.Schedule[i].Audience)
	}
	slices.Sort(named)
	return slices.Compact(named)
}

// usualAudience is that of the current call's effects where it names none. A built-in contract keeps public
// records, and names each exception. So does chaincode.
func (a *Attempt) usualAudience(current *invocation) ledger.Audience {
	if current.callee.builtin != nil || current.input != nil {
		return ""
	}
	if a.sealed && current.migrates() {
		return cmp.Or(a.trace().Audience, ledger.ContractsContract)
	}
	return a.trace().Audience
}

func (i *invocation) migrates() bool { return i.declared != nil && i.declared.Migration }

// resolve picks the audience that is stored, and counts its bytes.
func (a *Attempt) resolve(named, usual ledger.Audience) ledger.Audience {
	if named == ledger.Public {
		return ""
	}
	audience := cmp.Or(named, usual)
	a.budget.effectBytes += len(audience)
	return audience
}

// loadOverwritten learns which of the keys that a call writes are sealed.
func (a *Attempt) loadOverwritten(ctx context.Context, callee *loaded, effects *contract.Effects) error {
	receiver := callee.Name
	var unread []ledger.Key
	look := func(name string) {
		if callee.isChaincode() && strings.HasPrefix(name, fabric.StatePrefix) {
			return // the world state is public, so a write to it rests on no read
		}
		key := ledger.Key{Contract: receiver, Key: name}
		if stored, read := a.Reads.Values[key]; ledger.IsSealedValue(stored) {
			a.touch(receiver)
		} else if !read && callee.CheckKey(name) == nil {
			unread = append(unread, key)
		}
	}
	if len(effects.Writes)+len(effects.Deletes) > 2*ledger.MaxWrites {
		return ledger.Refuse("limit_exceeded/writes", ledger.MaxWrites)
	}
	for name := range effects.Writes {
		look(name)
	}
	for _, name := range effects.Deletes {
		look(name)
	}
	slices.SortFunc(unread, ledger.Key.Compare)
	return a.loadOriginals(ctx, unread)
}

// loadOriginals puts among the reads the values that keys had when the transaction began. They can go stale, but
// count toward no limit and no digest.
func (a *Attempt) loadOriginals(ctx context.Context, keys []ledger.Key) error {
	if len(keys) == 0 {
		return nil
	}
	writes := a.writes
	a.writes = nil // so that fetch gives the values below them
	defer func() { a.writes = writes }()
	total := 0
	for part := range slices.Chunk(keys, fewWrites) {
		values, err := a.fetch(ctx, part)
		if err != nil {
			return err
		}
		for i, key := range part {
			a.offer(key, values[i])
			if total += len(values[i]); ledger.IsSealedValue(values[i]) {
				a.touch(key.Owner())
			}
		}
		if total > 2*ledger.MaxOverwrittenBytes {
			return contract.ErrReadTooLarge
		}
	}
	return nil
}

// storedForm returns a value that the current call writes, as the state will hold it.
func (a *Attempt) storedForm(
	ctx context.Context, current *invocation, effects *contract.Effects, key ledger.Key, value jsonx.Raw,
) (jsonx.Raw, error) {
	callee := current.callee
	if value == nil || !a.sealed && !callee.abi.Confidential() {
		return value, nil
	}
	old, written := a.writes[key]
	if !written {
		old = a.Reads.Values[key]
	}
	_, had := ledger.Unseal(old)
	audience, usual := effects.Audiences[key.Key], a.usualAudience(current)
	alwaysSealed := callee.abi.Mark().Private()
	// A migration's sender is the ledger, so a collection's templates would drop the account that made the record.
	if current.migrates() {
		audience = cmp.Or(audience, had)
	}
	if collection := callee.abi.CollectionOf(key.Key); collection != nil && audience == "" {
		switch {
		case collection.Mark.Private():
			alwaysSealed, usual = true, cmp.Or(usual, ledger.Audience(current.call.Sender))
			audience = collection.AudienceOf(key.Key, value, current.call.Sender)
			a.touch(callee.Name)
			if err := a.checkAudience(ctx, audience); err != nil {
				return nil, err
			}
		case collection.Mark != nil:
			usual = ""
		}
	}
	// Sealing it would take the key from all who read it, and leaving it public could show the call's secret.
	if audience == "" && usual != "" && old != nil && had == "" && !alwaysSealed {
		if current.migrates() {
			return value, nil
		}
		return nil, ledger.Refuse("would_disclose/write", key.Key)
	}
	return ledger.SealValue(value, a.resolve(audience, cmp.Or(had, usual))), nil
}

// checkScheduled refuses to let a private call schedule an action that will show its args.
func (a *Attempt) checkScheduled(
	ctx context.Context, current *invocation, effects *contract.Effects, action ledger.Action,
) error {
	if !confines(current, effects) {
		return nil
	}
	private, err := a.isPrivate(ctx, current.call.Receiver, action)
	if err == nil && !private {
		return ledger.Refuse("would_disclose/action", action.Contract, action.Action)
	}
	return err
}

// confines reports whether the actions that a call sends must be private.
func confines(current *invocation, effects *contract.Effects) bool {
	return current.call.Private && !effects.Disclose && current.callee.builtin == nil
}

// addressRefusal gives a contract's own refusal the audience that it names, if that is sound.
func (a *Attempt) addressRefusal(ctx context.Context, current *invocation, refusal *ledger.Error) error {
	if refusal.Audience == "" || refusal.Audience == ledger.Public {
		return nil
	}
	a.touch(current.callee.Name)
	err := a.checkAudience(ctx, refusal.Audience)
	if _, unsound := errors.AsType[*ledger.Error](err); unsound {
		refusal.Audience, err = "", nil
	}
	return err
}

// conceal narrows what a transaction without effects shows: each action's args to its own sender, and the cause
// to whoever sent the call that met it.
func (a *Attempt) conceal(ran int) {
	receipt := &a.Receipt
	private := a.admittedAsPrivate() || a.hasPrivateBody()
	unknown := len(a.sealers) == 0
	for i := range receipt.Actions {
		trace := &receipt.Actions[i]
		trace.ResultAudience = ""
		if i >= ran && private {
			trace.Private = true
		}
		if trace.Private {
			a.sealed = true
			if trace.Depth == 0 || trace.Audience != ledger.Nobody { // one chaincode's args for another stay hidden
				trace.Audience = ledger.Audience(trace.Sender)
			}
			if unknown {
				a.touch(trace.Receiver)
			}
		}
	}
	switch cause := receipt.Error; {
	case cause.Audience == ledger.Public:
		cause.Audience = ""
	case cause.Audience != "" || !a.sealed:
	case ran == 0 || receipt.Status == ledger.StatusAborted || tellsOfCodeAlone(cause):
		cause.Audience = ledger.Audience(receipt.Sender)
	default:
		cause.Audience = ledger.Audience(receipt.Actions[ran-1].Sender)
	}
}

// tellsOfCodeAlone finds the refusals that name no data, and that a developer needs to see.
func tellsOfCodeAlone(cause *ledger.Error) bool {
	return cause.Facts != nil && (cause.Code == "would_disclose" || cause.Code == "not_confidential")
}

func (a *Attempt) hasPrivateBody() bool {
	return a.usedUp != nil && a.usedUp.Salt != ledger.Hash{} ||
		slices.ContainsFunc(a.Receipt.Actions, func(t ledger.Trace) bool { return t.Private && t.Depth == 0 })
}

// openWrites takes the audiences out of the receipt's writes, which are in their stored form. A deletion gets the
// audience of what it deletes.
func (a *Attempt) openWrites(ctx context.Context) error {
	writes := a.Receipt.Writes
	var unread []ledger.Key
	for i := range writes {
		write := &writes[i]
		if ledger.IsSealedValue(write.Value) || write.Value == nil && ledger.IsSealedValue(a.Reads.Values[write.Key]) {
			a.touch(write.Owner())
		}
	}
	if !a.sealed {
		return nil
	}
	for i := range writes {
		if _, read := a.Reads.Values[writes[i].Key]; !read {
			unread = append(unread, writes[i].Key)
		}
	}
	if err := a.loadOriginals(ctx, unread); err != nil {
		return err
	}
	kept := writes[:0]
	for _, write := range writes {
		old := a.Reads.Values[write.Key]
		_, had := ledger.Unseal(old)
		write.Value, write.Audience = ledger.Unseal(write.Value)
		switch {
		case write.Value == nil && old == nil && !a.inHistory[write.Key]:
			continue // it would do nothing but show a name
		case write.Value == nil:
			write.Audience = had
		case write.Audience != "" && write.Audience != had:
			write.Former, write.WasPublic = had, old != nil && had == ""
		}
		kept = append(kept, write)
	}
	a.Receipt.Writes = kept
	return nil
}

// makeParts is the last step of a receipt.
func (a *Attempt) makeParts() {
	if a.sealed {
		a.Receipt.SealedBy = append([]string{}, a.sealers...)
		a.Receipt.Seal(a.request.Transaction, a.hasPrivateBody())
	}
}

// heldForm returns a value that a call has written as the later calls of its run rest on it: in its stored form.
func (a *Attempt) heldForm(key ledger.Key, value jsonx.Raw) jsonx.Raw {
	if stored := a.writes[key]; a.sealed && ledger.IsSealedValue(stored) {
		if plain, _ := ledger.Unseal(stored); bytes.Equal(plain, value) {
			return stored
		}
	}
	return value
}
