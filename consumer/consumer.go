// Package consumer applies an Indenture ledger's feed to an application's own Postgres database.
// The checkpoint commits in the same transaction as the application's changes, so each message
// takes effect exactly once, whatever crashes and however many copies of the application run.
package consumer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/indenture/indenture/client"
	"github.com/indenture/indenture/internal/platform/pgerror"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/internal/platform/sleep"
)

// ErrExpired is wrapped in the error of a consumer whose next message the feed no longer keeps.
// It can go on once an admin has rebuilt the feed from an early enough block.
var ErrExpired = errors.New("the checkpoint has expired")

// ErrInvalidCursor is wrapped in the error of a consumer whose checkpoint is from another ledger, or from
// blocks that the ledger has lost. The application's tables then hold what the ledger does not.
var ErrInvalidCursor = errors.New("the checkpoint is not in this ledger's history")

// Consumer reads one ledger's feed under one checkpoint.
type Consumer struct {
	// URL is the ledger's address, and Key an API key, which may be read-only.
	URL, Key string
	// Name is the checkpoint's. Processes with the same name share the work and repeat none of it.
	Name   string
	Filter Filter
	// FromBlock is where a new checkpoint starts. The default is the ledger's first block.
	FromBlock int64
	// Log is told of the outages that Run rides out. The default is slog.Default().
	Log *slog.Logger
}

// Database is the application's own, usually a *pgxpool.Pool.
type Database interface {
	Begin(ctx context.Context) (pgx.Tx, error)
}

// Handler applies one message through tx, which it shares with up to 999 others and must not end.
// It sees the message again if tx does not commit, so only what it does through tx happens once.
type Handler func(ctx context.Context, tx pgx.Tx, message *Message) error

// Run hands each message to handle, in order, until ctx ends. It rides out outages of the ledger, the
// network and the database, and deadlocks and serialization failures. Any other error ends it, with
// the checkpoint still before the message that failed. It never returns nil.
func (c Consumer) Run(ctx context.Context, db Database, handle Handler) error {
	address, err := url.Parse(c.URL)
	if err != nil || address.Host == "" || c.Key == "" || c.Name == "" {
		return errors.New("a consumer needs a Name, a Key, and a URL such as http://127.0.0.1:8420")
	}
	r := &run{Consumer: c, ledger: client.New(c.URL, strings.TrimSpace(c.Key)), db: db, handle: handle}
	defer r.ledger.Close()
	for {
		// After any failure the checkpoint is read anew: a commit that was not answered may have happened.
		err := r.follow(ctx)
		switch status := problem.StatusOf(err); {
		case ctx.Err() != nil:
			return ctx.Err()
		case errors.Is(err, errOvertaken):
			continue
		case status == http.StatusGone:
			return fmt.Errorf("%w: %w", ErrExpired, err)
		case isInvalidCursor(err):
			return fmt.Errorf("%w: %w", ErrInvalidCursor, err)
		case !problem.IsTemporary(err) && !pgerror.IsUnavailable(err):
			return err
		}
		cmp.Or(c.Log, slog.Default()).Warn("the consumer is waiting to try again", "name", c.Name, "error", err)
		r.failures++
		if !sleep.For(ctx, backoff.After(r.failures)) {
			return ctx.Err()
		}
	}
}

func isInvalidCursor(err error) bool {
	refusal, refused := errors.AsType[*problem.Problem](err)
	return refused && refusal.Code == "invalid_cursor"
}

var backoff = sleep.Backoff{First: 100 * time.Millisecond, Longest: 5 * time.Second}

type run struct {
	Consumer
	ledger *client.Client
	db     Database
	handle Handler
	// failures counts those since the last page.
	failures int
}

// follow applies pages from the stored checkpoint on, until something fails.
func (r *run) follow(ctx context.Context) error {
	cursor, err := loadCheckpoint(ctx, r.db, r.Name)
	if err != nil {
		return err
	}
	for {
		feed := client.Feed{Filter: r.Filter, Cursor: cursor, FromBlock: max(r.FromBlock, 1)}
		next, err := r.ledger.Messages(ctx, feed)
		if err != nil {
			return err
		}
		if next.Cursor != cursor {
			if err := r.apply(ctx, cursor, next); err != nil {
				return err
			}
		}
		cursor, r.failures = next.Cursor, 0
	}
}

func (r *run) apply(ctx context.Context, from string, next *client.MessagePage) error {
	return pgx.BeginFunc(ctx, r.db, func(tx pgx.Tx) error {
		if err := moveCheckpoint(ctx, tx, r.Name, from, next.Cursor); err != nil {
			return err
		}
		for i := range next.Items {
			if err := r.handle(ctx, tx, &next.Items[i]); err != nil {
				return fmt.Errorf("message %s: %w", next.Items[i].MessageID, err)
			}
		}
		return nil
	})
}
