// Package catalog keeps a searchable copy of the ledger's accounts, contracts and groups. It is
// made from blocks alone, and any number of replicas may keep it together.
package catalog

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/indenture/indenture/client"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/problem"
)

// catchUpPatience is how long a search waits for the copy to reach the ledger's head.
const catchUpPatience = 10 * time.Second

// Kind is what a record describes. Its keys in the ledger's state begin with it and a colon.
type Kind string

// The kinds.
const (
	Accounts  Kind = "account"
	Contracts Kind = "contract"
	Groups    Kind = "group"
)

// Erase drops the payload of an item that the ledger shows as erased.
type Erase func(ctx context.Context, group string, hash ledger.Hash) error

// Catalog is one replica's hold on the copy.
type Catalog struct {
	pool   *pgxpool.Pool
	ledger *client.Client
	erase  Erase

	mu sync.Mutex
	// seen is the newest block that the copy is known to reflect, and saved the newest that progress named.
	seen, saved int64
	// moved is closed when they change.
	moved chan struct{}
}

// New returns a catalog, which is kept up by Follow.
func New(pool *pgxpool.Pool, client *client.Client, erase Erase, metrics prometheus.Registerer) *Catalog {
	c := &Catalog{pool: pool, ledger: client, erase: erase, moved: make(chan struct{})}
	promauto.With(metrics).NewGaugeFunc(prometheus.GaugeOpts{
		Name: "indenture_registry_block", Help: "The newest block that the registry's lists reflect.",
	}, func() float64 {
		seen, _, _ := c.position()
		return float64(seen)
	})
	return c
}

func (c *Catalog) position() (seen, saved int64, moved <-chan struct{}) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.seen, c.saved, c.moved
}

func (c *Catalog) moveTo(seen, saved int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	close(c.moved)
	c.seen, c.saved, c.moved = seen, saved, make(chan struct{})
}

// Search selects records. Its zero members select all.
type Search struct {
	Kind Kind
	// Text is part of the name.
	Text string
	// Holds is part of the record, in the sense of Postgres's @>.
	Holds map[string]any
	// Role is held by the account at the time Now.
	Role string
	Now  time.Time
	// Disabled selects the contracts that are, or that are not.
	Disabled *bool
	After    string
	Limit    int
}

// Record is a value of the ledger's state.
type Record struct {
	Name     string
	Value    jsonx.Raw
	BlockNum int64
}

const (
	searchRecords = `
		SELECT name, record, block_num FROM records
		WHERE kind = $1 AND name > $2 AND strpos(name, $3) > 0 AND record @> $4
		AND ($5::boolean IS NULL OR record ? 'disabled' = $5)
		AND ($6 = '' OR EXISTS (
			SELECT FROM jsonb_array_elements(record -> 'roles') AS held
			WHERE held ->> 'role' = $6 AND coalesce((held ->> 'until')::timestamptz > $7, true)))
		ORDER BY name LIMIT $8`
	readProgress = `SELECT block_num, block_id FROM progress`
)

// Search returns records by name. They reflect every block that was committed when it was called,
// so a caller finds its own writes on any replica.
func (c *Catalog) Search(ctx context.Context, search Search) ([]Record, error) {
	info, err := c.ledger.Info(ctx)
	if err != nil {
		return nil, err
	}
	patience := time.NewTimer(catchUpPatience)
	defer patience.Stop()
	for {
		seen, saved, moved := c.position()
		if seen >= info.Head.Num {
			if records, err := c.read(ctx, search, saved); !errors.Is(err, errReset) {
				return records, err
			}
		}
		select {
		case <-moved:
		case <-time.After(saveInterval): // another replica may rebuild the copy before this one sees it gone
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-patience.C:
			return nil, problem.New(http.StatusServiceUnavailable, "catching_up",
				"the registry's lists are at block %d of %d; try again", seen, info.Head.Num)
		}
	}
}

func (c *Catalog) read(ctx context.Context, search Search, saved int64) (records []Record, err error) {
	err = pgx.BeginTxFunc(ctx, c.pool, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly},
		func(tx pgx.Tx) error {
			if _, err := progressSince(ctx, tx, readProgress, saved); err != nil {
				return err
			}
			rows, _ := tx.Query(ctx, searchRecords, search.Kind, search.After, strings.ToLower(search.Text),
				string(jsonx.MustMarshal(search.Holds)),
				search.Disabled, search.Role, search.Now, search.Limit)
			records, err = pgx.CollectRows(rows, func(row pgx.CollectableRow) (record Record, err error) {
				err = row.Scan(&record.Name, (*[]byte)(&record.Value), &record.BlockNum)
				return record, err
			})
			return err
		})
	return records, err
}
