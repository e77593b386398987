package pgstore

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"iter"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/chain/nonces"
)

// NonceFault is what CheckNonces finds wrong. Where a transaction is a replay, it names that.
type NonceFault struct {
	BlockNum    int64
	Transaction ledger.Hash
	Reason      string
}

func (f *NonceFault) Error() string { return f.Reason }

// nonceCheck takes all entries in sorted order, so that a replay comes next to its original.
type nonceCheck struct {
	db querier
	// recent are the entries that are not merged, and are yet to be taken.
	recent []nonces.Entry
	last   nonces.Entry
	// colliding are the positions that have the hash of last.
	colliding []int64
}

// CheckNonces compares the table nonces with the column of that name in blocks, which the caller has checked up to
// a size, and looks for replays. It gives a *NonceFault.
func (in *Inspection) CheckNonces(ctx context.Context, size int64) error {
	var merged int64
	if err := in.holder.QueryRow(ctx, `SELECT coalesce((`+selectMergedSize+`), -1)`).Scan(&merged); err != nil {
		return err
	}
	if merged < 0 || merged > size || merged%nonces.SegmentSize != 0 {
		return &NonceFault{
			Reason: fmt.Sprintf("the table nonces_merged cannot be at %d of %d transactions", merged, size),
		}
	}
	// The two have different orders, so they are compared by a sum of hashes, under a seed that nobody knows.
	seed, sum := maphash.MakeSeed(), uint64(0)
	c := &nonceCheck{db: in.Pool, last: nonces.Entry{Hash: -1}}
	if err := readNonces(ctx, in.holder, 0, size, func(entry nonces.Entry) {
		if entry.Position < merged {
			sum += maphash.Comparable(seed, entry)
		} else {
			c.recent = append(c.recent, entry)
		}
	}); err != nil {
		return err
	}
	slices.SortFunc(c.recent, nonces.Entry.Compare)
	pages := 0
	for page, err := range in.noncePages(ctx) {
		if err != nil {
			return err
		}
		if pages == 0 && page.Low != 0 || pages > 0 && (page.Len() == 0 || page.Low != page.At(0).Hash) ||
			page.Low <= c.last.Hash || len(page.Entries)%nonces.EntryBytes != 0 {
			return &NonceFault{Reason: fmt.Sprintf("the row %d of the table nonces is malformed", page.Low)}
		}
		for i := range page.Len() {
			sum -= maphash.Comparable(seed, page.At(i))
			if err := errors.Join(c.takeRecent(ctx, page.At(i).Hash), c.take(ctx, page.At(i))); err != nil {
				return err
			}
		}
		pages++
	}
	if sum != 0 || pages == 0 {
		return &NonceFault{Reason: "the table nonces does not hold the nonces of the blocks"}
	}
	return c.takeRecent(ctx, 1<<(8*nonces.HashBytes))
}

// takeRecent takes the recent entries whose hashes are less than one.
func (c *nonceCheck) takeRecent(ctx context.Context, below nonces.Hash) (err error) {
	for ; err == nil && len(c.recent) > 0 && c.recent[0].Hash < below; c.recent = c.recent[1:] {
		err = c.take(ctx, c.recent[0])
	}
	return err
}

func (c *nonceCheck) take(ctx context.Context, entry nonces.Entry) error {
	if entry.Compare(c.last) <= 0 {
		return &NonceFault{Reason: "the table nonces is out of order"}
	}
	if entry.Hash != c.last.Hash {
		c.colliding = c.colliding[:0]
	}
	c.last, c.colliding = entry, append(c.colliding, entry.Position)
	if len(c.colliding) == 1 {
		return nil
	}
	var earlier []identity
	return readTransactions(ctx, c.db, c.colliding, func(stored chain.Committed, tx *ledger.Transaction) error {
		for _, other := range earlier {
			if err := other.refuseReplay(tx); err != nil {
				return &NonceFault{stored.BlockNum, tx.ID, err.Error()}
			}
		}
		earlier = append(earlier, identityOf(tx))
		return nil
	})
}

func (in *Inspection) noncePages(ctx context.Context) iter.Seq2[nonces.Page, error] {
	return scan(ctx, in, `SELECT low, entries FROM nonces ORDER BY low`, func(rows pgx.Rows) (nonces.Page, error) {
		return pgx.RowToStructByPos[nonces.Page](rows)
	})
}
