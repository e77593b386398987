// Package quota counts what each account makes the ledger store, and refuses the transactions of an
// account that is past its rate or its stored bytes.
//
// The limits that admins set are ledger state. The counts are not: they follow the blocks, behind
// the commit. So a quota decides only whether a transaction runs, and never what comes of running it.
package quota

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/postgres"
	"github.com/indenture/indenture/internal/platform/service"
	"github.com/indenture/indenture/internal/platform/share"
	"github.com/indenture/indenture/services/executor/internal/chain"
)

// watchedPart keeps small counts out of memory. That of an account with the default quota is taken
// for zero until it is this part of the quota.
const watchedPart = 1024

// Config holds the quotas of the accounts for which no admin has set any. Zero stands for the default.
type Config struct {
	AccountRate     int64 `env:"INDENTURE_ACCOUNT_RATE" default:"100000" help:"Actions a second that one account may run, unless an admin sets its quota."`
	AccountStoredGB int64 `env:"INDENTURE_ACCOUNT_STORED_GB" default:"100" name:"account-stored-gb" help:"What one account may make the ledger store, in GiB, unless an admin sets its quota."`
}

// Check says which setting is out of range.
func (c Config) Check() error {
	if c.AccountRate < 0 || c.AccountStoredGB < 0 || c.AccountStoredGB > 1<<30 {
		return errors.New("--account-rate and --account-stored-gb cannot be negative, nor the latter above 2^30")
	}
	return nil
}

// Limits are an account's quotas, with the defaults filled in.
type Limits struct {
	Rate        int64 `json:"rate"`
	StoredBytes int64 `json:"stored_bytes"`
}

// Meter serves one term of the executor. It is safe for concurrent use.
type Meter struct {
	chain    *chain.Chain
	db       postgres.DB
	usage    *share.Usage
	log      *slog.Logger
	defaults Limits

	// refreshing keeps an older reading of a quota from overwriting a newer one.
	refreshing sync.Mutex

	mu     sync.Mutex
	quotas map[string]Limits
	// saved holds the saved counts of the accounts that have a quota of their own or a large count.
	saved map[string]int64
	// Only Run changes unsaved, so it reads it without the lock.
	unsaved *tally
	rates   rates

	// charges is scratch space for Run.
	charges []charge
}

// Open reads the quotas and the saved counts. Run must be called.
func Open(
	ctx context.Context, config Config, followed *chain.Chain, db postgres.DB, usage *share.Usage, env service.Env,
) (*Meter, error) {
	m := &Meter{
		chain: followed, db: db, usage: usage, log: env.Log, quotas: map[string]Limits{},
		defaults: Limits{
			Rate: cmp.Or(config.AccountRate, 100_000), StoredBytes: cmp.Or(config.AccountStoredGB, 100) << 30,
		},
	}
	m.rates = newRates(func(account string) int64 { return m.limits(account).Rate })
	if err := m.loadQuotas(ctx); err != nil {
		return nil, err
	}
	if err := m.loadCounts(ctx); err != nil {
		return nil, err
	}
	m.report(env.Metrics)
	return m, nil
}

func (m *Meter) loadQuotas(ctx context.Context) error {
	view := m.chain.State.Durable()
	defer view.Close()
	for keys := ledger.PrefixRange(ledger.LedgerContract, system.QuotaPrefix); ; {
		items, err := view.Range(ctx, keys, ledger.MaxRangeItems)
		if err != nil || len(items) == 0 {
			return err
		}
		for _, item := range items {
			var quota system.Quota
			if err := jsonx.Unmarshal(item.Value, &quota); err != nil {
				return err
			}
			m.quotas[strings.TrimPrefix(item.Key, system.QuotaPrefix)] = m.complete(quota)
		}
		keys = keys.After(items[len(items)-1].Key)
	}
}

// loadCounts goes back to what is saved.
func (m *Meter) loadCounts(ctx context.Context) error {
	m.refreshing.Lock()
	defer m.refreshing.Unlock()
	saved, blockNum, err := readSaved(ctx, m.db, selectWatched, m.defaults.StoredBytes/watchedPart, m.Named())
	if err != nil {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.saved, m.unsaved = saved, newTally(blockNum)
	return nil
}

func (m *Meter) complete(quota system.Quota) Limits {
	return Limits{
		Rate: *cmp.Or(quota.Rate, &m.defaults.Rate), StoredBytes: *cmp.Or(quota.StoredBytes, &m.defaults.StoredBytes),
	}
}

// Named lists the accounts for which an admin has set a quota, in order.
func (m *Meter) Named() []string {
	m.mu.Lock()
	names := slices.Collect(maps.Keys(m.quotas))
	m.mu.Unlock()
	slices.Sort(names)
	return names
}

// Heed puts the quotas that a durable transaction has changed in force now, and not when Run comes to them.
func (m *Meter) Heed(ctx context.Context, receipt *ledger.Receipt) {
	if accounts := changedQuotas(receipt); accounts != nil {
		_ = m.refresh(ctx, accounts) // Run tries again
	}
}

func (m *Meter) refresh(ctx context.Context, accounts []string) error {
	m.refreshing.Lock()
	defer m.refreshing.Unlock()
	view := m.chain.State.Durable()
	defer view.Close()
	saved, _, err := readSaved(ctx, m.db, selectLargest, 0, accounts)
	if err != nil {
		return err
	}
	for _, account := range accounts {
		var quota system.Quota
		found, err := chain.Read(ctx, view, system.QuotaKey(account), &quota)
		if err != nil {
			return err
		}
		m.mu.Lock()
		delete(m.quotas, account)
		if found {
			m.quotas[account], m.saved[account] = m.complete(quota), saved[account]
		}
		m.mu.Unlock()
	}
	return nil
}

// limits, stored and watch need mu.
func (m *Meter) limits(account string) Limits {
	if limits, named := m.quotas[account]; named {
		return limits
	}
	return m.defaults
}

func (m *Meter) stored(account string) int64 { return m.saved[account] + m.unsaved.of(account) }

func (m *Meter) watch(saved map[string]int64) {
	for account, bytes := range saved {
		if _, named := m.quotas[account]; named || bytes >= m.defaults.StoredBytes/watchedPart {
			m.saved[account] = bytes
		}
	}
}
