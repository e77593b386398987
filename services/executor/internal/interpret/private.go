package interpret

// This file decides which calls are private.

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/abi"
	"github.com/indenture/indenture/internal/ledger/system"
)

const maxPublicKeys = 1024

// publicKeys are those of a contract's keys that made a call public when it was admitted. They spare the next
// admission a read. An attempt reads the key all the same, so no receipt depends on them.
type publicKeys struct {
	mu   sync.RWMutex
	keys map[string]string
}

func (p *publicKeys) find(key []byte) (string, bool) {
	p.mu.RLock()
	defer p.mu.RUnlock()
	known, found := p.keys[string(key)]
	return known, found
}

func (p *publicKeys) set(key string, public bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.keys == nil || len(p.keys) == maxPublicKeys {
		p.keys = map[string]string{}
	}
	delete(p.keys, key)
	if public {
		p.keys[key] = key
	}
}

// judge says whether actions are private, for admission or for an attempt.
type judge struct {
	in        *Interpreter
	request   *Request
	rules     ledger.Rules
	get, peek getter
	// attempt is nil at admission.
	attempt *Attempt
}

func (c *loaded) markOf(action string) *abi.Mark {
	if declared := c.abi.Action(action); declared != nil {
		return declared.Mark
	}
	return c.abi.Mark()
}

// maySeal is false for nearly every call, which then costs nothing more.
func (c *loaded) maySeal() bool {
	return c.abi.Confidential() || c.builtin != nil && c.builtin.Carries != nil
}

// isPrivate reports whether a call of an action is. The args need not have passed the ABI.
func (c *loaded) isPrivate(ctx context.Context, get getter, admitting bool, sender string, action *ledger.Action) (
	bool, error,
) {
	if c = c.running(action.Action); c.isChaincode() {
		return c.isPrivateFunction(action.Args), nil
	}
	mark := c.markOf(action.Action)
	if !mark.HasUnless() {
		return mark.Private(), nil
	}
	keys, complete := mark.AppendUnless(make([]byte, 0, 128), sender, action.Args)
	for complete && len(keys) > 0 {
		var name []byte
		name, keys, _ = bytes.Cut(keys, []byte{0})
		key, known := c.public.find(name)
		if known && admitting {
			continue
		}
		if !known {
			key = string(name)
		}
		stored, err := get(ctx, ledger.Key{Contract: c.Name, Key: key})
		if err != nil {
			return true, err
		}
		complete = stored != nil && !ledger.IsSealedValue(stored)
		// An attempt may see a value that is never committed, so only admission adds a key.
		if complete && admitting || !complete && known {
			c.public.set(key, complete)
		}
		if stored == nil {
			if complete, err = c.cannotSeal(ctx, get); err != nil {
				return true, err
			}
		}
	}
	return !complete, nil
}

// cannotSeal reports whether every sealed call of the contract is aborted, for want of validators that may see it. A
// call for a key that is absent is then public, so that it gets the contract's own answer.
func (c *loaded) cannotSeal(ctx context.Context, get getter) (bool, error) {
	if c.Policy == ledger.PolicyAny || len(c.SealedValidators) > 0 {
		return false, nil
	}
	set, err := get(ctx, ledger.ValidatorsKey)
	return set != nil, err
}

// anyPrivate reports whether any of the actions is private, or carries one that is.
func (j judge) anyPrivate(ctx context.Context, sender string, actions []ledger.Action, depth int) (bool, error) {
	found := false
	for i := range actions[:min(len(actions), ledger.MaxActions)] {
		action := &actions[i]
		if ledger.CheckName(action.Contract) != nil {
			continue
		}
		callee, err := j.in.load(ctx, action.Contract, j.request, j.rules, j.get, j.peek)
		if _, unknown := errors.AsType[*ledger.Error](err); unknown {
			continue
		}
		if err != nil {
			return true, err
		}
		private, err := callee.isPrivate(ctx, j.get, j.attempt == nil, sender, action)
		if err == nil && !private {
			private, err = j.carriesPrivate(ctx, callee, action, depth)
		}
		if err != nil {
			return true, err
		}
		if private && j.attempt != nil {
			j.attempt.touch(callee.Name)
			if err := j.touchConcerned(ctx, callee, action, depth); err != nil {
				return true, err
			}
		}
		found = found || private
	}
	return found, nil
}

// touchConcerned is for an action that is only carried. One that runs says so in its effects.
func (j judge) touchConcerned(ctx context.Context, callee *loaded, action *ledger.Action, depth int) error {
	if depth == 0 || callee.builtin == nil || callee.builtin.Concerns == nil {
		return nil
	}
	name := callee.builtin.Concerns(action.Args)
	if ledger.CheckName(name) != nil {
		return nil
	}
	concerned, err := j.in.load(ctx, name, j.request, j.rules, j.get, j.peek)
	if _, unknown := errors.AsType[*ledger.Error](err); unknown {
		return nil
	}
	if err == nil && concerned.Confidential {
		j.attempt.touch(name)
	}
	return err
}

