// Package copier is the service that mirrors a leader's trades for its followers: each trade once,
// in proportion, and within limits.
package copier

import (
	"context"
	"crypto/rand"
	"path/filepath"
	"sync"

	"github.com/go-chi/chi/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/indenture/indenture/client"
	"github.com/indenture/indenture/internal/platform/idempotency"
	"github.com/indenture/indenture/internal/platform/keyfile"
	"github.com/indenture/indenture/internal/platform/netguard"
	"github.com/indenture/indenture/internal/platform/postgres"
	"github.com/indenture/indenture/internal/platform/service"
	"github.com/indenture/indenture/internal/platform/share"
	"github.com/indenture/indenture/services/copier/internal/alert"
	"github.com/indenture/indenture/services/copier/internal/engine"
	"github.com/indenture/indenture/services/copier/internal/owners"
	"github.com/indenture/indenture/services/copier/internal/rest"
	"github.com/indenture/indenture/services/copier/internal/seal"
	"github.com/indenture/indenture/services/copier/internal/store"
	"github.com/indenture/indenture/services/copier/internal/venue"
	"github.com/indenture/indenture/services/copier/internal/venue/evm"
	"github.com/indenture/indenture/services/copier/internal/venue/hyperliquid"
	"github.com/indenture/indenture/services/copier/internal/venue/onledger"
)

// Service implements service.Service.
type Service struct {
	pool       *postgres.Pool
	ledger     *client.Client
	server     *rest.Server
	loops      []func(context.Context)
	endStreams context.CancelFunc
}

// Open connects to Postgres, migrates the service's schema, and makes its keys if they are missing.
// Live orders on the ledger's exchange also need [Enrol], once.
func Open(ctx context.Context, config Config, env service.Env) (*Service, error) {
	if err := config.check(); err != nil {
		return nil, err
	}
	venues := map[string]venue.Venue{}
	if config.EVM.Wanted() {
		chain, err := evm.New(config.EVM, env.Now)
		if err != nil {
			return nil, err
		}
		venues[evm.Name] = chain
	}
	guard, err := netguard.New("--webhook-allow", config.WebhookAllow)
	if err != nil {
		return nil, err
	}
	key, err := signingKey(config.KeysDir)
	if err != nil {
		return nil, err
	}
	secret, err := sealingSecret(config.KeysDir)
	if err != nil {
		return nil, err
	}
	box, err := seal.New(secret)
	if err != nil {
		return nil, err
	}
	pool, err := postgres.OpenPool(ctx, config.DatabaseURL, "copier", func(pool *pgxpool.Config) {
		// A replica that freezes while it changes a follow must not keep that follow's leader locked.
		pool.ConnConfig.RuntimeParams["idle_in_transaction_session_timeout"] = "10s"
	})
	if err != nil {
		return nil, err
	}

	ledger := client.New(config.ExecutorURL, config.ServiceToken)
	venues[onledger.Name] = onledger.New(ledger, Account, key, env.Now)
	if network := config.Hyperliquid; network == "mainnet" || network == "testnet" {
		venues[hyperliquid.Name] = hyperliquid.New(hyperliquid.Options{
			Testnet: network == "testnet", URL: config.HyperliquidURL, WeightPerMinute: config.HyperliquidWeight,
			Now: env.Now,
		})
	}
	db, keys := store.New(pool), owners.New(ledger)
	replica := engine.New(engine.Options{
		PollInterval: config.PollInterval, Overlap: config.Overlap, Window: config.Window, Lease: config.Lease,
		SampleInterval: config.SampleInterval,
		Revoked:        keys.Revoked,
	}, db, venues, box, env)
	notifier := &alert.Notifier{
		Store: db, Box: box, Guard: guard, Revoked: keys.Revoked, Interval: config.PollInterval, Now: env.Now,
		Log: env.Log,
	}
	prune := func(ctx context.Context) { pruneJournals(ctx, db, config.JournalDays, env.Log) }
	loops := []func(context.Context){replica.Run, notifier.Run, prune}
	running, endStreams := context.WithCancel(context.Background())
	return &Service{pool: pool, ledger: ledger, loops: loops, endStreams: endStreams, server: &rest.Server{
		Accounts: ledger, Store: db, Engine: replica, Venues: venues, Box: box, Guard: guard,
		Writes: idempotency.New(pool.Pool, env.Now), Now: env.Now, Running: running,
		Shares: share.New(pool.ReadConnections(), env.Metrics),
	}}, nil
}

// Routes implements service.Service.
func (s *Service) Routes(router chi.Router) { s.server.Routes(router) }

// Run implements service.Service.
func (s *Service) Run(ctx context.Context) error {
	defer s.pool.Close()
	defer s.ledger.Close()
	context.AfterFunc(ctx, s.endStreams)
	var running sync.WaitGroup
	for _, loop := range s.loops {
		running.Go(func() { loop(ctx) })
	}
	running.Wait()
	return nil
}

// Ready implements service.Service.
func (s *Service) Ready(ctx context.Context) error { return s.pool.Ping(ctx) }

func sealingSecret(keysDir string) (string, error) {
	return keyfile.EnsureToken(filepath.Join(keysDir, "copier.secret"), rand.Text()+rand.Text())
}

// MakeKeys fills a folder as a first start would, for a copier that cannot write to its own. It replaces nothing.
func MakeKeys(keysDir string) error {
	if _, err := signingKey(keysDir); err != nil {
		return err
	}
	_, err := sealingSecret(keysDir)
	return err
}
