package quota

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/indenture/indenture/internal/platform/share"
)

// Standing is an account's quotas and what it has used of them.
type Standing struct {
	Account string `json:"account"`
	Limits
	// Default is set unless an admin has set a quota.
	Default   bool  `json:"default"`
	UsedBytes int64 `json:"used_bytes"`
	// BlockNum is the last block that is counted.
	BlockNum int64 `json:"block_num"`
}

// Standings returns those of some accounts, in their order.
func (m *Meter) Standings(ctx context.Context, accounts ...string) ([]Standing, error) {
	counts, blockNum, err := m.exact(ctx, 0, accounts)
	if err != nil {
		return nil, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	standings := make([]Standing, len(accounts))
	for i, account := range accounts {
		_, named := m.quotas[account]
		standings[i] = Standing{account, m.limits(account), !named, counts[account], blockNum}
	}
	return standings, nil
}

// exact returns the counts of some accounts, and of the largest that are saved.
func (m *Meter) exact(ctx context.Context, largest int, accounts []string) (map[string]int64, int64, error) {
	for {
		counts, savedBlock, err := readSaved(ctx, m.db, selectLargest, largest, accounts)
		if err != nil {
			return nil, 0, err
		}
		for _, account := range accounts {
			counts[account] += 0
		}
		if blockNum, current := m.addUnsaved(counts, savedBlock); current {
			return counts, blockNum, nil
		}
	}
}

// addUnsaved reports false if the counts were read before a save that has since ended.
func (m *Meter) addUnsaved(counts map[string]int64, savedBlock int64) (blockNum int64, current bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if savedBlock != m.unsaved.savedBlock {
		return savedBlock, savedBlock > m.unsaved.savedBlock
	}
	for account := range counts {
		counts[account] += m.unsaved.of(account)
	}
	return m.unsaved.block, true
}

// known returns the accounts with the largest counts in memory, largest first.
func (m *Meter) known() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	counts := make(map[string]int64, len(m.saved)+share.MaxLeaders)
	for account := range m.saved {
		counts[account] = m.stored(account)
	}
	// Fewer than this many accounts can each have more than this part of the total.
	floor := m.unsaved.total / (16 * share.MaxLeaders)
	for account, bytes := range m.unsaved.bytes {
		if *bytes > floor || len(m.unsaved.bytes) <= fewRows {
			counts[account] = m.stored(account)
		}
	}
	accounts := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Compare(counts[b], counts[a]) })
	return accounts[:min(len(accounts), share.MaxLeaders)]
}

func (m *Meter) report(metrics prometheus.Registerer) {
	m.usage.Watch(func(add share.AddFunc) {
		ctx, cancel := context.WithTimeout(context.Background(), retryPause)
		defer cancel()
		counts, _, _ := m.exact(ctx, share.MaxLeaders, m.known()) // without Postgres, the other figures still show
		for account, bytes := range counts {
			add(share.Account(account), share.StoredBytes, float64(bytes))
		}
	})
	promauto.With(metrics).NewGaugeFunc(prometheus.GaugeOpts{
		Name: "indenture_executor_fullest_quota_ratio",
		Help: "Stored bytes over their quota, for the account where that is highest. A quota of 0 is left out.",
	}, m.fullest)
}

func (m *Meter) fullest() (ratio float64) {
	accounts := append(m.known(), m.Named()...)
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, account := range accounts {
		if limit := m.limits(account).StoredBytes; limit > 0 {
			ratio = max(ratio, float64(m.stored(account))/float64(limit))
		}
	}
	return ratio
}
