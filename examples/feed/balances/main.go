// Command balances keeps a table of every token balance, from the feed alone. It can be killed at any
// moment, and run several times at once. It reads INDENTURE_URL, INDENTURE_KEY, and DATABASE_URL for
// the database that gets the table.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"log"
	"os"
	"os/signal"
	"syscall"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/indenture/indenture/consumer"
)

const (
	createTable = `
		SELECT pg_advisory_xact_lock(hashtext('balances'));
		CREATE TABLE IF NOT EXISTS balances (
			symbol text, account text, balance numeric NOT NULL, changes bigint NOT NULL,
				PRIMARY KEY (symbol, account))`
	// The count of changes would be wrong if any event took effect twice.
	setBalance = `
		INSERT INTO balances VALUES ($1, $2, $3, 1)
		ON CONFLICT (symbol, account) DO UPDATE SET balance = excluded.balance, changes = balances.changes + 1`
)

func main() {
	if err := run(); !errors.Is(err, context.Canceled) {
		log.Fatal(err)
	}
}

func run() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	db, err := pgxpool.New(ctx, os.Getenv("DATABASE_URL"))
	if err != nil {
		return err
	}
	defer db.Close()
	if _, err := db.Exec(ctx, createTable); err != nil {
		return err
	}
	return consumer.Consumer{
		URL: os.Getenv("INDENTURE_URL"), Key: os.Getenv("INDENTURE_KEY"), Name: "balances",
		Filter: consumer.Filter{
			Types: []string{consumer.ApplyTrx}, Contracts: []string{"token"}, Events: []string{"balance"},
		},
	}.Run(ctx, db, apply)
}

func apply(ctx context.Context, tx pgx.Tx, message *consumer.Message) error {
	for event := range message.Events("token", "balance") {
		var args struct{ Symbol, Account, Balance string }
		if err := json.Unmarshal(event.Args, &args); err != nil {
			return err
		}
		if _, err := tx.Exec(ctx, setBalance, args.Symbol, args.Account, args.Balance); err != nil {
			return err
		}
	}
	return nil
}
