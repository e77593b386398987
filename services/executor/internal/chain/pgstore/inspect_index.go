package pgstore

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"iter"
	"math"

	"github.com/jackc/pgx/v5"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/chain/index"
	"github.com/indenture/indenture/services/executor/internal/contract"
	"github.com/indenture/indenture/services/executor/internal/state"
)

// Rewound is a state.Database that shows the history of the first Size transactions.
type Rewound struct {
	*Store
	Size int64
}

// Versions implements state.Database.
func (r *Rewound) Versions(ctx context.Context, keys []ledger.Key) ([]state.Version, error) {
	return past{r.Store, r.Size}.versions(ctx, keys)
}

// Range implements state.Database.
func (r *Rewound) Range(ctx context.Context, keys ledger.Range, limit int) ([]contract.Item, error) {
	return r.At(r.Size).Range(ctx, keys, limit)
}

// The pages of a run that is not published are never read, and the indexer is about to delete or to publish them.
const selectStrayRun = `
SELECT run FROM (SELECT run, sum(length(postings) + $1) AS size_bytes FROM index_pages GROUP BY run) pages
FULL JOIN index_runs USING (run)
WHERE published IS NULL OR published AND pages.size_bytes IS DISTINCT FROM index_runs.size_bytes ORDER BY run LIMIT 1`

// CheckIndex gives index.ErrDamaged unless the stored index is exactly that of the blocks which it covers. It
// comes before other reads, which then go to the blocks in the place of a damaged run and those after it.
func (in *Inspection) CheckIndex(ctx context.Context) error {
	if sound, err := index.Check(ctx, in.indexStorage); err != nil {
		in.indexStorage.damagedFrom = &sound
		return err
	}
	var run int64
	stray, err := orNil(&run, in.holder.QueryRow(ctx, selectStrayRun, index.PageOverhead).Scan(&run))
	if stray != nil {
		return fmt.Errorf("%w: the pages of run %d are not those that the table index_runs counts",
			index.ErrDamaged, run)
	}
	return err
}

// StrayKey is a key whose row in state is not its newest write.
type StrayKey struct {
	ledger.Key
	InState, InHistory string
}

// keyRow is a key with its newest write.
type keyRow struct {
	ledger.Key
	value              []byte
	position, blockNum int64
}

func (r *keyRow) String() string {
	if r == nil {
		return "absent"
	}
	return fmt.Sprintf("%s (block %d, position %d)", r.value, r.blockNum, r.position)
}

// StrayState returns the first stray key, or nil. It relies on the index.
func (in *Inspection) StrayState(ctx context.Context) (*StrayKey, error) {
	const query = `SELECT contract, key, value, position, block_num FROM state ORDER BY contract, key`
	nextWritten, stop := iter.Pull2(in.newestWrites(ctx))
	defer stop()
	for row, err := range scan(ctx, in, query, func(rows pgx.Rows) (*keyRow, error) {
		var r keyRow
		return &r, rows.Scan(&r.Contract, &r.Key.Key, &r.value, &r.position, &r.blockNum)
	}) {
		written, writtenErr, _ := nextWritten()
		switch {
		case err != nil || writtenErr != nil:
			return nil, errors.Join(err, writtenErr)
		case written == nil || row.Compare(written.Key) < 0:
			return stray(row.Key, row, nil), nil
		case row.Key != written.Key:
			return stray(written.Key, nil, written), nil
		case !bytes.Equal(row.value, written.value) || row.position != written.position ||
			row.blockNum != written.blockNum:
			return stray(row.Key, row, written), nil
		}
	}
	written, err, _ := nextWritten()
	if written != nil {
		return stray(written.Key, nil, written), nil
	}
	return nil, err
}

func stray(key ledger.Key, inState, written *keyRow) *StrayKey {
	return &StrayKey{key, inState.String(), written.String()}
}

// newestWrites yields the state that the blocks come to, in the order of its keys.
func (in *Inspection) newestWrites(ctx context.Context) iter.Seq2[*keyRow, error] {
	const keysAtOnce = 1024
	return func(yield func(*keyRow, error) bool) {
		for span := index.AllKeys; ; {
			postings, _, err := in.Index.Live(ctx, span, index.Newest, keysAtOnce, math.MaxInt)
			if err == nil {
				err = in.loadValues(ctx, postings, maxPageBytes)
			}
			var blocks []int64
			if err == nil || errors.Is(err, errEnough) {
				blocks, err = in.blocksOf(ctx, positionsOf(postings))
			}
			if err != nil {
				yield(nil, err)
			}
			if err != nil || len(postings) == 0 {
				return
			}
			for i, p := range postings {
				if p.Value == nil { // it did not fit this time
					break
				}
				if !yield(&keyRow{p.Term.Key(), p.Value, p.Position, blocks[i]}, nil) {
					return
				}
				span.Start = append(bytes.Clone(p.Term), 0)
			}
		}
	}
}
