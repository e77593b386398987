package memstore

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/chain"
)

// writer implements chain.Writer.
type writer struct {
	store *Store
	epoch int64
}

// Begin implements chain.Store. It needs no lease.
func (s *Store) Begin(_ context.Context, ledgerID string) (chain.Writer, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ledgerID != "" && s.ledgerID != ledgerID {
		return nil, fmt.Errorf("%w: %s, not %s", chain.ErrOtherLedger, s.ledgerID, ledgerID)
	}
	s.ledgerID = ledgerID
	s.epoch++
	return &writer{store: s, epoch: s.epoch}, nil
}

func (w *writer) Epoch() int64 { return w.epoch }

func (w *writer) isFenced() bool { return w.epoch != w.store.epoch }

func (w *writer) IsHead(_ context.Context, id ledger.Hash) (bool, error) {
	w.store.mu.Lock()
	defer w.store.mu.Unlock()
	return w.store.head().ID == id, nil
}

func (w *writer) Commit(_ context.Context, block *chain.Block) error {
	s := w.store
	s.mu.Lock()
	defer s.mu.Unlock()
	if w.isFenced() {
		return chain.ErrFenced
	}
	if block.Previous != s.head().ID {
		return chain.ErrWrongParent
	}
	if err := s.checkReplaced(block.NetChanges()); err != nil {
		return err
	}
	if err := s.checkUnique(block.Entries); err != nil {
		return err
	}
	s.addBlock(block)
	for i, entry := range block.Entries {
		for _, write := range entry.Receipt.Writes {
			s.addRevision(block, i, write)
		}
	}
	for _, purge := range block.Purges() {
		s.erase(purge)
	}
	return nil
}

func (s *Store) checkReplaced(changes []chain.Change) error {
	for _, change := range changes {
		stored := s.version(change.Key, math.MaxInt64)
		overwritesAnother := change.Replaced.Value != nil && stored.Position != change.Replaced.Position
		createsAgain := change.Replaced.Value == nil && change.Value != nil && stored.Value != nil
		if overwritesAnother || createsAgain {
			return chain.ErrStaleVersion
		}
	}
	return nil
}

func (s *Store) checkUnique(entries []chain.Entry) error {
	inBlock := map[chain.DuplicateError]bool{}
	var first error
	check := func(what chain.Unique, value []byte, stored bool) {
		duplicate := chain.DuplicateError{What: what, Detail: fmt.Sprintf("%x", value)}
		if first == nil && (stored || inBlock[duplicate]) {
			first = &duplicate
		}
		inBlock[duplicate] = true
	}
	for _, entry := range entries {
		_, stored := s.positions[entry.Receipt.ID]
		check(chain.UniqueID, entry.Receipt.ID[:], stored)
		if nonce, signed := entry.Transaction.UsedNonce(); signed {
			_, stored = s.nonces[nonce]
			check(chain.UniqueNonce, nonce[:], stored)
		}
		if entry.Idempotency != nil {
			_, stored = s.scopes[entry.Idempotency.Scope]
			check(chain.UniqueIdempotencyKey, entry.Idempotency.Scope[:], stored)
		}
	}
	return first
}

func (s *Store) addBlock(block *chain.Block) {
	stored := cloneBlock(block.Published())
	s.blocks = append(s.blocks, stored)
	s.logHashes = append(s.logHashes, block.LogHashes...)
	for i, entry := range block.Entries {
		id, position := entry.Receipt.ID, block.First+int64(i)
		s.positions[id] = position
		s.transactions = append(s.transactions, transaction{time: entry.Receipt.Time, Committed: chain.Committed{
			Position: position, BlockNum: block.Num, Leaf: stored.Entries[i].Receipt, Body: stored.Entries[i].Body,
			Parts: stored.Entries[i].Parts,
		}})
		if nonce, signed := entry.Transaction.UsedNonce(); signed {
			s.nonces[nonce] = chain.Original{ID: id}
		}
		if key := entry.Idempotency; key != nil {
			s.scopes[key.Scope] = chain.Original{ID: id, Request: key.Request}
		}
		if entry.WasPending {
			delete(s.pending, id)
		}
	}
}

func (s *Store) addRevision(block *chain.Block, entry int, write ledger.Write) {
	place, known := slices.BinarySearch(s.keys[write.Contract], write.Key.Key)
	if !known {
		s.keys[write.Contract] = slices.Insert(s.keys[write.Contract], place, write.Key.Key)
	}
	write.Value = bytes.Clone(write.Value)
	s.history[write.Key] = append(s.history[write.Key], chain.Revision{
		BlockNum: block.Num, BlockTime: block.Time, Position: block.First + int64(entry),
		ID: block.Entries[entry].Receipt.ID,
	}.With(write))
}

func (s *Store) erase(purge ledger.Purge) {
	tx := &s.transactions[purge.Position]
	if !purge.Names(tx.Leaf) {
		return
	}
	before, block := tx.Parts, s.blocks[tx.BlockNum-1]
	tx.Parts = purge.Apply(before)
	block.Entries[purge.Position-block.First].Parts = tx.Parts
	for i, part := range before {
		key := ledger.Key{Contract: part.Contract, Key: part.Name}
		at := len(s.revisions(key, purge.Position))
		switch revisions := s.history[key]; {
		case part.Kind != ledger.PartWrite || !tx.Parts[i].IsErased():
		case at == len(revisions) || revisions[at].Position != purge.Position:
		case tx.Parts[i].Gone:
			s.history[key] = slices.Delete(revisions, at, at+1)
		case revisions[at].Audience == part.Audience:
			revisions[at].Value, revisions[at].Erased = nil, true
		}
	}
	for scope, original := range s.scopes { // in any order
		if original.ID == purge.ID {
			s.scopes[scope] = chain.Original{ID: original.ID, Request: original.ID}
		}
	}
}

// pending is a chain.Pending whose transaction is kept as its body.
type pending struct {
	chain.Pending
	body string
}

func (w *writer) SavePending(_ context.Context, transactions []chain.Pending) error {
	s := w.store
	s.mu.Lock()
	defer s.mu.Unlock()
	if w.isFenced() {
		return chain.ErrFenced
	}
	for _, p := range transactions {
		tx := p.Transaction
		if _, stored := s.pending[tx.ID]; !stored {
			p.Transaction, p.Idempotency = nil, cloneIdempotency(p.Idempotency)
			s.pending[tx.ID] = pending{p, tx.Body}
		}
	}
	return nil
}

// Pending implements chain.Store.
func (s *Store) Pending(context.Context) ([]chain.Pending, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	all := make([]chain.Pending, 0, len(s.pending))
	for id, p := range s.pending {
		tx, err := ledger.ParseTransactionWithID(p.body, id)
		if err != nil {
			return nil, err
		}
		p.Transaction, p.Idempotency = tx, cloneIdempotency(p.Idempotency)
		all = append(all, p.Pending)
	}
	slices.SortFunc(all, func(a, b chain.Pending) int {
		return cmp.Or(a.AcceptedAt.Compare(b.AcceptedAt), bytes.Compare(a.Transaction.ID[:], b.Transaction.ID[:]))
	})
	return all, nil
}

func cloneIdempotency(key *chain.Idempotency) *chain.Idempotency {
	if key == nil {
		return nil
	}
	return new(*key)
}
