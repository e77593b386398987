// Package erase serves the requests that sys.erasure has recorded. It finds the parts in the history, and has
// the ledger name them in purges.
package erase

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/services/executor/internal/chain"
)

const (
	historyPage = 100
	// maxPurgeBytes keeps the transactions that a purge checks well within what it may read.
	maxPurgeBytes = ledger.MaxReadBytes / 4
	// maxPurgeParts keeps a purge within the size of a transaction.
	maxPurgeParts = 20_000
)

// plan gathers the parts that one erasure takes.
type plan struct {
	store    chain.Store
	contract string
	// size is that of the ledger just after the request. What is written later stays.
	size int64
	// send commits a purge.
	send func([]ledger.Purge) error

	marked map[int64]*marked
	// markedBytes is the size of the parts that those hold.
	markedBytes int
	// entries are the index entries whose history has been marked since the last purge.
	entries map[ledger.Key]bool
}

// marked is a transaction with the numbers of the parts that it is to lose.
type marked struct {
	chain.Committed
	receipt *ledger.Receipt
	numbers []int
	// nameless are the writes among those that lose their names too.
	nameless []int
}

// eachRevision visits a key's revisions below a position, newest first.
func eachRevision(
	ctx context.Context, store chain.Store, key ledger.Key, before int64, visit func(chain.Revision) error,
) error {
	for more := true; more; {
		var page []chain.Revision
		var err error
		page, more, err = store.History(ctx, key, before, historyPage)
		if err != nil {
			return err
		}
		for _, revision := range page {
			if err := visit(revision); err != nil {
				return err
			}
			before = revision.Position
		}
	}
	return nil
}

// key erases a key's past values. The value that it has at the request stays, with what carried that. If it has
// none, its name goes too.
func (p *plan) key(ctx context.Context, name string) error {
	key := ledger.Key{Contract: p.contract, Key: name}
	collections, err := p.pastCollections(ctx, name)
	if err != nil {
		return err
	}
	var newest *chain.Revision
	take := func(revision chain.Revision) error {
		tx, err := p.open(ctx, revision.ID)
		if err != nil {
			return err
		}
		deleted := newest.Value == nil
		if revision.Audience != "" && (deleted || revision.Position != newest.Position) {
			p.markCarriers(tx)
			if err := p.markProposals(ctx, tx); err != nil {
				return err
			}
			tx.mark(func(part *ledger.Part) bool { return isValueOf(part, key) })
			if err := p.markEntriesOf(ctx, collections, name, revision.Value); err != nil {
				return err
			}
		}
		if deleted {
			tx.markNameless(key)
		}
		return p.markDerived(ctx, tx)
	}
	err = eachRevision(ctx, p.store, key, p.size, func(revision chain.Revision) error {
		if newest == nil {
			newest = &revision
			return nil
		}
		err := take(revision)
		if err == nil && (len(p.marked) >= system.MaxPurgeTransactions || p.markedBytes >= maxPurgeBytes) {
			err = p.flush()
		}
		return err
	})
	if err != nil || newest == nil {
		return err
	}
	// This comes last: without its deletion, an older value would pass for the current one after a crash.
	return take(*newest)
}

// request returns the purges of an erasure's own request, whose args name the key, and of the proposals that made it.
func (p *plan) request(ctx context.Context, erasure *system.Erasure) (purges []ledger.Purge, _ error) {
	tx, err := p.open(ctx, erasure.Transaction)
	if err != nil {
		return nil, err
	}
	byOwner := erasure.Requester != erasure.Contract
	tx.mark(func(part *ledger.Part) bool {
		return part.Kind == ledger.PartArgs && part.Action == erasure.Place ||
			part.Kind == ledger.PartTransaction && byOwner
	})
	if byOwner && tx.receipt.Actions[erasure.Place].Depth > 0 {
		err = p.markProposals(ctx, tx)
	}
	for _, position := range slices.Sorted(maps.Keys(p.marked)) {
		if marked := p.marked[position]; len(marked.numbers) > 0 {
			purges = append(purges, marked.purge())
		}
	}
	return purges, err
}

// transaction erases what one transaction was told and has said, and none of the values that it wrote.
func (p *plan) transaction(ctx context.Context, id ledger.Hash) error {
	tx, err := p.open(ctx, id)
	if err != nil {
		return err
	}
	p.markCarriers(tx)
	return p.markProposals(ctx, tx)
}

