package pgstore

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sort"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/indenture/indenture/services/executor/internal/chain/nonces"
)

// maxMergedNonces bounds one merge's memory, and the time for which its transaction holds back vacuuming.
const maxMergedNonces = 8 * nonces.SegmentSize

var errNoncesDamaged = errors.New("the stored nonces are damaged; `indenture verify` says where")

const selectMergedSize = `SELECT size FROM nonces_merged`

const selectBlockNonces = `
SELECT first, nonces FROM blocks
WHERE first >= (SELECT max(first) FROM blocks WHERE first <= $1) AND first < $2 ORDER BY first`

// readNonces visits the hashes of the transactions from a position up to another, in order.
func readNonces(ctx context.Context, db querier, from, to int64, visit func(nonces.Entry)) error {
	var position int64
	var stored []byte
	rows, _ := db.Query(ctx, selectBlockNonces, from, to)
	_, err := pgx.ForEachRow(rows, []any{&position, &stored}, func() error {
		for ; len(stored) >= nonces.HashBytes; position, stored = position+1, stored[nonces.HashBytes:] {
			if position == from && from < to {
				visit(nonces.Entry{Hash: nonces.Shorten(stored), Position: position})
				from++
			}
		}
		return nil
	})
	if err == nil && from < to {
		return fmt.Errorf("position %d: %w", from, errNoncesDamaged)
	}
	return translate(err)
}

// mergeNonces makes the table nonces cover the whole segments among the first transactions. It only copies what is
// committed, under a lock, so it needs no fence.
func mergeNonces(ctx context.Context, pool *pgxpool.Pool, size int64) error {
	size -= size % nonces.SegmentSize
	for merged := int64(0); merged < size; {
		if err := pgx.BeginFunc(ctx, pool, func(tx pgx.Tx) error {
			if err := tx.QueryRow(ctx, selectMergedSize+` FOR UPDATE`).Scan(&merged); err != nil || merged >= size {
				return err
			}
			from := merged
			merged = min(size, from+maxMergedNonces)
			return mergeBetween(ctx, tx, from, merged)
		}); err != nil {
			return translate(err)
		}
	}
	return nil
}

func mergeBetween(ctx context.Context, tx pgx.Tx, from, to int64) error {
	added := make([]nonces.Entry, 0, to-from)
	err := readNonces(ctx, tx, from, to, func(entry nonces.Entry) { added = append(added, entry) })
	slices.SortFunc(added, nonces.Entry.Compare)
	for err == nil && len(added) > 0 {
		added, err = mergeSome(ctx, tx, added)
	}
	if err == nil {
		_, err = tx.Exec(ctx, `UPDATE nonces_merged SET size = $1`, to)
	}
	return err
}

// It hops through sorted hashes to the first that lies past each page, so that many on one page cost one look-up.
const selectPagesOf = `
WITH RECURSIVE wanted (hash, high) AS (
    SELECT NULL::bigint, 0::bigint
    UNION ALL
    SELECT next, coalesce((SELECT min(low) FROM nonces WHERE low > next), 1::bigint << 62)
    FROM wanted, LATERAL (SELECT ($1::bigint[])[width_bucket(high - 1, $1::bigint[]) + 1] OFFSET 0) hop (next)
    WHERE next IS NOT NULL)
SELECT low, high, entries FROM wanted,
LATERAL (SELECT low, entries FROM nonces WHERE low <= hash ORDER BY low DESC LIMIT 1) page`

const upsertPages = `
INSERT INTO nonces SELECT * FROM unnest($1::bigint[], $2::bytea[])
ON CONFLICT (low) DO UPDATE SET entries = excluded.entries`

// mergeSome rewrites the pages of the first few sorted entries, and returns the entries of later pages.
func mergeSome(ctx context.Context, tx pgx.Tx, added []nonces.Entry) (rest []nonces.Entry, err error) {
	const maxPages = 512
	hashes := make([]int64, min(len(added), maxPages))
	for i := range hashes {
		hashes[i] = added[i].Hash
	}
	var page nonces.Page
	var high int64
	var lows []int64
	var pages [][]byte
	rows, _ := tx.Query(ctx, selectPagesOf, hashes)
	if _, err := pgx.ForEachRow(rows, []any{&page.Low, &high, borrowed(&page.Entries)}, func() error {
		count := sort.Search(len(added), func(i int) bool { return added[i].Hash >= high })
		if count == 0 || added[0].Hash < page.Low {
			return errNoncesDamaged
		}
		for _, merged := range page.Merge(added[:count]) {
			lows, pages = append(lows, merged.Low), append(pages, merged.Entries)
		}
		added = added[count:]
		return nil
	}); err != nil {
		return nil, err
	}
	if len(pages) == 0 {
		return nil, errNoncesDamaged
	}
	_, err = tx.Exec(ctx, upsertPages, lows, pages)
	return added, err
}

// Only pages that seem to hold a hash are sent. The first row has how far they are merged.
const selectCandidates = `
SELECT size, NULL FROM nonces_merged
UNION ALL
SELECT hash, entries FROM unnest($1::bigint[]) hash,
LATERAL (SELECT entries FROM nonces WHERE low <= hash ORDER BY low DESC LIMIT 1) page
WHERE position(substring(int8send(hash) FROM 2) IN entries) > 0`

// findMerged appends the entries of the table nonces that have any of the hashes. It also returns how many
// transactions the table covered.
func findMerged(
	ctx context.Context, db querier, found []nonces.Entry, hashes []nonces.Hash,
) (_ []nonces.Entry, merged int64, err error) {
	var number int64
	var page nonces.Page
	rows, _ := db.Query(ctx, selectCandidates, hashes)
	_, err = pgx.ForEachRow(rows, []any{&number, borrowed(&page.Entries)}, func() error {
		if page.Entries == nil {
			merged = number
		} else {
			found = page.Find(found, number)
		}
		return nil
	})
	return found, merged, translate(err)
}

const selectPagesAfter = `SELECT low, entries FROM nonces WHERE low > $1 ORDER BY low LIMIT 256`

// readPages visits all pages in order, a few a query. A merge meanwhile moves entries only to later pages, so it
// hides none. The visitor must not keep a page.
func readPages(ctx context.Context, db querier, visit func(nonces.Page)) error {
	page := nonces.Page{Low: -1}
	for {
		rows, _ := db.Query(ctx, selectPagesAfter, page.Low)
		read, err := pgx.ForEachRow(rows, []any{&page.Low, borrowed(&page.Entries)}, func() error {
			visit(page)
			return nil
		})
		if err != nil || read.RowsAffected() == 0 {
			return translate(err)
		}
	}
}
