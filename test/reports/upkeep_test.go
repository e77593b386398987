//go:build full

package reports_test

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/testkit/stacktest"
)

// declare updates the contract to one with these collections.
func (s shelf) declare(collections object) {
	s.t.Helper()
	var declared object
	text, err := os.ReadFile("testdata/shelf/abi.json")
	s.must(err)
	s.must(jsonx.Unmarshal(text, &declared))
	declared["collections"] = collections
	path := filepath.Join(s.t.TempDir(), "abi.json")
	s.must(os.WriteFile(path, jsonx.MustMarshal(declared), 0o644))
	s.MustRun("contract", "update", "shelf", "--abi", path, "--allow-breaking")
}

// session runs statements as the ledger's own database user, and stays connected until the test ends.
func (s shelf) session(application, statements string) {
	s.t.Helper()
	config, err := pgx.ParseConfig(s.Postgres.URL())
	s.must(err)
	config.RuntimeParams["application_name"] = application
	conn, err := pgx.ConnectConfig(s.t.Context(), config)
	s.must(err)
	s.t.Cleanup(func() { _ = conn.Close(s.t.Context()) })
	_, err = conn.Exec(s.t.Context(), statements)
	s.must(err)
}

func TestUpkeep(t *testing.T) {
	stack := newShelf(t, stacktest.Services(t)).Stack
	run := func(name string, test func(shelf)) { t.Run(name, func(t *testing.T) { test(shelf{stack, t}) }) }
	operator := stack.Postgres.URL()
	collection := func(prefix, fields string) object { return object{"prefix": prefix, "fields": jsonx.Raw(fields)} }

	run("an operator's view outlasts a new field", func(s shelf) {
		s.put("i:1", `{"owner":"acme","extra":7}`)
		s.declare(object{"items": collection("i:", `{"owner":"text"}`)})
		s.column(s.Admin, "", "key")
		s.sql(operator, "SELECT key FROM reports.shelf_items")
		s.session("psql", "CREATE VIEW public.mine AS SELECT owner, block_num FROM reports.shelf_items")
		s.declare(object{"items": collection("i:", `{"extra":"integer","owner":"text"}`)})
		s.want("over HTTP", s.column(s.Admin, "select=extra", "extra"), "[7]")
		s.want("in SQL", s.sql(operator, "SELECT extra::text FROM reports.shelf_items"), "[7]")
		owners, err := s.trySQL(operator, "SELECT owner FROM public.mine")
		s.want("the view", fmt.Sprint(owners, err), "[acme] <nil>")
	})

	run("a table in one view's way holds up no other", func(s shelf) {
		s.session("psql", "CREATE TABLE reports.shelf_blocked ()")
		s.put("z:1", `{"n":1}`)
		s.declare(object{"blocked": collection("b:", `{"n":"integer"}`), "later": collection("z:", `{"n":"integer"}`)})
		s.want("the other", s.sql(operator, "SELECT key FROM reports.shelf_later"), "[z:1]")
		s.Executor.AwaitLog("blocked of shelf")
	})

	run("a takeover from an executor that froze in a write", func(s shelf) {
		s.Executor.Kill()
		s.session("indenture-projection-0", "BEGIN; SELECT FROM projection.progress FOR UPDATE")
		s.Executor.Restart()
		s.put("z:2", `{"n":2}`)
		s.want("sum", s.Admin.Get("/v1/collections/shelf/later?select=n.sum()").Want(200).Field("items.0.sum"), "3")
	})

	run("a role is renewed only on request", func(s shelf) {
		old := s.analyst("reader", "--sealed")
		address, err := url.Parse(operator)
		s.must(err)
		for cause, args := range map[string][]string{
			"--renew gives": {"reader"}, "not made for reports": {address.User.Username(), "--renew"},
		} {
			output, _ := s.Command(append([]string{"sql", "role", "--database-url", operator}, args...)...).
				CombinedOutput()
			if !strings.Contains(string(output), cause) {
				s.t.Errorf("%v: %s", args, output)
			}
		}
		s.sql(old, "SELECT key FROM reports_sealed.shelf_later")
		renewed := s.analyst("reader", "--renew")
		s.want("public", s.sql(renewed, "SELECT key FROM shelf_later ORDER BY 1"), "[z:1 z:2]")
		if _, err := s.trySQL(renewed, "SELECT key FROM reports_sealed.shelf_later"); err == nil {
			s.t.Error("it still reads sealed records")
		}
	})

	run("a block that writes more tables than one transaction may lock", func(s shelf) {
		collections, actions := object{}, []object{}
		const count = 29
		for i := range count {
			c := collection(fmt.Sprint(i, ":"), `{"a":"integer","b":"integer","c":"integer"}`)
			c["indexes"] = jsonx.Raw(`[["a"],["b"],["c"],["a","b"],["a","c"],["b","a"],["b","c"],["c","a"]]`)
			collections[fmt.Sprint("c", i)] = c
			actions = append(actions, object{
				"contract": "shelf", "action": "put",
				"args": object{"key": fmt.Sprint(i, ":k"), "value": object{"a": i}},
			})
		}
		s.declare(collections)
		stacktest.Eventually(s.t, "all are filled", func() bool {
			ready := s.sql(operator, "SELECT name FROM reports.collections WHERE ready AND contract = 'shelf'")
			return len(ready) == count
		})
		s.Admin.Post("/v1/transactions", object{"actions": actions}).Want(200)
		writers := map[string]bool{}
		for i := range count {
			s.want("a", s.Admin.Get(fmt.Sprint("/v1/collections/shelf/c", i)).Want(200).Field("items.0.value.a"), i)
			id := s.sql(operator, fmt.Sprintf(
				"SELECT id::text FROM projection.collections WHERE name = 'c%d' AND NOT retired", i))[0]
			writers[s.sql(operator, "SELECT xmin::text FROM projection.c"+id)[0]] = true
		}
		s.want("transactions", len(writers), 2)
	})
}
