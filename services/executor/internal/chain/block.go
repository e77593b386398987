package chain

import (
	"iter"
	"slices"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/state"
)

// Block is all that one commit writes.
type Block struct {
	ledger.Header
	ID         ledger.Hash
	Checkpoint string
	// LogHashes are what ledger.Log.Append gave for the block's leaves.
	LogHashes []byte
	Entries   []Entry
	Votes     []ledger.Vote
	// Gaps, if set, are all that the node has once it holds this block.
	Gaps Gaps
}

// Entry is one settled transaction.
type Entry struct {
	Transaction *ledger.Transaction
	Receipt     *ledger.Receipt
	Leaf        []byte
	// Replaced holds for each write the version that it replaces, as State.Apply left it.
	Replaced []state.Version
	// Idempotency is nil unless the request had a key.
	Idempotency *Idempotency
	// WasPending is set if the transaction may have a row among the pending.
	WasPending bool
}

// SizeBytes is what the entry adds to its block, without its sealed parts.
func (e *Entry) SizeBytes() int { return len(e.Receipt.PublicBody(e.Transaction)) + len(e.Leaf) }

func (b *Block) ranErasure() bool {
	erases := func(action ledger.Trace) bool { return action.Receiver == ledger.ErasureContract }
	for i := range b.Entries {
		if slices.ContainsFunc(b.Entries[i].Receipt.Actions, erases) {
			return true
		}
	}
	return false
}

// Purges returns what the block erases of earlier blocks.
func (b *Block) Purges() (purges []ledger.Purge) {
	for i := range b.Entries {
		for _, purge := range ledger.Purges(b.Entries[i].Receipt) {
			if purge.Position >= 0 && purge.Position < b.First {
				purges = append(purges, purge)
			}
		}
	}
	return purges
}

// Published returns the block as it is stored and sent, but with all its sealed parts.
func (b *Block) Published() *ledger.Block {
	entries := make([]ledger.Entry, len(b.Entries))
	for i, entry := range b.Entries {
		entries[i] = ledger.Entry{
			Body: entry.Receipt.PublicBody(entry.Transaction), Receipt: entry.Leaf, Parts: entry.Receipt.Parts,
		}
	}
	return &ledger.Block{Header: b.Header, ID: b.ID, Checkpoint: b.Checkpoint, Entries: entries, Votes: b.Votes}
}

// Change is one write, or all of a block's writes to one key.
type Change struct {
	ledger.Key
	Value    jsonx.Raw // in its stored form; nil deletes
	Position int64
	Replaced state.Version
}

// Changes yields every write in order.
func (b *Block) Changes() iter.Seq[Change] {
	return func(yield func(Change) bool) {
		for i := range b.Entries {
			entry := &b.Entries[i]
			for j, write := range entry.Receipt.Writes {
				if !yield(Change{write.Key, write.Stored(), b.First + int64(i), entry.Replaced[j]}) {
					return
				}
			}
		}
	}
}

// NetChanges returns what the writes come to for each key, sorted by key.
func (b *Block) NetChanges() []Change {
	writes := 0
	for i := range b.Entries {
		writes += len(b.Entries[i].Receipt.Writes)
	}
	places, net := make(map[ledger.Key]int, writes), make([]Change, 0, writes)
	for write := range b.Changes() {
		if place, again := places[write.Key]; again {
			net[place].Value, net[place].Position = write.Value, write.Position
		} else {
			places[write.Key], net = len(net), append(net, write)
		}
	}
	slices.SortFunc(net, func(a, b Change) int { return a.Compare(b.Key) })
	return net
}
