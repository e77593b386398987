package quota

import (
	"context"
	"net/http"
	"slices"
	"time"

	"golang.org/x/time/rate"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/internal/platform/share"
)

// An account at a quota may still send a few small transactions that change its keys.
const (
	maxSafeguardBytes = 4 << 10
	safeguardBurst    = 10
	safeguardInterval = time.Minute
	// maxSafeguarded bounds the accounts that are remembered. Past it, each gets one more burst.
	maxSafeguarded = 1 << 16
)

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

// rates counts each account's transactions in the current second. That needs no memory for the past.
type rates struct {
	second     int64
	sent       map[string]int64
	safeguards map[string]*rate.Limiter
}

func (r *rates) allow(account string, limit int64, now time.Time) bool {
	if r.sent == nil {
		r.sent = map[string]int64{}
	}
	if now.Unix() != r.second {
		r.second = now.Unix()
		clear(r.sent)
	}
	r.sent[account]++
	return r.sent[account] <= limit
}

func (r *rates) allowSafeguard(account string, now time.Time) bool {
	if r.safeguards[account] == nil {
		if r.safeguards == nil || len(r.safeguards) == maxSafeguarded {
			r.safeguards = map[string]*rate.Limiter{}
		}
		r.safeguards[account] = rate.NewLimiter(rate.Every(safeguardInterval), safeguardBurst)
	}
	return r.safeguards[account].AllowN(now, 1)
}

// Admit counts a transaction, or returns the problem that refuses it. The sender must be proven and the
// transaction new, so that nobody can use up another's rate.
func (m *Meter) Admit(ctx context.Context, tx *ledger.Transaction, now time.Time) error {
	if tx.Sender == ledger.SystemAccount {
		return nil
	}
	m.mu.Lock()
	limits, stored := m.limits(tx.Sender), m.stored(tx.Sender)
	full := stored >= limits.StoredBytes
	allowed := !full && m.rates.allow(tx.Sender, limits.Rate, now)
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
	return m.usage.Refuse(tx.Sender, "rate", problem.New(http.StatusTooManyRequests, "rate_limited",
		"%s may send %d transactions a second; slow down, or have an admin run `indenture quota set %[1]s --rate N`",
		tx.Sender, limits.Rate))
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
