package interpret

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

// budget counts an attempt's use of the ledger's limits.
type budget struct {
	readBytes, effectBytes, events int
	// offeredBytes is the size of the values in Reads.Offered.
	offeredBytes int
	// freeReads counts the keys among the reads that the contract did not ask for, such as index entries.
	freeReads int
	// revisions counts those that were read of keys' histories, and historyBytes the receipts that hold them.
	revisions, historyBytes int
}

// reader is the contract.Reader that a call gets. From the top, it shows the attempt's own writes,
// those of the attempts before it in its batch, and the view.
type reader struct{ *Attempt }

func (r reader) Get(ctx context.Context, keys ...ledger.Key) ([]jsonx.Raw, error) {
	if len(keys) > ledger.MaxReads {
		return nil, r.refuse(ledger.Refuse("limit_exceeded/reads", ledger.MaxReads))
	}
	for i, key := range keys {
		err := r.checkKey(key)
		if err == nil && (i == 0 || key.Contract != keys[i-1].Contract) {
			err = r.mayRead(ctx, key.Contract)
		}
		if err != nil {
			return nil, r.refuse(err)
		}
	}
	values, err := r.readKeys(ctx, keys)
	if r.retriesSmaller(err, len(keys)) {
		values, err = r.readKeysInParts(ctx, keys)
	}
	if err != nil {
		return nil, err
	}
	return values, r.refuse(r.checkReads())
}

// readKeys returns what the current call may see of some keys, and counts them as read.
func (a *Attempt) readKeys(ctx context.Context, keys []ledger.Key) ([]jsonx.Raw, error) {
	values, err := a.fetch(ctx, keys)
	for i := 0; err == nil && i < len(keys); i++ {
		values[i], err = a.show(ctx, keys[i], values[i])
	}
	return values, err
}

// valuesPerLoad are within what storage loads at once, however large they are.
const valuesPerLoad = ledger.MaxReadBytes / ledger.MaxValueBytes

// retriesSmaller reports whether a read of so many values is made again in parts. Storage's limit counts hidden
// values too, so a contract that met it could measure them.
func (a *Attempt) retriesSmaller(err error, count int) bool {
	return err != nil && count > valuesPerLoad && errors.Is(err, contract.ErrReadTooLarge) &&
		a.Rules.Has(ledger.SealedParts)
}

// checkLoaded is storage's limit, for the values that were shown.
func (a *Attempt) checkLoaded() error {
	if a.budget.readBytes > 2*ledger.MaxReadBytes {
		return contract.ErrReadTooLarge
	}
	return nil
}

func (a *Attempt) readKeysInParts(ctx context.Context, keys []ledger.Key) ([]jsonx.Raw, error) {
	distinct := slices.Compact(slices.SortedFunc(slices.Values(keys), ledger.Key.Compare))
	var found []jsonx.Raw
	for part := range slices.Chunk(distinct, valuesPerLoad) {
		values, err := a.readKeys(ctx, part)
		if err = cmp.Or(err, a.checkLoaded()); err != nil {
			return nil, err
		}
		found = append(found, values...)
	}
	values := make([]jsonx.Raw, len(keys))
	for i, key := range keys {
		at, _ := slices.BinarySearchFunc(distinct, key, ledger.Key.Compare)
		values[i] = found[at]
	}
	return values, nil
}

func (r reader) Range(ctx context.Context, keys ledger.Range, limit int) ([]contract.Item, error) {
	if err := ledger.CheckName(keys.Contract); err != nil {
		return nil, r.refuse(invalidKey(err))
	}
	if most := r.caller().MaxKeyBytes(); len(keys.Start) > most+1 || len(keys.End) > most+1 {
		return nil, r.refuse(invalidKey(fmt.Errorf("a range's bound has at most %d bytes", most)))
	}
	if limit < 1 || limit > ledger.MaxRangeItems {
		return nil, r.refuse(ledger.Refuse("limit_exceeded/page", limit, ledger.MaxRangeItems))
	}
	if err := r.mayRead(ctx, keys.Contract); err != nil {
		return nil, r.refuse(err)
	}
	items, err := r.readRange(ctx, keys, limit)
	if err != nil {
		return nil, err
	}
	return items, r.refuse(r.checkReads())
}

