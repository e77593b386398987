package access

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"net/http"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/indenture/indenture/internal/platform/problem"
)

// EventSource reconnects to the URL that it was given, however much later. So a ticket stays good
// while a stream uses it and for TicketIdleLife after, but never beyond TicketMaxLife, or the expiry of
// the key or token that asked for it.
const (
	TicketIdleLife       = 5 * time.Minute
	TicketMaxLife        = 12 * time.Hour
	MaxTicketsPerAccount = 10_000
	// RenewInterval is how often Renew must run.
	RenewInterval = time.Minute
)

const ticketPrefix = "indt1_"

const (
	insertTicket = `
		INSERT INTO tickets (hash, account, key_id, expires_at, ends_at, key_digest) SELECT $1, $2, $3, $4, $5, $7
		WHERE (SELECT count(*) FROM tickets WHERE account = $2) < $6`
	// Thousands of streams may present one ticket at once. Each write would wait for the commit of the
	// last, holding a connection, so only the first in a second writes.
	redeemTicket = `
		WITH extended AS (
			UPDATE tickets SET expires_at = least($3, ends_at) WHERE hash IN (SELECT hash FROM tickets
				WHERE hash = $1 AND expires_at > $2 AND expires_at + '1 second' < least($3, ends_at)
				FOR UPDATE SKIP LOCKED))
		SELECT account, key_id, key_digest, ends_at FROM tickets WHERE hash = $1 AND expires_at > $2`
	renewTickets = `
		UPDATE tickets SET expires_at = least($2, ends_at) WHERE hash IN (SELECT hash FROM tickets
			WHERE hash = ANY($1) FOR UPDATE SKIP LOCKED)`
	dropTickets = `
		DELETE FROM tickets WHERE hash IN (SELECT hash FROM tickets WHERE expires_at <= $1 FOR UPDATE SKIP LOCKED)`
)

var errTicket = problem.New(http.StatusUnauthorized, "invalid_ticket",
	"the ticket is unknown or has expired; get one from POST /v1/events/tickets")

// Ticket lets its holder open the event stream, and do nothing else, for the key that asked for it.
type Ticket struct {
	hash [sha256.Size]byte
	ends time.Time
}

// Tickets are kept in Postgres, as hashes, so that they outlive a restart and work on every replica.
type Tickets struct {
	pool *pgxpool.Pool
	now  func() time.Time
}

// NewTickets returns the tickets in the schema that pool is confined to.
func NewTickets(pool *pgxpool.Pool, now func() time.Time) *Tickets { return &Tickets{pool, now} }

// Issue makes a ticket, and says when it expires unless it is used.
func (t *Tickets) Issue(ctx context.Context, tx pgx.Tx, holder Reader) (string, time.Time, error) {
	if holder.Account == "" {
		return "", time.Time{}, problem.New(http.StatusForbidden, "forbidden", "a ticket needs an account's key")
	}
	secret, now := ticketPrefix+rand.Text(), t.now().UTC()
	hash, expires, ends := sha256.Sum256([]byte(secret)), now.Add(TicketIdleLife), now.Add(TicketMaxLife)
	if !holder.Ends.IsZero() && holder.Ends.Before(ends) {
		ends = holder.Ends
	}
	if ends.Before(expires) {
		expires = ends
	}
	tag, err := tx.Exec(ctx, insertTicket, hash[:], holder.Account, holder.KeyID, expires, ends,
		MaxTicketsPerAccount, holder.KeyDigest)
	if err == nil && tag.RowsAffected() == 0 {
		err = problem.New(http.StatusTooManyRequests, "too_many_tickets",
			"an account has at most %d tickets at a time; streams can share one", MaxTicketsPerAccount)
	}
	return secret, expires, err
}

// Redeem returns whose ticket this is. Streams.Admit checks that their key is still good.
func (t *Tickets) Redeem(ctx context.Context, secret string) (Reader, error) {
	reader, now := Reader{Ticket: &Ticket{hash: sha256.Sum256([]byte(secret))}}, t.now()
	err := t.pool.QueryRow(ctx, redeemTicket, reader.Ticket.hash[:], now, now.Add(TicketIdleLife)).
		Scan(&reader.Account, &reader.KeyID, &reader.KeyDigest, &reader.Ticket.ends)
	if errors.Is(err, pgx.ErrNoRows) {
		err = errTicket
	}
	reader.Ends = reader.Ticket.ends
	return reader, err
}

// Renew extends the tickets of the open streams in one query, ends the streams whose tickets have
// run out, and forgets expired tickets.
func (t *Tickets) Renew(ctx context.Context, streams *Streams) error {
	var inUse [][]byte
	now := t.now()
	streams.each(func(open *stream) {
		switch {
		case open.Ticket == nil:
		case now.Before(open.Ticket.ends):
			inUse = append(inUse, open.Ticket.hash[:])
		default:
			open.end(errTicket)
		}
	})
	batch := &pgx.Batch{}
	batch.Queue(renewTickets, inUse, now.Add(TicketIdleLife))
	batch.Queue(dropTickets, now)
	return t.pool.SendBatch(ctx, batch).Close()
}
