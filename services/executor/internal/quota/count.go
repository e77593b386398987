package quota

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/share"
	"github.com/indenture/indenture/internal/platform/sleep"
	"github.com/indenture/indenture/services/executor/internal/chain"
)

const (
	// countPause gathers a busy ledger's small blocks. They are still in memory after it.
	countPause = 10 * time.Millisecond
	retryPause = time.Second
)

// Run counts the committed blocks until ctx ends. It rides out outages of Postgres.
func (m *Meter) Run(ctx context.Context) {
	for {
		err := m.follow(ctx)
		if ctx.Err() != nil {
			return
		}
		m.log.Warn("stored bytes cannot be counted for now", "error", err)
		// A save that failed may have been committed all the same.
		for err != nil && sleep.For(ctx, retryPause) {
			err = m.loadCounts(ctx)
		}
	}
}

func (m *Meter) follow(ctx context.Context) error {
	isAhead := func(tip chain.Tip) bool { return tip.Head.Num > m.unsaved.block }
	for {
		if _, ahead := m.chain.Await(ctx, isAhead); !ahead {
			return ctx.Err()
		}
		blocks, err := m.chain.Blocks(ctx, m.unsaved.block+1)
		if err != nil {
			return err
		}
		if err := m.count(ctx, blocks); err != nil {
			return err
		}
		if m.unsaved.isDue() {
			if err := m.save(ctx); err != nil {
				return err
			}
		}
		if m.chain.Tip().Head.Num-m.unsaved.block <= 1 {
			sleep.For(ctx, countPause)
		}
	}
}

func (m *Meter) count(ctx context.Context, blocks []*ledger.Block) (err error) {
	charges := m.charges[:0]
	defer func() {
		clear(charges)
		m.charges = charges
	}()
	var unknownPayers, quotas []string
	for _, block := range blocks {
		for _, entry := range block.Entries {
			c, err := chargeOf(entry)
			if err != nil {
				return err
			}
			if c.usedUp != "" && m.unsaved.payers[c.usedUp] == "" {
				unknownPayers = append(unknownPayers, c.usedUp)
			}
			charges, quotas = append(charges, c), append(quotas, c.quotas...)
		}
	}
	var savedPayers map[string]string
	if unknownPayers != nil {
		savedPayers, err = pairs[string](ctx, m.db, selectPayers, unknownPayers)
	}
	if err == nil && quotas != nil {
		err = m.refresh(ctx, quotas)
	}
	if err != nil {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, c := range charges {
		payer, unsaved := m.unsaved.add(c, savedPayers)
		saved, limit := m.saved[string(payer)], m.defaults.StoredBytes
		if named, found := m.quotas[string(payer)]; found {
			limit = named.StoredBytes
		}
		m.unsaved.urgent = m.unsaved.urgent || c.quotas != nil || saved < limit && saved+unsaved >= limit
	}
	m.unsaved.block += int64(len(blocks))
	return nil
}

func (m *Meter) save(ctx context.Context) error {
	m.refreshing.Lock()
	defer m.refreshing.Unlock()
	saved, err := save(ctx, m.db, m.unsaved)
	if err != nil {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.watch(saved)
	m.unsaved = newTally(m.unsaved.block)
	return nil
}

// Charge is for what the ledger stores for an account under its own name, which the blocks do not
// attribute. It returns the 403 problem if the account is at its quota, and otherwise counts bytes in tx.
func (m *Meter) Charge(ctx context.Context, tx pgx.Tx, account string, bytes int64) error {
	m.mu.Lock()
	limit, stored := m.limits(account).StoredBytes, m.stored(account)
	m.mu.Unlock()
	if stored >= limit {
		return m.usage.Refuse(account, "stored bytes", share.QuotaExceeded(account, stored, limit))
	}
	saved, err := pairs[int64](ctx, tx, addBytes, []string{account}, []int64{bytes})
	m.mu.Lock()
	defer m.mu.Unlock()
	m.watch(saved)
	return err
}