func (j judge) carriesPrivate(ctx context.Context, callee *loaded, action *ledger.Action, depth int) (bool, error) {
	if callee.builtin == nil || callee.builtin.Carries == nil {
		return false, nil
	}
	sender, carried := callee.builtin.Carries(action.Action, action.Args)
	if depth == ledger.MaxActionDepth {
		return len(carried) > 0, nil
	}
	return j.anyPrivate(ctx, sender, carried, depth+1)
}

// isPrivate is for an action of any contract, loaded or not.
func (a *Attempt) isPrivate(ctx context.Context, sender string, action ledger.Action) (bool, error) {
	return judge{a.in, a.request, a.Rules, a.get, a.peek, a}.anyPrivate(ctx, sender, []ledger.Action{action}, 0)
}

// admittedAsPrivate is false under rules that can seal nothing, whatever admission went by.
func (a *Attempt) admittedAsPrivate() bool {
	return a.request.Private && a.Rules.Has(ledger.SealedParts)
}

// presumePrivate hides a new trace's args until its contract's ABI has been asked.
func (a *Attempt) presumePrivate(next step) {
	trace := a.trace()
	trace.Private = next.confined || next.notified != "" || next.depth == 0 && a.admittedAsPrivate()
	if trace.Private {
		trace.Audience = ledger.Audience(next.sender)
	}
}

// decidePrivacy says in the step's trace whether its call is private, and for whom.
func (a *Attempt) decidePrivacy(ctx context.Context, callee *loaded, next step) (err error) {
	trace, private := a.trace(), false
	switch {
	case next.constructor:
	case next.nested != nil:
		a.hideNested(callee, next.nested)
		return nil
	case next.depth == 0 && a.request.Auth == ledger.AuthFabric && a.request.Private:
		private = true // the transaction holds the response that was endorsed
	case next.receiver != "":
		private = next.notified != "" || callee.abi.Mark().Private()
		if private && !callee.abi.Confidential() {
			return ledger.Refuse("not_confidential/listener", callee.Name)
		}
	case callee.builtin != nil && callee.maySeal():
		private, err = a.isPrivate(ctx, next.sender, *next.Action)
	case callee.maySeal() && a.migrating == callee.Name:
		// A step's cursor may be a sealed key's name. What it seals depends on what it reads, so that must be exact.
		private, a.bare = a.sealed || callee.markOf(next.Action.Action).Private(), true
	case callee.markOf(next.Action.Action).HasUnless() && slices.Contains(a.playedBack, callee.Name):
		// The contract's keys already show what its later calls wrote.
		place := len(a.Receipt.Actions) - 1
		private = place < len(a.recorded) && a.recorded[place].Private
	case callee.maySeal():
		private, err = callee.isPrivate(ctx, a.get, false, next.sender, next.Action)
	}
	switch {
	case err != nil:
		return err
	case !private && next.confined:
		return ledger.Refuse("would_disclose/action", callee.Name, next.Action.Action)
	case !private:
		trace.Private, trace.Audience = false, ""
		return nil
	}
	a.touch(callee.Name)
	trace.Private, trace.Audience = true, ledger.Audience(next.sender)
	audience := next.notified.With(trace.Audience).With(ledger.Audience(callee.Name))
	if next.receiver == "" {
		audience = callee.markOf(next.Action.Action).Audience(next.sender, next.Args)
	}
	if err := a.checkAudience(ctx, audience); err != nil {
		return err
	}
	trace.Audience = audience
	return nil
}

// guessPrivate is decidePrivacy for a call that is sent ahead, behind the current one of the same contract.
func (a *Attempt) guessPrivate(action string) bool {
	mark := a.current.callee.markOf(action)
	return mark.Private() && (!mark.HasUnless() || a.current.call.Private)
}

// touch records that the transaction has read or made a contract's sealed data.
func (a *Attempt) touch(contract string) {
	a.sealed = true
	if at, found := slices.BinarySearch(a.sealers, contract); !found && !ledger.IsSystemName(contract) {
		a.sealers = slices.Insert(a.sealers, at, contract)
	}
}

// checkAudience refuses a group that does not exist, since anybody could then create it and read.
func (a *Attempt) checkAudience(ctx context.Context, audience ledger.Audience) error {
	if err := audience.Check(); err != nil {
		return ledger.Refuse("invalid_effect/audience", err)
	}
	for _, name := range audience.Groups() {
		record, err := a.get(ctx, system.GroupKey(name))
		if err != nil {
			return err
		}
		if record == nil {
			return ledger.Refuse("invalid_effect/audience_group", name)
		}
	}
	return nil
}
