package pgstore

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/indenture/indenture/internal/platform/sleep"
	"github.com/indenture/indenture/services/executor/internal/chain/nonces"
)

// maxRecentNonces bounds the memory. Past it, a commit waits for the merge.
const maxRecentNonces = 2 * maxMergedNonces

// nonceIndex finds the positions that may have a nonce, for one term. It knows every committed block because the
// term's writer is the only one, which each commit has Postgres confirm.
type nonceIndex struct {
	pool *pgxpool.Pool
	// term ends the work in the background.
	term context.Context
	end  context.CancelFunc
	// merging is held during a merge.
	merging sync.Mutex

	mu     sync.RWMutex
	recent *nonces.Recent
	filter *nonces.Filter
	// filled is set once the filter has the merged hashes too.
	filled bool
}

// openNonceIndex reads the hashes that are not merged. The filter fills later, so that a failover does not take
// longer on a larger ledger.
func openNonceIndex(ctx context.Context, pool *pgxpool.Pool) (*nonceIndex, error) {
	var merged int64
	if err := pool.QueryRow(ctx, selectMergedSize).Scan(&merged); err != nil {
		return nil, translate(err)
	}
	n := &nonceIndex{pool: pool, recent: nonces.NewRecent(merged), filter: &nonces.Filter{}, filled: merged == 0}
	if err := n.catchUp(ctx, pool); err != nil {
		return nil, err
	}
	n.term, n.end = context.WithCancel(context.Background())
	if merged > 0 && merged < nonces.FilterCapacity {
		go n.fillFilter()
	}
	return n, nil
}

// catchUp reads the hashes of blocks that were committed unseen: in an earlier term, or with their answer lost.
func (n *nonceIndex) catchUp(ctx context.Context, db querier) error {
	var size int64
	if err := db.QueryRow(ctx, selectSize).Scan(&size); err != nil {
		return translate(err)
	}
	_, known := n.bounds()
	return readNonces(ctx, db, known, size, func(entry nonces.Entry) { n.add(entry.Hash) })
}

func (n *nonceIndex) fillFilter() {
	for readPages(n.term, n.pool, func(page nonces.Page) {
		n.mu.Lock()
		defer n.mu.Unlock()
		for i := range page.Len() {
			n.filter.Add(page.At(i).Hash)
		}
	}) != nil {
		if !sleep.For(n.term, time.Second) {
			return
		}
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	n.filled = true
}

// bounds returns how many transactions are merged, and how many are known.
func (n *nonceIndex) bounds() (merged, size int64) {
	n.mu.RLock()
	defer n.mu.RUnlock()
	return n.recent.First(), n.recent.Size()
}

// add takes the hashes of the next committed transactions. Only the writer calls it.
func (n *nonceIndex) add(hashes ...nonces.Hash) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, hash := range hashes {
		n.recent.Add(hash)
		n.filter.Add(hash)
	}
}

// makeRoom starts a merge when one is due, and waits for it only when memory is full. A merge rewrites most pages,
// so the larger the table, the more hashes it waits for.
func (n *nonceIndex) makeRoom(ctx context.Context) error {
	merged, size := n.bounds()
	if size-merged >= maxRecentNonces {
		n.merging.Lock()
		defer n.merging.Unlock()
		return n.merge(ctx, size-maxMergedNonces)
	}
	if size-merged >= min(max(merged/8, nonces.SegmentSize), maxMergedNonces) && n.merging.TryLock() {
		go func() {
			defer n.merging.Unlock()
			if err := n.merge(n.term, size); err != nil && n.term.Err() == nil {
				slog.Warn("cannot merge nonces; trying again later", "error", err)
				sleep.For(n.term, time.Second)
			}
		}()
	}
	return nil
}

func (n *nonceIndex) merge(ctx context.Context, size int64) error {
	if err := mergeNonces(ctx, n.pool, size); err != nil {
		return err
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	n.recent.Forget(size - size%nonces.SegmentSize)
	return nil
}

// candidates returns the entries that have any of the hashes, perhaps with repeats.
func (n *nonceIndex) candidates(ctx context.Context, db querier, hashes []nonces.Hash) ([]nonces.Entry, error) {
	var found []nonces.Entry
	var uncertain []nonces.Hash
	n.mu.RLock()
	forgotten := n.recent.First()
	for _, hash := range hashes {
		if !n.filled || n.filter.MayHold(hash) {
			found, uncertain = n.recent.Find(found, hash), append(uncertain, hash)
		}
	}
	n.mu.RUnlock()
	for forgotten > 0 && len(uncertain) > 0 {
		all, merged, err := findMerged(ctx, db, found, uncertain)
		if err != nil || merged >= forgotten {
			return all, err
		}
		// Postgres has failed over to a standby that has every block, but missed the last merge.
		if err := mergeNonces(ctx, n.pool, forgotten); err != nil {
			return nil, err
		}
	}
	return found, nil
}
