package interpret

// This file decides which sealed values a contract reads. One that it may not see is absent in every respect:
// in the answer, in the digest of the reads and toward the limits. So a node without it gets the same receipt.

import (
	"context"
	"errors"
	"slices"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

// maxHiddenReads bounds the hidden keys of ranges that are kept. A change to a further one is taken for a phantom.
const maxHiddenReads = ledger.MaxReads

// sees reports whether the current call's contract may read a stored value.
func (a *Attempt) sees(ctx context.Context, key ledger.Key, stored jsonx.Raw) (bool, error) {
	if !ledger.IsSealedValue(stored) {
		return true, nil
	}
	name := a.current.call.Receiver
	_, audience := ledger.Unseal(stored)
	if key.Contract == name || key.Owner() == name || audience.Has(name) {
		return true, nil
	}
	for _, group := range audience.Groups() {
		record, err := a.consult(ctx, system.GroupKey(group))
		if err != nil {
			return false, err
		}
		var decoded system.Group
		if record != nil && jsonx.Unmarshal(record, &decoded) == nil && slices.Contains(decoded.Members, name) {
			return true, nil
		}
	}
	return false, nil
}

// unseal returns the value in a stored one that may be read. That makes the transaction a sealed one.
func (a *Attempt) unseal(key ledger.Key, stored jsonx.Raw) (jsonx.Raw, error) {
	if !ledger.IsSealedValue(stored) {
		return stored, nil
	}
	a.touch(key.Owner())
	value, _ := ledger.Unseal(stored)
	if value == nil {
		return nil, ledger.ErrErased
	}
	return value, nil
}

// show counts a stored value as read by the current call, and returns what that is told.
func (a *Attempt) show(ctx context.Context, key ledger.Key, stored jsonx.Raw) (jsonx.Raw, error) {
	visible, err := a.sees(ctx, key, stored)
	if err != nil {
		return nil, err
	}
	counted := a.budget.readBytes
	a.note(key, stored)
	if visible {
		return a.unseal(key, stored)
	}
	if a.Reads.Hidden == nil {
		a.Reads.Hidden = map[ledger.Key]bool{}
	}
	a.Reads.Hidden[key], a.budget.readBytes = true, counted
	return nil, nil
}

// appendVisible adds to items what the current call may see of a page, until there are limit of them.
func (a *Attempt) appendVisible(
	ctx context.Context, items, page []contract.Item, name string, limit int,
) ([]contract.Item, error) {
	if items == nil && len(page) <= limit &&
		!slices.ContainsFunc(page, func(item contract.Item) bool { return ledger.IsSealedValue(item.Value) }) {
		return page, nil
	}
	items = slices.Clip(items)
	for _, item := range page {
		if len(items) == limit {
			break
		}
		key := ledger.Key{Contract: name, Key: item.Key}
		visible, err := a.sees(ctx, key, item.Value)
		if err == nil && visible {
			item.Value, err = a.unseal(key, item.Value)
			items = append(items, item)
		}
		if err != nil {
			return nil, err
		}
	}
	return items, nil
}

// recordInRange counts a key of a range as read, unless it is hidden.
func (a *Attempt) recordInRange(ctx context.Context, key ledger.Key, stored jsonx.Raw) error {
	switch visible, err := a.sees(ctx, key, stored); {
	case err != nil:
		return err
	case visible:
		a.record(key, stored)
	default:
		a.passOver(key, stored)
	}
	return nil
}

// passOver keeps a hidden key of a range from being taken for a phantom.
func (a *Attempt) passOver(key ledger.Key, stored jsonx.Raw) {
	if len(a.Reads.Offered) < maxHiddenReads {
		a.offer(key, stored)
	}
}

// mayHaveUsedSealed reports whether the receipt might depend on what was prefetched: a call that is not private
// was sent a sealed value, and only a run without prefetch shows whether it reads that.
func (a *Attempt) mayHaveUsedSealed() bool {
	if a.doubtful == "" || slices.Contains(a.sealers, a.doubtful) {
		return false
	}
	_, stopped := errors.AsType[*Stopped](a.ended)
	return !stopped
}
