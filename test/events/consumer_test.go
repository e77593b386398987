package events_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/indenture/indenture/client"
	"github.com/indenture/indenture/consumer"
	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/testkit/feedtest"
	"github.com/indenture/indenture/internal/testkit/needs"
	"github.com/indenture/indenture/internal/testkit/stacktest"
)

func connect(t testing.TB, url string) *pgxpool.Pool {
	pool, err := pgxpool.New(t.Context(), url)
	check(t, err)
	t.Cleanup(pool.Close)
	return pool
}

func consumerFailure(t *testing.T, stack *stacktest.Stack, alice *stacktest.Client) {
	db := connect(t, stack.Postgres.URL())
	must(db.Exec(t.Context(), `CREATE TABLE seen (position serial, id text)`))
	first, from := transfer(alice, "bob")
	second, _ := transfer(alice, "bob")
	reader := consumer.Consumer{URL: alice.URL, Key: alice.Key, Name: "test", FromBlock: from,
		Filter: consumer.Filter{Types: []string{consumer.ApplyTrx}}}
	// The handler fails on the second message: in a way worth retrying, and then in one that is not.
	bug := errors.New("a bug")
	failures := []error{&pgconn.PgError{Code: "40001"}, bug}
	record := func(ctx context.Context, tx pgx.Tx, m *consumer.Message) error {
		_, err := tx.Exec(ctx, `INSERT INTO seen (id) VALUES ($1)`, m.ID)
		if m.ID == second && len(failures) > 0 {
			err, failures = failures[0], failures[1:]
		}
		return err
	}
	if err := reader.Run(t.Context(), db, record); !errors.Is(err, bug) {
		t.Fatalf("got %v", err)
	}
	feedtest.Repeat(t, func(ctx context.Context) { _ = reader.Run(ctx, db, record) })
	var seen string
	stacktest.Eventually(t, "it has gone on", func() bool {
		check(t, db.QueryRow(t.Context(), `SELECT coalesce(string_agg(id, ' ' ORDER BY position), '') FROM seen`).
			Scan(&seen))
		return strings.Contains(seen, second)
	})
	if seen != first+" "+second {
		t.Errorf("took effect: %s", seen)
	}

	stranger := consumer.Consumer{URL: alice.URL, Key: "wrong", Name: "other"}
	if err := stranger.Run(t.Context(), db, record); !strings.Contains(err.Error(), "unauthenticated") {
		t.Errorf("with a wrong key: %v", err)
	}
}

// startBalances runs two copies of the example on the stack's own Postgres.
func startBalances(t *testing.T, stack *stacktest.Stack) (copies []*stacktest.Process) {
	binary := filepath.Join(t.TempDir(), "balances")
	build := exec.Command("go", "build", "-ldflags=-s -w", "-o", binary, "./examples/feed/balances")
	build.Dir = needs.Root(t)
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	env := []string{
		"INDENTURE_URL=" + stack.URL, "INDENTURE_KEY=" + stack.Admin.Key, "DATABASE_URL=" + stack.Postgres.URL(),
	}
	for range 2 {
		copies = append(copies, (&stacktest.Process{Name: "balances", Args: []string{binary}, Env: env}).Start(t))
	}
	return copies
}

// wantBalances compares the example's table with the ledger's state, and with its count of events.
func wantBalances(t *testing.T, stack *stacktest.Stack, all feedtest.Sequence) {
	changes, total := map[string]int{}, 0
	for _, line := range all.Ordered {
		m := feedtest.Decode([]byte(line))
		for event := range m.Events("token", "balance") {
			changes["balance:EUR:"+stacktest.Field([]byte(event.Args), "account")]++
			total++
		}
	}
	var state httpx.Page[client.Item]
	stack.Admin.Get("/v1/state/token?prefix=balance:").Want(http.StatusOK).Decode(&state)
	want, got := map[string]string{}, map[string]string{}
	for _, item := range state.Items {
		want[item.Key] = fmt.Sprint(item.Value, " after ", changes[item.Key])
	}

	db := connect(t, stack.Postgres.URL())
	stacktest.Eventually(t, "the example has caught up", func() (done bool) {
		return db.QueryRow(t.Context(), `SELECT sum(changes) >= $1 FROM balances`, total).Scan(&done) == nil && done
	})
	var key, value string
	rows := must(db.Query(t.Context(),
		`SELECT format('balance:%s:%s', symbol, account), format('"%s" after %s', balance, changes) FROM balances`))
	must(pgx.ForEachRow(rows, []any{&key, &value}, func() error { got[key] = value; return nil }))
	if !maps.Equal(got, want) {
		t.Errorf("the example has %v, and the ledger %v", got, want)
	}
}
