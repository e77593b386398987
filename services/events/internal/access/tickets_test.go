package access

import (
	"context"
	"errors"
	"net/http"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/indenture/indenture/internal/platform/postgres"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/internal/platform/share"
	"github.com/indenture/indenture/internal/testkit/pgtest"
)

func TestATicketLivesWhileItIsUsedButNotForEver(t *testing.T) {
	ctx, now := t.Context(), time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)
	pool, err := postgres.Open(ctx, pgtest.URL(t), "events")
	if err != nil {
		t.Fatal(err)
	}
	defer pool.Close()
	tickets, streams := NewTickets(pool, func() time.Time { return now }), NewStreams(nil, 1, share.NewUsage(nil), nil)
	issue := func() (secret string) {
		err := pgx.BeginFunc(ctx, pool, func(tx pgx.Tx) (err error) {
			secret, _, err = tickets.Issue(ctx, tx, Reader{Account: "alice", KeyID: "k1"})
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
		return secret
	}
	used, unused, ends := issue(), issue(), now.Add(TicketMaxLife)
	reader, err := tickets.Redeem(ctx, used)
	if reader.Account != "alice" || reader.KeyID != "k1" || err != nil {
		t.Fatalf("got %v, %v", reader, err)
	}
	stream, err := streams.Admit(ctx, Reader{Ticket: reader.Ticket}, 0)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := streams.Admit(ctx, Reader{}, 0); problem.StatusOf(err) != http.StatusTooManyRequests {
		t.Errorf("a stream past the limit: %v", err)
	}
	passUntil := func(end time.Time) {
		for now.Before(end) {
			now = now.Add(TicketIdleLife - RenewInterval)
			if err := tickets.Renew(ctx, streams); err != nil {
				t.Fatal(err)
			}
		}
	}

	passUntil(now.Add(2 * TicketIdleLife))
	if _, err := tickets.Redeem(ctx, unused); !errors.Is(err, errTicket) {
		t.Errorf("the unused ticket: %v", err)
	}
	if _, err := tickets.Redeem(ctx, used); err != nil || stream.Err() != nil {
		t.Errorf("the used ticket: %v, and its stream: %v", err, stream.Err())
	}
	passUntil(ends)
	if _, err := tickets.Redeem(ctx, used); !errors.Is(err, errTicket) || !errors.Is(context.Cause(stream), errTicket) {
		t.Errorf("the old ticket: %v, and its stream: %v", err, context.Cause(stream))
	}
}

func TestAnAccountGetsTicketsUpToItsLimit(t *testing.T) {
	ctx, now := t.Context(), time.Now()
	pool, err := postgres.Open(ctx, pgtest.URL(t), "events")
	if err != nil {
		t.Fatal(err)
	}
	defer pool.Close()
	const fill = `INSERT INTO tickets SELECT int4send(i), 'alice', 'k1', $1, $1 FROM generate_series(2, $2) AS i`
	if _, err := pool.Exec(ctx, fill, now.Add(TicketIdleLife), MaxTicketsPerAccount); err != nil {
		t.Fatal(err)
	}
	tickets := NewTickets(pool, func() time.Time { return now })
	issue := func(account string) error {
		return pgx.BeginFunc(ctx, pool, func(tx pgx.Tx) error {
			_, _, err := tickets.Issue(ctx, tx, Reader{Account: account, KeyID: "k1"})
			return err
		})
	}
	if last, past, other := issue("alice"), issue("alice"), issue("bob"); last != nil ||
		problem.StatusOf(past) != http.StatusTooManyRequests || other != nil {
		t.Errorf("the last ticket: %v; one more: %v; another account's: %v", last, past, other)
	}
	now = now.Add(TicketIdleLife)
	none := NewStreams(nil, 1, share.NewUsage(nil), nil)
	if err := errors.Join(tickets.Renew(ctx, none), issue("alice")); err != nil {
		t.Errorf("once they have expired: %v", err)
	}
}
