package payloads

import (
	"context"
	"net/http"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/indenture/indenture/api"
	"github.com/indenture/indenture/internal/platform/share"
)

const (
	reportTimeout = time.Second

	selectBytes   = `SELECT coalesce((SELECT bytes FROM payload_bytes WHERE ledger = $1 AND account = $2), 0)`
	selectLargest = `SELECT account, bytes FROM payload_bytes WHERE ledger = $1 ORDER BY bytes DESC LIMIT $2`
)

// RequireRoom returns the 403 problem if a payload would take an account past its quota, which its
// payloads and its transactions share.
func (s *Store) RequireRoom(ctx context.Context, account string, size int) error {
	info, err := s.ledger.Info(ctx)
	if err != nil {
		return err
	}
	var quota api.Quota
	if err := s.ledger.Do(ctx, http.MethodGet, "/v1/quotas/"+account, nil, &quota); err != nil {
		return err
	}
	var stored int64
	if err := s.pool.QueryRow(ctx, selectBytes, info.ID, account).Scan(&stored); err != nil {
		return err
	}
	stored += quota.UsedBytes
	if stored+int64(size) > quota.StoredBytes {
		return share.QuotaExceeded(account, stored, quota.StoredBytes)
	}
	return nil
}

// Largest reports the accounts with the most bytes of payloads. During an outage it reports none.
func (s *Store) Largest(add share.AddFunc) {
	ctx, cancel := context.WithTimeout(context.Background(), reportTimeout)
	defer cancel()
	info, err := s.ledger.Info(ctx)
	if err != nil {
		return
	}
	var account string
	var bytes int64
	rows, _ := s.pool.Query(ctx, selectLargest, info.ID, share.MaxLeaders)
	_, _ = pgx.ForEachRow(rows, []any{&account, &bytes}, func() error {
		add(share.Account(account), share.StoredBytes, float64(bytes))
		return nil
	})
}
