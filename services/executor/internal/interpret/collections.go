package interpret

import (
	"bytes"
	"context"
	"slices"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/abi"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

// Records are checked and indexed when the attempt concludes, by their final values. A receipt does not say which
// call wrote what, so only then does a checker that plays it back come to the same entries.

// entryOverhead is what an index entry takes in a receipt beside its key and value.
const entryOverhead = 48

// noteCollections remembers a callee whose writes may be records. Of several versions, the last counts.
func (a *Attempt) noteCollections(callee *loaded) {
	switch at := slices.IndexFunc(a.collectors, func(c *loaded) bool { return c.Name == callee.Name }); {
	case len(a.collectors) == 0:
		a.collectors = callee.asCollectors
	case at < 0:
		a.collectors = append(slices.Clip(a.collectors), callee.asCollectors...)
	case a.collectors[at] != callee:
		a.collectors = slices.Concat(a.collectors[:at], a.collectors[at+1:], callee.asCollectors)
	}
}

// collectionOf returns the collection of a key that the attempt writes, or nil.
func (a *Attempt) collectionOf(key ledger.Key) *abi.Collection {
	for _, collector := range a.collectors {
		if collector.Name == key.Contract {
			return collector.abi.CollectionOf(key.Key)
		}
	}
	return nil
}

// concludeCollections refuses a record that does not fit, and adds the changes to indexes to the writes.
func (a *Attempt) concludeCollections(ctx context.Context) error {
	if len(a.collectors) == 0 && len(a.entries) == 0 {
		return nil
	}
	indexed, err := a.checkRecords()
	if err != nil || len(indexed)+len(a.entries) == 0 {
		return err
	}
	slices.SortFunc(indexed, ledger.Key.Compare)
	if err := a.readOriginals(ctx, indexed); err != nil {
		return err
	}
	size := 0
	write := func(entry ledger.Key, value jsonx.Raw) {
		a.writes[entry], size = value, size+entryOverhead+len(entry.Key)+len(value)
	}
	for _, key := range indexed {
		if _, err := a.unseal(key, a.Reads.Values[key]); err != nil {
			return err
		}
		changeEntries(a.collectionOf(key), key, a.Reads.Values[key], a.writes[key], write)
		if size > ledger.MaxIndexBytes {
			return ledger.Refuse("limit_exceeded/index_bytes", ledger.MaxIndexBytes)
		}
	}
	for key, value := range a.entries {
		a.writes[key] = value
	}
	a.shared.retract(a.index) // what was foreseen may have been wrong
	for key, value := range a.writes {
		a.shared.publish(a.index, key, value)
	}
	return nil
}

// checkRecords returns the written keys that are in an index. Of several misfits it names the first by key.
func (a *Attempt) checkRecords() (indexed []ledger.Key, err error) {
	var first ledger.Key
	var misfit *abi.Misfit
	for key, value := range a.writes {
		collection := a.collectionOf(key)
		if collection == nil {
			continue
		}
		if len(collection.Indexes) > 0 {
			indexed = append(indexed, key)
		}
		if value == nil || misfit != nil && first.Compare(key) < 0 {
			continue
		}
		value, _ = ledger.Unseal(value)
		if found := collection.Check(key.Key, value); found != nil {
			first, misfit = key, found
		}
	}
	if misfit == nil {
		return indexed, nil
	}
	refusal := ledger.Refuse("invalid_record", a.collectionOf(first).Name, first.Key, misfit.Field, misfit.Reason)
	refusal.Contract = first.Contract
	return nil, refusal
}

// readOriginals counts as read the values that keys had when the transaction began, though not toward the limits.
// checkOverwrites has bounded their size.
func (a *Attempt) readOriginals(ctx context.Context, keys []ledger.Key) error {
	var unread []ledger.Key
	for _, key := range keys {
		if value, read := a.Reads.Values[key]; read {
			a.record(key, value) // it may only have been offered
		} else {
			unread = append(unread, key)
		}
	}
	if len(unread) == 0 {
		return nil
	}
	writes := a.writes
	a.writes = nil // so that fetch gives the values below them
	defer func() { a.writes = writes }()
	values, err := a.fetch(ctx, unread)
	for i, value := range values {
		a.record(unread[i], value)
	}
	return err
}

// foreseeEntries shows the later attempts of a batch what a write will do to indexes, as far as that needs no read.
// Where it is wrong their reads do not hold, and they are made again.
func (a *Attempt) foreseeEntries(key ledger.Key, value jsonx.Raw) {
	if a.shared == nil || len(a.collectors) == 0 {
		return
	}
	collection := a.collectionOf(key)
	if collection == nil || len(collection.Indexes) == 0 {
		return
	}
	old, written := a.writes[key]
	if !written {
		old = a.Reads.Values[key]
	}
	changeEntries(collection, key, old, value, func(entry ledger.Key, value jsonx.Raw) {
		a.shared.publish(a.index, entry, value)
	})
}

// changeEntries calls write for each entry that differs between two stored values of a record. An entry has its
// record's audience.
func changeEntries(collection *abi.Collection, key ledger.Key, old, next jsonx.Raw, write func(ledger.Key, jsonx.Raw)) {
	if bytes.Equal(old, next) {
		return
	}
	old, had := ledger.Unseal(old)
	next, audience := ledger.Unseal(next)
	before, after := entriesOf(collection, key, old), entriesOf(collection, key, next)
	for i, entry := range before {
		if entry.Key != "" && (after == nil || after[i].Key != entry.Key) {
			write(entryKey(entry), nil)
		}
	}
	for i, entry := range after {
		if entry.Key == "" {
			continue
		}
		if before == nil || before[i].Key != entry.Key || !bytes.Equal(before[i].Value, entry.Value) ||
			had != audience {
			write(entryKey(entry), ledger.SealValue(entry.Value, audience))
		}
	}
}

func entriesOf(collection *abi.Collection, key ledger.Key, value jsonx.Raw) []abi.Entry {
	return collection.Entries(key.Contract, key.Key, value)
}

func entryKey(entry abi.Entry) ledger.Key {
	return ledger.Key{Contract: ledger.IndexContract, Key: entry.Key}
}