func (p *plan) open(ctx context.Context, id ledger.Hash) (*marked, error) {
	found, err := p.store.Transaction(ctx, id)
	if err != nil {
		return nil, err
	}
	if found == nil {
		return nil, fmt.Errorf("no block holds transaction %s", id)
	}
	if p.marked[found.Position] == nil {
		receipt, err := ledger.DecodeReceipt(found.Leaf)
		if err != nil {
			return nil, err
		}
		p.marked[found.Position] = &marked{Committed: *found, receipt: receipt}
		p.markedBytes += len(found.Leaf) + found.Parts.SizeBytes()
	}
	return p.marked[found.Position], nil
}

func (m *marked) mark(picks func(*ledger.Part) bool) {
	for i := range m.Parts {
		if m.Parts[i].IsOpen() && picks(&m.Parts[i]) {
			m.numbers = append(m.numbers, i)
		}
	}
}

// markNameless marks all that the transaction has sealed under a key, with the key's name.
func (m *marked) markNameless(key ledger.Key) {
	for i, part := range m.Parts {
		if part.Kind == ledger.PartWrite && part.Contract == key.Contract && part.Name == key.Key {
			m.numbers, m.nameless = append(m.numbers, i), append(m.nameless, i)
		}
	}
}

// purge names what is marked, and the seed, which would give the salts again.
func (m *marked) purge() ledger.Purge {
	m.mark(func(part *ledger.Part) bool { return part.Kind == ledger.PartSeed })
	slices.Sort(m.numbers)
	slices.Sort(m.nameless)
	return ledger.Purge{
		ID: m.receipt.ID, BlockNum: m.BlockNum, Position: m.Position, Parts: slices.Compact(m.numbers),
		Nameless: slices.Compact(m.nameless),
	}
}

// isValueOf leaves out a deletion, which holds nothing, and which a replica needs in order to drop the key.
func isValueOf(part *ledger.Part, key ledger.Key) bool {
	return part.Kind == ledger.PartWrite && part.Contract == key.Contract && part.Name == key.Key &&
		string(part.Value) != "null"
}

// markCarriers marks the transaction itself, its refusal, and all of the actions that the contract ran or sent.
func (p *plan) markCarriers(tx *marked) {
	tx.mark(func(part *ledger.Part) bool {
		switch part.Kind {
		case ledger.PartTransaction, ledger.PartError:
			return true
		case ledger.PartArgs, ledger.PartEvent, ledger.PartResult:
			action := &tx.receipt.Actions[part.Action]
			// An erasure needs the args of its request until it is done, and then takes them itself.
			if action.Receiver == ledger.ErasureContract {
				return tx.receipt.Status != ledger.StatusExecuted
			}
			return slices.Contains([]string{action.Receiver, action.Code, action.Sender}, p.contract)
		}
		return false
	})
}

// markDerived marks the contract's index entries and scheduled actions that a transaction wrote, unless they are
// still in the state. Both may repeat what a value held.
func (p *plan) markDerived(ctx context.Context, tx *marked) error {
	for _, part := range tx.Parts {
		key := ledger.Key{Contract: part.Contract, Key: part.Name}
		if part.Kind != ledger.PartWrite || !part.IsOpen() || key.Contract == p.contract ||
			key.Owner() != p.contract || p.entries[key] {
			continue
		}
		values, err := p.store.At(p.size).Get(ctx, key)
		switch {
		case err != nil:
			return err
		case values[0] != nil:
		case key.Contract == ledger.IndexContract:
			p.entries[key] = true
			if err := p.markEntry(ctx, key); err != nil {
				return err
			}
		default:
			tx.mark(func(part *ledger.Part) bool { return isValueOf(part, key) })
		}
	}
	return nil
}

// markEntry marks every sealed write of an index entry, since each has the record's fields in its name.
func (p *plan) markEntry(ctx context.Context, key ledger.Key) error {
	return eachRevision(ctx, p.store, key, p.size, func(revision chain.Revision) error {
		tx, err := p.open(ctx, revision.ID)
		if err == nil {
			tx.markNameless(key)
		}
		return err
	})
}

// flush sends what is marked, oldest first, so that no deletion is erased before what it deleted.
func (p *plan) flush() error {
	var purges []ledger.Purge
	bytes, parts := 0, 0
	for _, position := range slices.Sorted(maps.Keys(p.marked)) {
		tx := p.marked[position]
		if len(tx.numbers) == 0 {
			continue
		}
		purges = append(purges, tx.purge())
		bytes, parts = bytes+tx.receipt.SizeBytes, parts+len(tx.numbers)
		if len(purges) == system.MaxPurgeTransactions || bytes > maxPurgeBytes || parts > maxPurgeParts {
			if err := p.send(purges); err != nil {
				return err
			}
			purges, bytes, parts = nil, 0, 0
		}
	}
	clear(p.marked)
	clear(p.entries)
	p.markedBytes = 0
	if len(purges) == 0 {
		return nil
	}
	return p.send(purges)
}
