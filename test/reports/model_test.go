package reports_test

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/testkit/stacktest"
)

// record is the model's. Its numbers stand for values that sort as they do, and 0 for null.
type record struct {
	key, owner  string
	amount, due int
	audience    []string
}

// Each inner list spells one value in several ways.
var (
	amounts = [][]string{
		{"null"}, {"-1e30"}, {`"-0.5"`, "-0.50"}, {"0", `"-0"`}, {`"0.1000000000000000000001"`}, {"2", `"2.0"`, "2e0"},
		{`"123456789012345678901234567890.5"`},
	}
	dues = [][]string{
		{"null"}, {`"0001-01-01"`}, {`"2026-01-31"`, `"2026-01-31T02:00:00+02:00"`}, {`"2026-01-31T00:00:00.000001Z"`},
		{`"9999-12-31T23:59:59Z"`},
	}
	owners    = []string{"acme", "Zed", "ä'; --"}
	audiences = [][]string{nil, nil, {"alice"}, {"bob"}, {"alice", "bob", "group:both"}}
)

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }

type world struct {
	shelf
	random          *rand.Rand
	records         map[string]record
	readers         map[string]*stacktest.Client
	public, trusted string
}

func (w *world) write() {
	r := record{
		key: fmt.Sprint("i:", w.random.IntN(40)), owner: pick(w.random, owners), amount: w.random.IntN(len(amounts)),
		due: w.random.IntN(len(dues)), audience: pick(w.random, audiences),
	}
	if w.random.IntN(5) == 0 {
		delete(w.records, r.key)
		w.put(r.key, "")
		return
	}
	w.records[r.key] = r
	w.put(r.key, fmt.Sprintf(`{"owner":%q,"amount":%s,"due":%s,"other":["\u0000",1e300]}`, r.owner,
		pick(w.random, amounts[r.amount]), pick(w.random, dues[r.due])), r.audience...)
}

// ask compares every reader's answer to one question with the model's.
func (w *world) ask() {
	owner, field, values := pick(w.random, owners), "amount", amounts
	rank := func(r record) int { return r.amount }
	if w.random.IntN(2) == 0 {
		field, values, rank = "due", dues, func(r record) int { return r.due }
	}
	from, direction := w.random.IntN(len(values)), pick(w.random, []string{"asc", "desc"})
	model := func(sees func(record) bool) (keys []string) {
		chosen := slices.DeleteFunc(slices.Collect(maps.Values(w.records)), func(r record) bool {
			return r.owner != owner || rank(r) < from || !sees(r)
		})
		nullLast := func(r record) int { return cmp.Or(rank(r), len(values)) }
		slices.SortFunc(chosen, func(a, b record) int {
			return cmp.Or(nullLast(a)-nullLast(b), strings.Compare(a.key, b.key))
		})
		for _, r := range chosen {
			keys = append(keys, r.key)
		}
		if direction == "desc" {
			slices.Reverse(keys)
		}
		return keys
	}
	filter := url.Values{"owner": {"eq." + owner}}
	find := object{
		"collection": "items", "index": []string{"owner", field}, "equal": []string{owner}, "limit": 3,
		"descending": direction == "desc",
	}
	where := "owner = '" + strings.ReplaceAll(owner, "'", "''") + "'"
	if from > 0 {
		bound := strings.Trim(values[from][0], `"`)
		filter.Set(field, "gte."+bound)
		find["gte"] = jsonx.Raw(values[from][0])
		where += fmt.Sprintf(" AND %s >= '%s'", field, bound)
	}
	what := filter.Encode() + "&limit=2&order=" + field + "." + direction

	for name, reader := range w.readers {
		want := model(func(r record) bool { return r.audience == nil || slices.Contains(r.audience, name) })
		w.want(name+" "+what, w.column(reader, what, "key"), want)
		w.want(name+"'s count", w.column(reader, filter.Encode()+"&select=count()", "count"), []int{len(want)})
	}
	all := model(func(record) bool { return true })
	var found struct {
		Result []string `json:"result"`
	}
	w.Admin.Post("/v1/queries/shelf/find", find).Want(200).Decode(&found)
	w.want("find "+what, found.Result, all)
	statement := fmt.Sprintf("SELECT key FROM %%s.shelf_items WHERE %s AND value->>'owner' = owner "+
		"ORDER BY %s %s, key %[3]s", where, field, direction)
	w.want("SQL "+what, w.sql(w.public, fmt.Sprintf(statement, "reports")),
		model(func(r record) bool { return r.audience == nil }))
	w.want("sealed SQL "+what, w.sql(w.trusted, fmt.Sprintf(statement, "reports_sealed")), all)
}

func TestContractHTTPAndSQLAgreeWithAModel(t *testing.T) {
	w := &world{shelf: newShelf(t, stacktest.Services(t)), random: rand.New(rand.NewPCG(1, 20))}
	w.records, w.public, w.trusted = map[string]record{}, w.analyst("public_reader"), w.analyst("trusted", "--sealed")
	w.readers = map[string]*stacktest.Client{
		"admin": w.Admin, "alice": w.Admin.CreateAccount("alice"), "bob": w.Admin.CreateAccount("bob"),
	}
	w.readers["alice"].Post("/v1/groups", object{"name": "both", "members": []string{"bob"}}).Want(201)
	for round := range 6 {
		for range 25 {
			w.write()
		}
		switch round % 3 {
		case 1:
			w.Executor.Kill()
			w.Executor.Restart()
		case 2:
			w.Admin.Post("/v1/collections/rebuild", nil).Want(202)
			w.write()
		}
		for range 6 {
			w.ask()
		}
	}
	count := w.Admin.Get("/v1/ledger").Want(200).Field("head.size")
	stacktest.Eventually(t, "each transaction has one row", func() bool {
		rows := w.sql(w.public, "SELECT count(*) || ' ' || count(DISTINCT id) FROM transactions")
		return rows[0] == count+" "+count
	})
	for _, hidden := range []string{"reports_sealed.shelf_items", "projection.collections", "executor.state"} {
		if _, err := w.trySQL(w.public, "SELECT count(*)::text FROM "+hidden); err == nil {
			t.Errorf("an analyst can read %s", hidden)
		}
	}
}
