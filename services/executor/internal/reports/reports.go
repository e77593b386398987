// Package reports keeps typed tables of collections, transactions and events in Postgres, and answers queries from
// them. The tables follow the blocks behind the commit, and can be made again at any time.
package reports

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"sync"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/indenture/indenture/internal/platform/postgres"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/internal/platform/service"
	"github.com/indenture/indenture/internal/platform/share"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/chain/pgstore"
)

const (
	schema = "projection"
	// connectionPrefix and its epoch name a term's connections.
	connectionPrefix = "indenture-projection-"
	// maxExports is how many exports run at once. Each holds a connection, as does each of the two followers.
	maxExports = 4
)

// Config says what is projected besides collections.
type Config struct {
	Transactions bool `name:"report-transactions" env:"INDENTURE_REPORT_TRANSACTIONS" default:"true" negatable:"" help:"Keep the table reports.transactions for SQL."`
	Events       bool `name:"report-events" env:"INDENTURE_REPORT_EVENTS" help:"Keep the table reports.events for SQL. It can take more disk than the ledger."`
}

// Projection belongs to one term of a chain. It is safe for concurrent use.
type Projection struct {
	chain   *chain.Chain
	pool    *postgres.Pool
	exports *share.Places

	collections      *collections
	records, history *follower
}

// Open migrates the schema. Run must follow.
func Open(
	ctx context.Context, url string, config Config, followed *chain.Chain, store *pgstore.Store, usage *share.Usage,
	env service.Env,
) (*Projection, error) {
	pool, err := postgres.OpenPool(ctx, url, schema, func(c *pgxpool.Config) {
		c.MaxConns = maxExports + 2
		maps.Copy(c.ConnConfig.RuntimeParams, map[string]string{
			"TimeZone": "UTC", "DateStyle": "ISO", "jit": "off",
			"application_name": fmt.Sprint(connectionPrefix, followed.Epoch()),
		})
	})
	if err != nil {
		return nil, err
	}
	p := &Projection{chain: followed, pool: pool, collections: newCollections(followed, store, pool.Pool)}
	p.exports = share.NewPlaces(usage, "exports", maxExports, problem.New(http.StatusTooManyRequests,
		"too_many_exports", "at most %d exports run at a time, and this account has its share", maxExports))
	p.records = newFollower("collections", p.collections, followed, pool.Pool, env)
	p.collections.warn = p.records.warn
	p.history = newFollower("history", &history{config: config}, followed, pool.Pool, env)
	followed.Watch(p.records.committed)
	followed.Watch(p.history.committed)
	return p, nil
}

// Run follows the chain until ctx ends. It rides out outages of Postgres.
func (p *Projection) Run(ctx context.Context) {
	var followers sync.WaitGroup
	followers.Go(func() { p.records.run(ctx) })
	followers.Go(func() { p.history.run(ctx) })
	followers.Wait()
	p.pool.Close()
}

// No block has this id, so a follower takes the part for that of another ledger.
const forgetProgress = `UPDATE projection.progress SET block_id = 'forgotten'`

// Rebuild makes all tables again.
func (p *Projection) Rebuild(ctx context.Context) error {
	err := Forget(ctx, p.pool.Pool)
	p.records.hurry()
	p.history.hurry()
	return err
}

// Forget has the next term make all tables again. It is for a node whose state changes by other means than a block.
func Forget(ctx context.Context, db postgres.DB) error {
	_, err := db.Exec(ctx, forgetProgress)
	return err
}