// readRange returns the first limit keys of a range that the current call may see, and counts them as read.
func (a *Attempt) readRange(ctx context.Context, keys ledger.Range, limit int) (items []contract.Item, err error) {
	largest := ledger.MaxRangeItems
	for rest, size := keys, limit; ; size = min(max(limit, 4*size), largest) {
		own, earlier := contract.ChangesIn(rest, a.writes), a.shared.changes(rest, a.index)
		inView := func(limit int) ([]contract.Item, error) { return a.shared.page(ctx, a.view, rest, limit) }
		var below []contract.Item // the range without the attempt's own writes, which is what counts as read
		page, err := own.Over(func(limit int) (_ []contract.Item, err error) {
			below, err = earlier.Over(inView, limit)
			return below, err
		}, size)
		if a.retriesSmaller(err, size) {
			largest = valuesPerLoad
			continue
		}
		if err == nil {
			items, err = a.appendVisible(ctx, items, page, keys.Contract, limit)
		}
		if err != nil {
			return nil, err
		}
		passed := rest
		if len(items) == limit {
			keys.End = items[limit-1].Key + "\x00"
			passed.End = keys.End
		} else if len(page) == size {
			passed.End = page[size-1].Key + "\x00"
		}
		if err := a.recordPage(ctx, passed, earlier, below); err != nil {
			return nil, err
		}
		if err := a.checkLoaded(); err != nil && largest == valuesPerLoad {
			return nil, err
		}
		if len(items) == limit || len(page) < size {
			a.Reads.Ranges = append(a.Reads.Ranges, keys)
			return items, nil
		}
		rest.Start = passed.End
	}
}

func (a *Attempt) recordPage(
	ctx context.Context, passed ledger.Range, earlier contract.Changes, below []contract.Item,
) error {
	for key, value := range earlier {
		if passed.Contains(key) {
			a.borrow(ledger.Key{Contract: passed.Contract, Key: key}, value)
		}
	}
	for _, item := range below {
		if !passed.Contains(item.Key) {
			continue
		}
		if err := a.recordInRange(ctx, ledger.Key{Contract: passed.Contract, Key: item.Key}, item.Value); err != nil {
			return err
		}
	}
	return nil
}

func (r reader) Transaction(ctx context.Context, id ledger.Hash) (*ledger.Receipt, error) {
	receipt, err := r.view.Transaction(ctx, id)
	if err != nil {
		return nil, err
	}
	if r.Reads.Transactions == nil {
		r.Reads.Transactions = map[ledger.Hash]bool{}
	}
	if _, repeated := r.Reads.Transactions[id]; !repeated && receipt != nil {
		r.budget.readBytes += receipt.SizeBytes
	}
	r.Reads.Transactions[id] = receipt != nil
	return receipt, r.refuse(r.checkReads())
}

// refuse makes a refusal the attempt's end, whatever the contract goes on to answer.
func (r reader) refuse(err error) error {
	_ = r.absorb(err) // err is returned either way
	if err != nil && r.current != nil && r.current.callee.builtin == nil {
		r.vague = true // the contract drops the call
	}
	return err
}

// fetch reads keys without counting them as read.
func (a *Attempt) fetch(ctx context.Context, keys []ledger.Key) ([]jsonx.Raw, error) {
	values, err := a.view.Get(ctx, keys...)
	if err != nil {
		return nil, err
	}
	for i, key := range keys {
		if own, written := a.writes[key]; written {
			values[i] = own
		} else if earlier, written := a.shared.value(key, a.index); written {
			values[i] = earlier
			a.borrow(key, earlier)
		}
	}
	return values, nil
}

// peek is fetch for one of the records that the interpreter itself needs.
func (a *Attempt) peek(ctx context.Context, key ledger.Key) (jsonx.Raw, error) {
	if own, written := a.writes[key]; written {
		return own, nil
	}
	if earlier, written := a.shared.value(key, a.index); written {
		a.borrow(key, earlier)
		return earlier, nil
	}
	return a.shared.record(ctx, a.view, key)
}

