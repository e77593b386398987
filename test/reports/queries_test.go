package reports_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/indenture/indenture/internal/testkit/stacktest"
)

func TestQueries(t *testing.T) {
	s := newShelf(t, stacktest.Dev(t, stacktest.WithArgs("--report-events")))
	s.put("i:1", `{"owner":"acme","amount":"0.1","order":2,"paid":true,"note":"=SUM(A1)","x":"\u0000"}`)
	s.put("i:2", `{"owner":"acme","amount":0.2,"order":1,"paid":false,"note":"Größe, \"XL\"","due":"2026-01-31"}`)
	s.put("i:3", `{"owner":"zed","amount":"-9007199254740993.5","note":""}`)
	s.put("i:4", `{"owner":"zed","amount":7,"note":"canary"}`, "admin")
	outsider, analyst := s.Admin.CreateAccount("outsider"), s.analyst("analyst")

	t.Run("filters", func(t *testing.T) {
		s := shelf{s.Stack, t}
		for parameters, want := range map[string]string{
			"order=amount.desc":                          "[i:2 i:1 i:3]",
			"order=gte.2":                                "[i:1]",
			"order=order.desc.nullslast":                 "[i:1 i:2 i:3]",
			"amount=gt.0&amount=lt.0.15":                 "[i:1]",
			"note=ilike.GR%C3%96*":                       "[i:2]",
			"note=eq.":                                   "[i:3]",
			"note=like.can*":                             "[]",
			"due=not.is.null":                            "[i:2]",
			"or=(paid.is.true,owner.in.(zed,%22a,b%22))": "[i:1 i:3]",
		} {
			s.want(parameters, s.column(outsider, parameters+"&limit=1", "key"), want)
		}
		sums := s.column(outsider, "select=owner,total:amount.sum()&limit=1", "total")
		s.want("sums", sums, "[0.3 -9007199254740993.5]")
		s.want("a party's", s.column(s.Admin, "select=amount.max()", "max"), "[7]")
	})

	t.Run("refusals", func(t *testing.T) {
		for parameters, cause := range map[string]string{
			"amuont=gt.1": "the nearest is amount", "amount=5": "is no filter", "amount=gt.many": "does not fit",
			"offset=2": "no offset", "limit=0": "limit must be", "cursor=x": "cursor must be", "wait=soon": "wait",
			"select=owner.sum()": "takes a decimal", "min_block=x": "block's number",
			"select=a:value,b:value": "the same as a",
		} {
			if detail := outsider.Get(items + parameters).Want(400).Field("detail"); !strings.Contains(detail, cause) {
				t.Errorf("%s: %s", parameters, detail)
			}
		}
		outsider.Get("/v1/collections/shelf/others").Want(404)
		outsider.Get("/v1/collections/nobody/items").Want(404)
	})

	t.Run("commands", func(t *testing.T) {
		s := shelf{s.Stack, t}
		export := s.MustRun("collection", "query", "shelf", "items", "amount=lt.1", "--csv", "--select", "amount,note")
		s.want("CSV", export, "amount,note\n0.1,'=SUM(A1)\n0.2,\"Größe, \"\"XL\"\"\"\n-9007199254740993.5,\n")
		s.want("table", strings.Fields(s.MustRun("collection", "query", "shelf", "items", "--select", "owner,count()")),
			"[OWNER COUNT acme 2 zed 2]")
		pasted, _ := s.Command("collection", "query", "shelf", "items", "limit=5").CombinedOutput()
		s.want("a URL's limit", strings.Contains(string(pasted), "write --limit=5"), true)
		s.want("second page", outsider.Get("/v1/collections?limit=1&cursor=shelf/items").Field("items.0.table"),
			"reports.token_balances")
		s.want("listed", strings.Contains(s.MustRun("collection", "list"), "reports.shelf_items"), true)
	})

	t.Run("events", func(t *testing.T) {
		stacktest.Eventually(t, "the public events have rows", func() bool {
			owners := s.sql(analyst, "SELECT args->>'owner' FROM events WHERE contract = 'shelf'")
			return fmt.Sprint(owners) == "[acme acme zed]"
		})
	})

	t.Run("an update while an analyst holds the table", func(t *testing.T) {
		s := shelf{s.Stack, t}
		conn, err := pgx.Connect(t.Context(), analyst)
		s.must(err)
		_, err = conn.Exec(t.Context(), "BEGIN; SELECT FROM shelf_items")
		s.must(err)
		declared, err := os.ReadFile("testdata/shelf/abi.json")
		s.must(err)
		// The old notes do not fit the new type.
		path := filepath.Join(t.TempDir(), "abi.json")
		declared = bytes.Replace(declared, []byte(`"note": "text"`), []byte(`"note": "time"`), 1)
		s.must(os.WriteFile(path, declared, 0o644))
		s.MustRun("contract", "update", "shelf", "--abi", path, "--allow-breaking")
		s.put("i:5", `{"note":"2026-01-01"}`)
		s.want("over HTTP", s.column(outsider, "note=not.is.null", "key"), "[i:5]")
		s.must(conn.Close(t.Context()))
		s.want("in SQL", s.sql(analyst, "SELECT key FROM shelf_items WHERE note IS NOT NULL"), "[i:5]")
	})

	t.Run("a replica", func(t *testing.T) {
		s := shelf{s.Stack, t}
		s.put("i:6", `{"owner":"later"}`)
		s.Admin.CreateToken("EUR", "5", "outsider")
		s.EnrolValidators("copy")
		head := s.Admin.Get("/v1/ledger").Field("head.block_num")
		replica := s.Admin.At(s.ServeValidator("copy").URL)
		stacktest.Eventually(t, "the replica answers", func() bool {
			answer, err := replica.Try("GET", items+"min_block="+head, nil)
			return err == nil && answer.Status == 200
		})
		s.want("records", s.column(outsider.At(replica.URL), "owner=not.eq.acme", "key"), "[i:3 i:6]")
		s.want("query", replica.Post("/v1/queries/token/balance", object{"symbol": "EUR", "account": "outsider"}).
			Want(200).Field("result"), "5")
		find := object{"collection": "items", "index": []string{"owner", "due"}}
		replica.Post("/v1/queries/shelf/find", find).Want(403) // it lacks a sealed record
	})
}
