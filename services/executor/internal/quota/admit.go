package quota

import (
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/internal/platform/share"
)

// maxSafeguardBytes bounds a transaction that changes the keys of an account that is at a quota.
const maxSafeguardBytes = 4 << 10

var (
	keyActions = []ledger.Builtin{
		{Contract: ledger.AccountsContract, Action: "add_key"},
		{Contract: ledger.AccountsContract, Action: "revoke_key"},
	}
	// No quota keeps an admin from these.
	adminActions = append([]ledger.Builtin{
		{Contract: ledger.AccountsContract, Action: "revoke_role"},
		{Contract: ledger.ContractsContract, Action: "disable"},
		{Contract: ledger.ScheduleContract, Action: "cancel"},
		{Contract: ledger.LedgerContract, Action: "set_quota"},
		{Contract: ledger.LedgerContract, Action: "reset_quota"},
	}, keyActions...)
)

// Admit counts a transaction, or returns the problem that refuses it. The sender must be proven and the
// transaction new, so that nobody can use up another's rate.
func (m *Meter) Admit(ctx context.Context, tx *ledger.Transaction, now time.Time) error {
	if tx.Sender == ledger.SystemAccount {
		return nil
	}
	m.mu.Lock()
	limits, stored := m.limits(tx.Sender), m.stored(tx.Sender)
	full := stored >= limits.StoredBytes
	allowed := !full && m.rates.allow(tx.Sender, len(tx.Actions), now)
	m.mu.Unlock()
	if allowed {
		return nil
	}
	if exempt, err := m.isExempt(ctx, tx, now); exempt || err != nil {
		return err
	}
	if full {
		return m.usage.Refuse(tx.Sender, "stored bytes", share.QuotaExceeded(tx.Sender, stored, limits.StoredBytes))
	}
	return m.usage.Refuse(tx.Sender, "rate", rateLimited(tx.Sender, limits.Rate))
}

// Stop implements engine.Quotas. It lets through what Admit may have exempted.
func (m *Meter) Stop(payer string, tx *ledger.Transaction, scheduled bool) *ledger.Error {
	m.mu.Lock()
	limit, stored := m.limits(payer).StoredBytes, m.stored(payer)
	m.mu.Unlock()
	if stored < limit || payer == ledger.SystemAccount || !scheduled && doesOnly(tx, adminActions) {
		return nil
	}
	return m.causeOf(payer, "stored bytes", share.QuotaExceeded(payer, stored, limit))
}

// Start implements engine.Quotas.
func (m *Meter) Start(payer string, now time.Time) *ledger.Error {
	m.mu.Lock()
	limit, allowed := m.limits(payer).Rate, m.rates.allow(payer, 1, now)
	m.mu.Unlock()
	if allowed {
		return nil
	}
	return m.causeOf(payer, "rate", rateLimited(payer, limit))
}

func (m *Meter) causeOf(payer, limit string, refusal *problem.Problem) *ledger.Error {
	_ = m.usage.Refuse(payer, limit, refusal)
	return &ledger.Error{Code: refusal.Code, Message: refusal.Detail}
}

func rateLimited(account string, limit int64) *problem.Problem {
	return problem.New(http.StatusTooManyRequests, "rate_limited",
		"%s may run %d actions a second; slow down, or have an admin run `indenture quota set %[1]s --rate N`",
		account, limit)
}

// Ran implements engine.Quotas.
func (m *Meter) Ran(payer string, actions int, now time.Time) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.rates.turn(now)
	m.rates.add(payer, actions)
}

func (m *Meter) isExempt(ctx context.Context, tx *ledger.Transaction, now time.Time) (bool, error) {
	if !doesOnly(tx, adminActions) {
		return false, nil
	}
	account, err := m.chain.Account(ctx, tx.Sender)
	if err != nil || account.HasRole(ledger.RoleAdmin, now) {
		return err == nil, err
	}
	if !doesOnly(tx, keyActions) || len(tx.Body) > maxSafeguardBytes {
		return false, nil
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.rates.allowSafeguard(tx.Sender, now), nil
}

func doesOnly(tx *ledger.Transaction, actions []ledger.Builtin) bool {
	return !slices.ContainsFunc(tx.Actions, func(action ledger.Action) bool {
		return !slices.Contains(actions, ledger.Builtin{Contract: action.Contract, Action: action.Action})
	})
}
