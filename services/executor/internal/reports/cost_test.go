//go:build full

package reports

import (
	"fmt"
	"net/url"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/abi"
	"github.com/indenture/indenture/internal/testkit/pgtest"
	"github.com/indenture/indenture/services/executor/internal/reports/query"
)

const invoices = `{"abi":1,"private":false,"actions":{"a":{}},"collections":{"invoices":{"prefix":"inv:",
	"fields":{"supplier":"text","amount":"decimal","due":"time"},"indexes":[["supplier","due"]]}}}`

// Each supplier has a hundredth of the records. Every tenth record is sealed, for one of seven banks.
const grow = `
CREATE TEMPORARY TABLE new AS
SELECT 'inv:' || n AS key, 's' || n / 10 %% 100 AS f0, n::bigint * 7919 %% 20000 AS f1,
       '2026-01-01'::timestamptz + n::bigint * 104729 %% 1000003 * interval '1 minute' AS f2,
       1 AS block_num, '{}' AS value,
       CASE WHEN n %% 10 = 0 THEN ARRAY['bank' || n %% 7] END AS audience
FROM generate_series(%d, %d) n;
INSERT INTO c1 SELECT key, f0, f1, f2, 1, value FROM new WHERE audience IS NULL;
INSERT INTO c1_sealed SELECT * FROM new WHERE audience IS NOT NULL;
INSERT INTO c1_parties SELECT audience[1], key, f0, f2 FROM new WHERE audience IS NOT NULL;
DROP TABLE new; ANALYZE`

func TestAnIndexedQueryCostsTheSameAtTenTimesTheSize(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	parsed, err := abi.CheckV2([]byte(invoices))
	must(err)
	tables := &table{Collection: parsed.Collection("invoices"), id: 1, sealable: true}
	conn, err := pgx.Connect(t.Context(), pgtest.URL(t))
	must(err)
	defer func() { _ = conn.Close(t.Context()) }()
	_, err = conn.Exec(t.Context(), tables.create())
	must(err)

	buffers := func(viewer ledger.Viewer) int {
		parameters, _ := url.ParseQuery("supplier=eq.s7&amount=gt.10000&due=lt.2027-10-01&order=due.desc&limit=5")
		q, err := query.Parse(tables.Collection, parameters, query.Page)
		must(err)
		var args query.Arguments
		statement := "EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) " + q.SQL(&args, tables.sources(&args, viewer)...)
		var plans []struct{ Plan map[string]any }
		must(conn.QueryRow(t.Context(), statement, append([]any{pgx.QueryExecModeExec}, args...)...).Scan(&plans))
		if rows := plans[0].Plan["Actual Rows"]; rows != 6.0 {
			t.Fatalf("the query gave %v rows", rows)
		}
		return int(plans[0].Plan["Shared Hit Blocks"].(float64) + plans[0].Plan["Shared Read Blocks"].(float64))
	}
	viewers := []ledger.Viewer{{Names: []string{"outsider"}}, {Names: []string{"bank3", "group:g"}}, {All: true}}
	var costs [2][]int
	for i, span := range [][2]int{{1, 100_000}, {100_001, 1_000_000}} {
		_, err = conn.Exec(t.Context(), fmt.Sprintf(grow, span[0], span[1]))
		must(err)
		for _, viewer := range viewers {
			costs[i] = append(costs[i], buffers(viewer))
		}
	}
	t.Logf("buffers for an outsider, a party and an auditor: %v, then %v", costs[0], costs[1])
	for i := range viewers {
		if costs[1][i] > 2*costs[0][i] {
			t.Errorf("for %v the query took %d buffers, and then %d", viewers[i], costs[0][i], costs[1][i])
		}
	}
}
