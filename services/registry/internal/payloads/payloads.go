// Package payloads keeps the contents of privacy groups' items, of which the ledger has only hashes.
//
// A payload is stored before its item is submitted, so an item is never without it. It then stays
// unsettled until the ledger has been asked what became of the item.
package payloads

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/indenture/indenture/client"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/postgres"
)

const (
	// Grace is how long a payload waits for its item.
	Grace = time.Hour

	sweepSize = 10_000
)

// The ledger's id is part of the key, so that a group of the same name on a new ledger gets nothing.
const (
	thisPayload = ` WHERE ledger = $1 AND group_name = $2 AND hash = $3`

	// A salted hash is also the bare SHA-256 of 96 bytes that any member can compute. Those must not
	// replace the payload.
	putPayload = `
		WITH put AS (
			INSERT INTO payloads AS p (ledger, group_name, hash, payload, unsettled_since, salt, digest, account, size)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, length($4::bytea))
			ON CONFLICT (ledger, group_name, hash)
			DO UPDATE SET payload = $4, unsettled_since = $5, salt = $6, digest = $7 WHERE p.salt = '' OR $6 <> ''
			RETURNING account, size, xmax = 0 AS inserted
		)
		INSERT INTO payload_bytes AS b SELECT $1, account, size FROM put WHERE inserted
		ON CONFLICT (ledger, account) DO UPDATE SET bytes = b.bytes + excluded.bytes`
	// Two uploads of one payload take turns, so that they make one item.
	lockDigest = `SELECT pg_advisory_xact_lock(hashtextextended(encode($1, 'hex'), 0))`
	findSalt   = `SELECT salt FROM payloads WHERE ledger = $1 AND group_name = $2 AND digest = $3 ORDER BY hash LIMIT 1`

	deletePayload = `WITH gone AS (DELETE FROM payloads` + thisPayload
	refundBytes   = ` RETURNING account, size)
		UPDATE payload_bytes b SET bytes = bytes - gone.size FROM gone WHERE b.ledger = $1 AND b.account = gone.account`

	getPayload    = `SELECT payload, salt FROM payloads` + thisPayload
	keepPayload   = `UPDATE payloads SET unsettled_since = NULL` + thisPayload
	erasePayload  = deletePayload + refundBytes
	dropOrphan    = deletePayload + ` AND unsettled_since < $4` + refundBytes
	listUnsettled = `SELECT group_name, hash FROM payloads WHERE ledger = $1 AND unsettled_since < $2 LIMIT $3`
)

// Store is safe for concurrent use, and replicas share its table.
type Store struct {
	pool   postgres.DB
	ledger *client.Client
	now    func() time.Time
}

// New returns the store of the ledger that client reads.
func New(pool postgres.DB, client *client.Client, now func() time.Time) *Store {
	return &Store{pool: pool, ledger: client, now: now}
}

// Put stores a payload whose item is about to be submitted, and counts it for an account if it is new.
// With an empty salt it takes that of the same payload in the group, or else a new one.
func (s *Store) Put(
	ctx context.Context, account, group string, payload []byte, salt system.Salt,
) (system.Salt, ledger.Hash, error) {
	info, err := s.ledger.Info(ctx)
	if err != nil {
		return "", ledger.Hash{}, err
	}
	digest := sha256.Sum256(payload)
	if salt == system.NoSalt {
		_, err := s.pool.Exec(ctx, putPayload, info.ID, group, digest[:], payload, s.now(), "", nil, account)
		return salt, digest, err
	}
	var hash ledger.Hash
	err = pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, lockDigest, digest[:]); err != nil {
			return err
		}
		if salt == "" {
			switch err := tx.QueryRow(ctx, findSalt, info.ID, group, digest[:]).Scan(&salt); {
			case errors.Is(err, pgx.ErrNoRows):
				salt = system.NewSalt()
			case err != nil:
				return err
			}
		}
		hash = salt.Hash(payload)
		_, err := tx.Exec(ctx, putPayload, info.ID, group, hash[:], payload, s.now(), salt, digest[:], account)
		return err
	})
	return salt, hash, err
}

// Erase drops a payload.
func (s *Store) Erase(ctx context.Context, group string, hash ledger.Hash) error {
	return s.exec(ctx, erasePayload, group, hash)
}

// Get returns a payload with its salt, or nil unless it is here and still has its hash.
func (s *Store) Get(ctx context.Context, group string, hash ledger.Hash) ([]byte, system.Salt, error) {
	info, err := s.ledger.Info(ctx)
	if err != nil {
		return nil, "", err
	}
	var payload []byte
	var salt system.Salt
	err = s.pool.QueryRow(ctx, getPayload, info.ID, group, hash[:]).Scan(&payload, &salt)
	salt = cmp.Or(salt, system.NoSalt)
	switch {
	case errors.Is(err, pgx.ErrNoRows):
		return nil, "", nil
	case err != nil:
		return nil, "", err
	case salt.Hash(payload) != hash:
		httpx.Log(ctx).Error("a stored payload has been altered", "group", group, "hash", hash)
		return nil, "", nil
	}
	return payload, salt, nil
}

// Settle keeps a payload that the ledger lists, and drops one that was erased or has waited in vain.
func (s *Store) Settle(ctx context.Context, group string, hash ledger.Hash) error {
	var item system.Item
	switch listed, err := s.ledger.State(ctx, system.ItemKey(group, hash), &item); {
	case err != nil:
		return err
	case !listed:
		return s.exec(ctx, dropOrphan, group, hash, s.now().Add(-Grace))
	case item.Erased:
		return s.Erase(ctx, group, hash)
	default:
		return s.exec(ctx, keepPayload, group, hash)
	}
}

// Sweep settles the payloads whose grace is over.
func (s *Store) Sweep(ctx context.Context) error {
	info, err := s.ledger.Info(ctx)
	if err != nil {
		return err
	}
	rows, _ := s.pool.Query(ctx, listUnsettled, info.ID, s.now().Add(-Grace), sweepSize)
	unsettled, err := pgx.CollectRows(rows, pgx.RowToStructByPos[struct {
		Group string
		Hash  []byte
	}])
	if err != nil {
		return err
	}
	for _, payload := range unsettled {
		if err := s.Settle(ctx, payload.Group, ledger.Hash(payload.Hash)); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) exec(ctx context.Context, statement, group string, hash ledger.Hash, more ...any) error {
	info, err := s.ledger.Info(ctx)
	if err != nil {
		return err
	}
	_, err = s.pool.Exec(ctx, statement, append([]any{info.ID, group, hash[:]}, more...)...)
	return err
}