// get is a read by the interpreter itself.
func (a *Attempt) get(ctx context.Context, key ledger.Key) (jsonx.Raw, error) {
	value, err := a.peek(ctx, key)
	if err == nil {
		a.note(key, value)
	}
	return value, err
}

// consult is get for a record that can go stale, but counts toward no limit and no digest.
func (a *Attempt) consult(ctx context.Context, key ledger.Key) (jsonx.Raw, error) {
	value, err := a.peek(ctx, key)
	if _, own := a.writes[key]; err == nil && !own {
		a.offer(key, value)
	}
	return value, err
}

func (a *Attempt) decode(ctx context.Context, key ledger.Key, out any) (bool, error) {
	value, err := a.get(ctx, key)
	if err == nil {
		value, err = a.unseal(key, value)
	}
	if err != nil || value == nil {
		return false, err
	}
	return true, jsonx.Unmarshal(value, out)
}

// note counts a value as read, unless the attempt wrote it.
func (a *Attempt) note(key ledger.Key, value jsonx.Raw) {
	if _, own := a.writes[key]; !own {
		a.record(key, value)
	}
}

func (a *Attempt) record(key ledger.Key, value jsonx.Raw) {
	if before, read := a.Reads.Values[key]; read {
		a.Reads.Torn = a.Reads.Torn || !bytes.Equal(before, value)
		if !a.Reads.Offered[key] {
			return
		}
		delete(a.Reads.Offered, key)
		a.budget.offeredBytes -= len(before)
	}
	a.Reads.Values[key] = value
	a.budget.readBytes += len(value)
}

// offer counts a value that a call was sent and may have used.
func (a *Attempt) offer(key ledger.Key, value jsonx.Raw) {
	if before, read := a.Reads.Values[key]; read {
		a.Reads.Torn = a.Reads.Torn || !bytes.Equal(before, value)
		return
	}
	if a.Reads.Offered == nil {
		a.Reads.Offered = map[ledger.Key]bool{}
	}
	a.Reads.Values[key], a.Reads.Offered[key] = value, true
	a.budget.offeredBytes += len(value)
}

// borrow marks a value as resting on an earlier attempt of the batch. That attempt's later calls
// can change the batch's writes, so what was seen before may now be contradicted.
func (a *Attempt) borrow(key ledger.Key, value jsonx.Raw) {
	before, seen := a.Reads.Borrowed[key]
	if !seen {
		before, seen = a.Reads.Values[key], a.Reads.Covers(key)
	}
	a.Reads.Torn = a.Reads.Torn || seen && !bytes.Equal(before, value)
	if a.Reads.Borrowed == nil {
		a.Reads.Borrowed = map[ledger.Key]jsonx.Raw{}
	}
	a.Reads.Borrowed[key] = value
}

// pastReadLimits reports whether the attempt is past the limits, or would be if it had used all that it was offered.
func (a *Attempt) pastReadLimits() bool {
	return a.countReads() > ledger.MaxReads ||
		a.budget.readBytes+a.budget.offeredBytes > ledger.MaxReadBytes
}

func (a *Attempt) countReads() int { return a.Reads.Count() - a.budget.freeReads + a.budget.revisions }

func (a *Attempt) checkReads() error {
	if a.countReads()-len(a.Reads.Offered) > ledger.MaxReads {
		return ledger.Refuse("limit_exceeded/reads", ledger.MaxReads)
	}
	if a.budget.readBytes > ledger.MaxReadBytes {
		return ledger.Refuse("limit_exceeded/read_bytes", ledger.MaxReadBytes)
	}
	return nil
}

// caller returns the contract that is reading.
func (r reader) caller() *ledger.Contract {
	if r.current == nil {
		return &ledger.Contract{}
	}
	return r.current.callee.Contract
}

func (r reader) checkKey(key ledger.Key) error {
	if err := ledger.CheckName(key.Contract); err != nil {
		return invalidKey(err)
	}
	if err := r.caller().CheckKey(key.Key); err != nil {
		return invalidKey(err)
	}
	return nil
}

func invalidKey(err error) error {
	return ledger.Refuse("invalid_key", err)
}
