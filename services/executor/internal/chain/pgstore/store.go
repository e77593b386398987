// Package pgstore is the chain.Store in Postgres. It also has what only a real database needs: the
// lease, the API's lists, inspection and backup.
package pgstore

import (
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"sync/atomic"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/indenture/indenture/internal/platform/postgres"
	"github.com/indenture/indenture/services/executor/internal/chain/index"
)

// maxPageBytes ends a page of large rows early.
const maxPageBytes = 8 << 20

// reservedConnections serve the commit, the lease and finality, so that readers cannot starve them.
const reservedConnections = 3

// Store implements chain.Store.
type Store struct {
	// Pool is for reading, and for the executor's other tables.
	Pool     *postgres.Pool
	reserved *pgxpool.Pool
	name     string
	// nonces is that of the newest term.
	nonces   atomic.Pointer[nonceIndex]
	receipts receiptCache

	// Index finds transactions and past state. Indexing takes effect at the next Begin.
	Index    *index.Index
	Indexing index.Options
}

// Every statement here is meant to go by an index. Planned while a table was still small, it would
// go on scanning all of it.
var sessionSettings = map[string]string{
	"enable_seqscan":    "off",
	"enable_bitmapscan": "off",
	"enable_hashjoin":   "off",
	"enable_mergejoin":  "off",
	"jit":               "off",
	"plan_cache_mode":   "force_generic_plan",
}

// Open migrates the schema and connects.
func Open(ctx context.Context, url string) (*Store, error) {
	// The table lease refuses the names that release 1 made, which had no number.
	s := &Store{name: "indenture-executor-2-" + rand.Text()}
	s.Index, s.Indexing.Limits = index.New(&indexStorage{store: s}), index.DefaultLimits
	var err error
	s.Pool, err = postgres.OpenPool(ctx, url, "executor", func(config *pgxpool.Config) {
		maps.Copy(config.ConnConfig.RuntimeParams, sessionSettings)
		config.ConnConfig.RuntimeParams["application_name"] = s.name
	})
	if err != nil {
		return nil, err
	}
	config := s.Pool.Config()
	config.MaxConns = reservedConnections
	// A commit whose connection fell silent must let go of the head.
	config.ConnConfig.RuntimeParams["idle_in_transaction_session_timeout"] = "10s"
	s.reserved, err = pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		s.Pool.Close()
		return nil, err
	}
	if err := s.upgrade(ctx); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// replaceNonceIndex ends the work of the one before.
func (s *Store) replaceNonceIndex(index *nonceIndex) {
	if old := s.nonces.Swap(index); old != nil {
		old.end()
	}
}

// Close waits for the connections in use.
func (s *Store) Close() {
	s.replaceNonceIndex(nil)
	s.Index.Stop()
	s.reserved.Close()
	s.Pool.Close()
}

// orNil turns a missing row into a nil result.
func orNil[T any](found *T, err error) (*T, error) {
	if err == nil {
		return found, nil
	}
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, nil
	}
	return nil, translate(err)
}

// page collects up to limit rows, or fewer if they are large, and says whether more follow. Its
// query asks for one row more than limit.
func page[T any](rows pgx.Rows, limit int, scan func(pgx.Rows) (T, error)) (items []T, more bool, err error) {
	defer rows.Close()
	items, size := []T{}, 0
	for rows.Next() {
		if len(items) == limit || size >= maxPageBytes {
			return items, true, nil
		}
		item, err := scan(rows)
		if err != nil {
			return nil, false, err
		}
		items = append(items, item)
		for _, column := range rows.RawValues() {
			size += len(column)
		}
	}
	return items, false, translate(rows.Err())
}
