package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/indenture/indenture/internal/platform/jsonx"
)

const (
	setWebhook = `
		INSERT INTO webhooks AS w (follow_num, sealed, host) VALUES ($1, $2, $3)
		ON CONFLICT (follow_num) DO UPDATE
		SET sealed = $2, host = $3, told = '[]', attempt = w.attempt + 1, due_at = now(), failures = 0, last_error = ''`
	dueWebhooks = `
		SELECT follow_num, sealed, told, delivered, attempt, failures FROM webhooks
		WHERE follow_num > $1 AND due_at <= now() ORDER BY follow_num LIMIT $2`
	claimWebhook = `
		UPDATE webhooks SET attempt = attempt + 1, due_at = now() + $3::interval WHERE follow_num = $1 AND attempt = $2`
	releaseWebhook = `
		UPDATE webhooks
		SET attempt = attempt + 1, told = $3, delivered = $4, failures = $5, last_error = $6,
			due_at = now() + $7::interval
		WHERE follow_num = $1 AND attempt = $2`
	// The lock makes this wait for an owner's change, which then has another revision.
	restWebhook = `
		UPDATE webhooks SET due_at = 'infinity'
		WHERE attempt = $2 AND follow_num = (SELECT num FROM follows WHERE num = $1 AND revision = $3 FOR SHARE)`
	wakeWebhook = `UPDATE webhooks SET due_at = now() WHERE follow_num = $1 AND due_at = 'infinity'`
)

// WebhookStatus is what an owner is shown of a follow's webhook.
type WebhookStatus struct {
	Host string `json:"host"`
	// Failures counts the attempts in a row that have failed.
	Failures  int    `json:"failures"`
	LastError string `json:"last_error"`
}

// Webhook is where a follow's alerts go, and how far they have gone.
type Webhook struct {
	Follow *Follow
	Sealed []byte
	// Told lists the alerts that the receiver knows of.
	Told      jsonx.Raw
	Delivered int64
	Failures  int

	attempt int64
}

// SetWebhook gives one of an owner's follows a webhook, which knows of no alert yet.
func SetWebhook(ctx context.Context, tx pgx.Tx, owner, id, host string, sealed []byte) error {
	f, err := Change(ctx, tx, owner, id, func(*Follow) error { return nil })
	if err == nil {
		_, err = tx.Exec(ctx, setWebhook, f.Num, sealed, host)
	}
	return err
}

// RemoveWebhook takes the webhook from one of an owner's follows, if it has one.
func RemoveWebhook(ctx context.Context, tx pgx.Tx, owner, id string) error {
	f, err := find(ctx, tx, owner, id)
	if err == nil {
		_, err = tx.Exec(ctx, `DELETE FROM webhooks WHERE follow_num = $1`, f.Num)
	}
	return err
}

// DueWebhooks returns those of the follows after a number that are neither being sent to nor waiting.
func (s *Store) DueWebhooks(ctx context.Context, after int64, limit int) ([]*Webhook, error) {
	byFollow := map[int64]*Webhook{}
	var due []*Webhook
	nums, err := collect(ctx, s.pool, func(row pgx.CollectableRow) (num int64, err error) {
		var w Webhook
		err = row.Scan(&num, &w.Sealed, (*[]byte)(&w.Told), &w.Delivered, &w.attempt, &w.Failures)
		byFollow[num] = &w
		return num, err
	}, dueWebhooks, after, limit)
	if err != nil || len(nums) == 0 {
		return nil, err
	}
	follows, err := collect(ctx, s.pool, scanFollow, selectFollows+`WHERE f.num = ANY ($1) ORDER BY f.num`, nums)
	for _, f := range follows {
		byFollow[f.Num].Follow = f
		due = append(due, byFollow[f.Num])
	}
	return due, err
}

// ClaimWebhook keeps other replicas from a webhook for a time. It reports false if the webhook has
// changed since it was read.
func (s *Store) ClaimWebhook(ctx context.Context, w *Webhook, lease time.Duration) (bool, error) {
	tag, err := s.pool.Exec(ctx, claimWebhook, w.Follow.Num, w.attempt, lease)
	w.attempt++
	return tag.RowsAffected() == 1, err
}

// ReleaseWebhook stores how a claim ended, and makes the next attempt wait.
func (s *Store) ReleaseWebhook(ctx context.Context, w *Webhook, lastError string, wait time.Duration) error {
	_, err := s.pool.Exec(ctx, releaseWebhook, w.Follow.Num, w.attempt, []byte(w.Told), w.Delivered, w.Failures,
		lastError, wait)
	return err
}

// RestWebhook leaves a webhook alone until the owner next changes its follow.
func (s *Store) RestWebhook(ctx context.Context, w *Webhook) error {
	_, err := s.pool.Exec(ctx, restWebhook, w.Follow.Num, w.attempt, w.Follow.Revision)
	return err
}
