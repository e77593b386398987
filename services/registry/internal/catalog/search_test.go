package catalog

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/postgres"
	"github.com/indenture/indenture/internal/testkit/pgtest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestSearchesFindAllThatPassesInBoundedPages(t *testing.T) {
	const accounts = 4 * maxExamined
	ctx := t.Context()
	pool := must(postgres.Open(ctx, pgtest.URL(t), "registry"))
	defer pool.Close()
	// The last 3 in 8 are named late. Every 500th is an admin, and those in between were one.
	must(pool.Exec(ctx, `
		INSERT INTO records SELECT 'account', CASE WHEN i * 8 < $1 * 5 THEN 'early-' ELSE 'late-' END || i,
			CASE i % 500 WHEN 0 THEN '{"roles":[{"role":"admin"}]}'
				WHEN 250 THEN '{"roles":[{"role":"admin","until":"2020-01-01T00:00:00Z"}]}' ELSE '{}' END::jsonb, 1
		FROM generate_series(0, $1 - 1) AS i`, accounts))
	rows, _ := pool.Query(ctx, `SELECT name FROM records ORDER BY name`)
	all := must(pgx.CollectRows(rows, pgx.RowTo[string]))

	for _, test := range []struct {
		text, role string
		pages      int
	}{
		{"", "", 10}, {"LATE", "", 6}, {"-", "", 10}, {"zz", "", 4}, {"nobody", "", 1}, {"e-39", "", 1},
		{"ate-early", "", 1}, {"", "admin", 1}, {"late", "admin", 1}, {"é", "developer", 1},
	} {
		var got []string
		search, pages := Search{Kind: Accounts, Text: test.text, Role: test.role, Now: time.Now(), Limit: 400}, 0
		for page := (httpx.Page[Record]{Next: new("")}); page.Next != nil; pages++ {
			search.After = *page.Next
			if err := pgx.BeginFunc(ctx, pool, func(tx pgx.Tx) (err error) {
				page, err = search.run(ctx, tx)
				return err
			}); err != nil {
				t.Fatal(err)
			}
			for _, record := range page.Items {
				got = append(got, record.Name)
			}
		}
		want := slices.DeleteFunc(slices.Clone(all), func(name string) bool {
			var number int
			must(fmt.Sscan(name[strings.Index(name, "-")+1:], &number))
			return !strings.Contains(name, strings.ToLower(test.text)) || test.role != "" && number%500 != 0
		})
		if !slices.Equal(got, want) || pages != test.pages {
			t.Errorf("%v: got %d names in %d pages, want %d names", test, len(got), pages, len(want))
		}
	}
}

func TestASearchForSeveralControllersFindsThoseOfEach(t *testing.T) {
	ctx := t.Context()
	pool := must(postgres.Open(ctx, pgtest.URL(t), "registry"))
	defer pool.Close()
	must(pool.Exec(ctx, `
		INSERT INTO records SELECT 'proposal', i::text, jsonb_build_object('account', 'fund', 'status', 'open',
			'control', jsonb_build_object('accounts', ARRAY['half' || i % 2, 'few' || i % 1000])), 1
		FROM generate_series(1, 3000) AS i`))
	for controllers, want := range map[string]int{"few1 few2 nobody": 6, "half0 few1 few2": 1503, "nobody": 0} {
		search, got := Search{Kind: Proposals, Controllers: strings.Fields(controllers), Limit: 400}, 0
		for page := (httpx.Page[Record]{Next: new("")}); page.Next != nil; got += len(page.Items) {
			search.After = *page.Next
			if err := pgx.BeginFunc(ctx, pool, func(tx pgx.Tx) (err error) {
				page, err = search.run(ctx, tx)
				return err
			}); err != nil {
				t.Fatal(err)
			}
		}
		if got != want {
			t.Errorf("%s: got %d proposals, want %d", controllers, got, want)
		}
	}
}
