package pgstore

import (
	"bytes"
	"context"
	"errors"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/chain/index"
)

// Transaction implements chain.Store.
func (s *Store) Transaction(ctx context.Context, id ledger.Hash) (*chain.Committed, error) {
	return s.transactionBefore(ctx, id, index.Newest, withBodies)
}

// ReceiptBefore implements state.Database.
func (s *Store) ReceiptBefore(ctx context.Context, id ledger.Hash, size int64) (*ledger.Receipt, error) {
	found, err := s.transactionBefore(ctx, id, size, receiptsOnly)
	if err != nil || found == nil {
		return nil, err
	}
	return ledger.DecodeReceipt(found.Leaf)
}

func (s *Store) transactionBefore(
	ctx context.Context, id ledger.Hash, before int64, want parts,
) (found *chain.Committed, err error) {
	for found == nil { // the index knows only how ids begin
		postings, err := s.Index.Find(ctx, index.ByID(id), before, 1)
		if err != nil || len(postings) == 0 {
			return nil, err
		}
		before = postings[0].Position
		err = readBetween(ctx, s.Pool, before, before+1, want, func(c chain.Committed) error {
			stored, err := idOf(c.Leaf)
			if stored == id {
				found = &c
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return found, nil
}

// idOf spares decoding a receipt, in which only numbers come before the id.
func idOf(leaf []byte) (ledger.Hash, error) {
	_, rest, _ := bytes.Cut(leaf, []byte(`"id":"`))
	text, _, _ := bytes.Cut(rest, []byte(`"`))
	return ledger.ParseHash(string(text))
}

func positionsOf(postings []index.Posting) []int64 {
	positions := make([]int64, len(postings))
	for i, posting := range postings {
		positions[i] = posting.Position
	}
	return positions
}

// readPage gives take the receipts at some positions, until the bytes that it counts fill a page.
func (s *Store) readPage(
	ctx context.Context, positions []int64, want parts, take func(chain.Committed) (int, error),
) error {
	size := 0
	err := s.readAll(ctx, positions, want, func(c chain.Committed) error {
		kept, err := take(c)
		size += kept
		if err == nil && size >= maxPageBytes {
			return errEnough
		}
		return err
	})
	if errors.Is(err, errEnough) {
		return nil
	}
	return err
}

// errNotInBlocks means that the index and the blocks disagree.
var errNotInBlocks = errors.New("the index names a transaction or a write that the blocks lack; run `indenture verify`")

// readAll is readAt for receipts that must be there.
func (s *Store) readAll(ctx context.Context, positions []int64, want parts, visit visitor) error {
	cached, next := s.receipts.find(positions, want), 0
	var missing []int64
	for i, c := range cached {
		if c.Leaf == nil {
			missing = append(missing, positions[i])
		}
	}
	visitCached := func() (err error) {
		for ; err == nil && next < len(cached) && cached[next].Leaf != nil; next++ {
			err = visit(cached[next])
		}
		return err
	}
	if err := visitCached(); err != nil || next == len(positions) {
		return err
	}
	err := readAt(ctx, s.Pool, missing, want, func(c chain.Committed) error {
		if c.Position != positions[next] {
			return errNotInBlocks
		}
		next++
		s.receipts.add(c)
		if err := visit(c); err != nil {
			return err
		}
		return visitCached()
	})
	if err == nil && next < len(positions) {
		return errNotInBlocks
	}
	return err
}
