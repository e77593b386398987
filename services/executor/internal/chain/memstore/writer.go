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
	for change := range block.Changes() {
		s.addRevision(block, change)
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
		if entry.Transaction.Signature != nil {
			nonce := entry.Transaction.NonceKey()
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
			Position: position, BlockNum: block.Num, Leaf: stored.Entries[i].Receipt, Body: entry.Transaction.Body,
		}})
		if entry.Transaction.Signature != nil {
			s.nonces[entry.Transaction.NonceKey()] = chain.Original{ID: id}
		}
		if key := entry.Idempotency; key != nil {
			s.scopes[key.Scope] = chain.Original{ID: id, Request: key.Request}
		}
		if entry.WasPending {
			delete(s.pending, id)
		}
	}
}

func (s *Store) addRevision(block *chain.Block, change chain.Change) {
	place, known := slices.BinarySearch(s.keys[change.Contract], change.Key.Key)
	if !known {
		s.keys[change.Contract] = slices.Insert(s.keys[change.Contract], place, change.Key.Key)
	}
	s.history[change.Key] = append(s.history[change.Key], chain.Revision{
		Value: bytes.Clone(change.Value), BlockNum: block.Num, BlockTime: block.Time,
		Position: change.Position, ID: block.Entries[change.Position-block.First].Receipt.ID,
	})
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
	for _, p := range s.pending {
		tx, err := ledger.ParseTransaction(p.body)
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
