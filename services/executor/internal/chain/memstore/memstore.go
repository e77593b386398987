// Package memstore is a chain.Store in memory, for tests and the simulator. It has no goroutine and
// no clock, no result depends on the order of a map, and it shares no memory with its callers.
package memstore

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/chain"
)

// Store implements chain.Store. Several chains may be opened on it, each of which fences off the earlier ones.
type Store struct {
	mu       sync.Mutex
	ledgerID string
	epoch    int64

	blocks       []*ledger.Block // block 1 is first
	logHashes    []byte
	transactions []transaction // by position
	positions    map[ledger.Hash]int64
	nonces       map[chain.DedupKey]chain.Original
	scopes       map[chain.DedupKey]chain.Original

	// history holds each key's revisions, oldest first. keys holds each contract's keys that have any, sorted.
	history map[ledger.Key][]chain.Revision
	keys    map[string][]string

	pending  map[ledger.Hash]pending
	cosigned *chain.Cosigned // the newest
	gaps     chain.Gaps
}

type transaction struct {
	chain.Committed
	time time.Time
}

// New returns a store that holds no ledger yet.
func New() *Store {
	return &Store{
		positions: map[ledger.Hash]int64{},
		nonces:    map[chain.DedupKey]chain.Original{},
		scopes:    map[chain.DedupKey]chain.Original{},
		history:   map[ledger.Key][]chain.Revision{},
		keys:      map[string][]string{},
		pending:   map[ledger.Hash]pending{},
	}
}

// Head implements chain.Store.
func (s *Store) Head(context.Context) (*ledger.Block, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return headerOf(s.head()), nil
}

func (s *Store) head() *ledger.Block {
	if len(s.blocks) == 0 {
		return &ledger.Block{}
	}
	return s.blocks[len(s.blocks)-1]
}

// Header implements chain.Store.
func (s *Store) Header(_ context.Context, num int64) (*ledger.Block, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if num < 1 || num > s.head().Num {
		return nil, nil
	}
	return headerOf(s.blocks[num-1]), nil
}

// Blocks implements chain.Store.
func (s *Store) Blocks(_ context.Context, from int64, limit int) (blocks []*ledger.Block, _ error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for num := max(from, 1); num <= s.head().Num && len(blocks) < limit; num++ {
		blocks = append(blocks, cloneBlock(s.blocks[num-1]))
	}
	return blocks, nil
}

func headerOf(block *ledger.Block) *ledger.Block {
	return &ledger.Block{Header: block.Header, ID: block.ID, Checkpoint: block.Checkpoint}
}

func cloneBlock(block *ledger.Block) *ledger.Block {
	clone := headerOf(block)
	for _, entry := range block.Entries {
		clone.Entries = append(clone.Entries, ledger.Entry{
			Body: entry.Body, Receipt: bytes.Clone(entry.Receipt), Parts: cloneParts(entry.Parts),
		})
	}
	for _, vote := range block.Votes {
		vote.Results, vote.Signatures = bytes.Clone(vote.Results), maps.Clone(vote.Signatures)
		for name, signature := range vote.Signatures {
			vote.Signatures[name] = bytes.Clone(signature)
		}
		clone.Votes = append(clone.Votes, vote)
	}
	return clone
}

func cloneParts(parts ledger.Parts) ledger.Parts {
	parts = slices.Clone(parts)
	for i := range parts {
		parts[i].Value = bytes.Clone(parts[i].Value)
	}
	return parts
}

// Hashes implements chain.Store.
func (s *Store) Hashes(context.Context) tlog.HashReader {
	return tlog.HashReaderFunc(func(indexes []int64) ([]tlog.Hash, error) {
		s.mu.Lock()
		defer s.mu.Unlock()
		hashes := make([]tlog.Hash, len(indexes))
		for i, index := range indexes {
			if index >= int64(len(s.logHashes)/tlog.HashSize) {
				return nil, fmt.Errorf("the Merkle log has no hash %d", index)
			}
			hashes[i] = tlog.Hash(s.logHashes[index*tlog.HashSize:])
		}
		return hashes, nil
	})
}

// Transaction implements chain.Store.
func (s *Store) Transaction(_ context.Context, id ledger.Hash) (*chain.Committed, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	position, found := s.positions[id]
	if !found {
		return nil, nil
	}
	committed := s.transactions[position].Committed
	committed.Leaf, committed.Parts = bytes.Clone(committed.Leaf), cloneParts(committed.Parts)
	return &committed, nil
}

// ReceiptBefore implements state.Database.
func (s *Store) ReceiptBefore(ctx context.Context, id ledger.Hash, size int64) (*ledger.Receipt, error) {
	found, err := s.Transaction(ctx, id)
	if found == nil || found.Position >= size {
		return nil, err
	}
	return ledger.DecodeReceipt(found.Leaf)
}

// TimeAt implements chain.Store.
func (s *Store) TimeAt(_ context.Context, position int64) (time.Time, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if position < 0 || position >= int64(len(s.transactions)) {
		return time.Time{}, fmt.Errorf("no transaction is at position %d", position)
	}
	return s.transactions[position].time, nil
}

// FindByDedupKeys implements chain.Store.
func (s *Store) FindByDedupKeys(
	_ context.Context, nonces, scopes []chain.DedupKey,
) (map[chain.DedupKey]chain.Original, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	originals := map[chain.DedupKey]chain.Original{}
	find := func(keys []chain.DedupKey, index map[chain.DedupKey]chain.Original) {
		for _, key := range keys {
			if original, found := index[key]; found {
				originals[key] = original
			}
		}
	}
	find(nonces, s.nonces)
	find(scopes, s.scopes)
	return originals, nil
}

// SaveCosigned implements chain.Store.
func (s *Store) SaveCosigned(_ context.Context, cosigned chain.Cosigned) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.cosigned == nil || cosigned.BlockNum > s.cosigned.BlockNum {
		s.cosigned = &cosigned
	}
	return nil
}

// NewestCosigned implements chain.Store.
func (s *Store) NewestCosigned(context.Context) (*chain.Cosigned, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.cosigned == nil {
		return nil, nil
	}
	return new(*s.cosigned), nil
}

// Irreversible implements chain.Store.
func (s *Store) Irreversible(context.Context) (int64, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	num := s.head().Num
	for _, set := range slices.Backward(s.history[ledger.ValidatorsKey]) {
		if set.Value == nil {
			break
		}
		num = set.BlockNum
	}
	if s.cosigned != nil {
		num = max(num, s.cosigned.BlockNum)
	}
	return num, nil
}
