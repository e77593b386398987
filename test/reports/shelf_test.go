package reports_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/testkit/stacktest"
)

type object = map[string]any

// shelf is a ledger with the contract of that name.
type shelf struct {
	*stacktest.Stack
	t *testing.T
}

func newShelf(t *testing.T, stack *stacktest.Stack) shelf {
	stack.Deploy("test/reports/testdata/shelf", "--policy", "any")
	return shelf{stack, t}
}

func (s shelf) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s shelf) want(what string, got, want any) {
	s.t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		s.t.Errorf("%s:\n got %v\nwant %v", what, got, want)
	}
}

func (s shelf) put(key, value string, audience ...string) {
	s.t.Helper()
	args, action := object{"key": key}, "put"
	if value != "" {
		args["value"] = jsonx.Raw(value)
	}
	if audience != nil {
		args["audience"], action = audience, "put_sealed"
	}
	s.Admin.Call("shelf", action, args).Want(200)
}

const items = "/v1/collections/shelf/items?"

// column follows all pages, and returns one member of each item.
func (s shelf) column(as *stacktest.Client, parameters, member string) (all []string) {
	s.t.Helper()
	for cursor := ""; ; {
		var page httpx.Page[jsonx.Raw]
		as.Get(items + parameters + "&cursor=" + cursor).Want(200).Decode(&page)
		for _, item := range page.Items {
			all = append(all, stacktest.Field(item, member))
		}
		if page.Next == nil {
			return all
		}
		cursor = *page.Next
	}
}

// analyst makes a role as an operator does, and returns its URL.
func (s shelf) analyst(name string, flags ...string) string {
	where := []string{"--data", s.Dir}
	if s.Postgres != nil {
		where = []string{"--database-url", s.Postgres.URL()}
	}
	return strings.TrimSpace(s.MustRun(slices.Concat([]string{"sql", "role", name}, where, flags)...))
}

func (s shelf) trySQL(database, statement string) ([]string, error) {
	conn, err := pgx.Connect(s.t.Context(), database)
	s.must(err)
	defer func() { _ = conn.Close(s.t.Context()) }()
	rows, _ := conn.Query(s.t.Context(), statement)
	return pgx.CollectRows(rows, pgx.RowTo[string])
}

// notYet matches the errors of a table that is being filled, and of a table or a column that is still to come.
var notYet = regexp.MustCompile("being filled|42P01|42703")

// sql waits while a table is being filled.
func (s shelf) sql(database, statement string) (cells []string) {
	s.t.Helper()
	stacktest.Eventually(s.t, statement, func() bool {
		var err error
		cells, err = s.trySQL(database, statement)
		if err != nil && !notYet.MatchString(err.Error()) {
			s.t.Fatal(err)
		}
		return err == nil
	})
	return cells
}
