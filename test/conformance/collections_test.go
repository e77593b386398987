package conformance

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/indenture/indenture/internal/ledger/abi"
	"github.com/indenture/indenture/test/conformance/probe"
)

var abiCases = map[string]func(t tester){
	"args must have the ABI's shape": func(t tester) {
		for args, code := range map[string]string{
			`{"count":2.0,"side":"buy","lines":[null,{"price":1,"more":2}]}`: "",
			`{}`: "invalid_args", `{"count":"2"}`: "invalid_args", `{"count":2.5}`: "invalid_args",
			`{"count":2,"Count":2}`: "invalid_args", `{"count":2,"side":"both"}`: "invalid_args",
			`{"count":2,"lines":[{}]}`: "invalid_args", `{"count":2,"constructor":1}`: "invalid_args",
		} {
			if got := t.run("probe", `["call","peer","strict",%s]`, args); got.Code != code {
				t.Errorf("%s ended with %q, want %q", args, got.Code, code)
			}
		}
		t.ends(t.run("probe", `["call","peer","convert",{}]`), "failed", "unknown_action")
	},

	"events must fit the ABI": func(t tester) {
		t.ends(t.run("probe", `["emit","unheard_of",{}]`), "failed", "invalid_event")
		t.ends(t.run("probe", `["emit","said",{}]`), "failed", "invalid_event")
	},

	"a query has no effects": func(t tester) {
		t.ends(t.run("probe", `["call","peer","ask",{"steps":[["put","asked",1]]}]`), "failed", "invalid_effect")
	},
}

// fitting has values for each field of the collection records, with several spellings of some.
var fitting = map[string][]string{
	"name": {`null`, `""`, `"a"`, `"a\u0001"`, `"ab"`, `"B"`, `"\uff5e"`, `"😀"`},
	"price": {`null`, `0`, `"-0.0"`, `"1.50"`, `1.5`, `"15e-1"`, `"-2"`, `-10.25`, `"007"`, `"1e99"`, `"-1e-100"`,
		`9007199254740993`, `9007199254740992`},
	"count": {`null`, `-1`, `0`, `2`, `2.0`, `10`, `9223372036854775807`, `-9223372036854775808`},
	"at": {`null`, `"2030-01-02"`, `"2030-01-02T01:00:00+01:00"`, `"2030-01-01t23:59:59.9999999z"`,
		`"2030-01-01T23:59:59.999999Z"`, `"2030-01-01T23:59:59.999998Z"`, `"0001-01-01"`, `"1969-12-31T23:59:59.5Z"`},
	"ok": {`null`, `true`, `false`},
}

var misfits = map[string][]string{
	"name":  {`1`, `"a\u0000"`, `["a"]`, `"` + strings.Repeat("é", 129) + `"`},
	"price": {`"1,5"`, `".5"`, `"+1"`, `""`, `true`, `"1e100"`, `"1e-101"`, `"1\n"`, `{}`},
	"count": {`"1"`, `1.5`, `9223372036854775808`, `false`},
	"at": {`0`, `"2030-02-30"`, `"2030-01-02T15:04:05"`, `"2030-01-02 15:04:05Z"`, `"2030-01-02T24:00:00Z"`,
		`"0001-01-01T00:00:00+01:00"`, `"2030-01-02T15:04:05+01:60"`, `"2030-01-02T15:04:05+24:00"`},
	"ok": {`0`, `"true"`},
}

var collectionCases = map[string]func(t tester){
	"a write must fit its collection": func(t tester) {
		for field, values := range misfits {
			for _, value := range values {
				if got := t.run("peer", `["put","rec:x",{%q:%s}]`, field, value); got.Code != "invalid_record" {
					t.Errorf("%s %.40s ended with %q", field, value, got.Code)
				}
			}
		}
		for _, write := range []string{`"rec:x",[]`, `"cell:1",1`, `"cell:a:b",1`, `"cell:1.5:b",1`, `"cell:1:b",{}`} {
			t.ends(t.run("peer", `["put",%s]`, write), "failed", "invalid_record")
		}
		// Only the last value counts, and text is bounded only in an index.
		t.ends(t.run("peer", `["put","rec:x",1],["inline","probe",[["inline","peer",[["put","rec:x",{"note":%q}]]]]]`,
			strings.Repeat("é", 129)), "executed", "")
	},

	"fields may come from the key and the whole value": func(t tester) {
		t.run("peer", `["put","cell:10:a",1],["put","cell:9:b:c","2.5"],["put","cell:09:a",3]`)
		const cells = `"contract":"peer","collection":"cells","index":["row","column"]`
		t.reads(t.run("probe", `["put","cell:1:mine",1],["find_page",{%s,"lt":20}],`+
			`["find",{%[1]s,"equal":[9,"b:c"]}]`, cells),
			`[["cell:09:a",3],["cell:9:b:c","2.5"],["cell:10:a",1]],["cell:9:b:c"]`)
	},

	"a loop meets each record once, as it then is": func(t tester) {
		t.run("peer", `["put","cell:21:a",1],["put","cell:21:b",1],["put","cell:21:c",1],["put","cell:21:d",1]`)
		t.reads(t.run("peer", `["find",{"collection":"cells","index":["row","column"],"equal":[21],"limit":3},`+
			`{"cell:21:b":null,"cell:21:e":1}]`), `["cell:21:a","cell:21:c","cell:21:d","cell:21:e"]`)
		t.run("peer", `["put","rec:m1",{"name":"m","price":1}],["put","rec:m2",{"name":"m","price":2}]`)
		t.reads(t.run("peer", `["find",{"collection":"records","index":["name","price"],"equal":["m"],"limit":1},`+
			`{"rec:m1":{"name":"m","price":3}}]`), `["rec:m1","rec:m2"]`)
	},

	"a bad query is refused": func(t tester) {
		for _, query := range []string{
			`"index":["name"]`, `"index":["price"],"equal":[1,2]`, `"index":["price"],"equal":[1],"gt":1`,
			`"index":["price"],"gt":1,"gte":1`, `"index":["price"],"lt":"cheap"`, `"index":["ok","at"],"equal":[1]`,
			`"index":["price"],"after":"!"`, `"index":["price"],"contract":"token"`,
		} {
			got := t.run("probe", `["find",{"collection":"records",%s}]`, query)
			if got.Status != "failed" || got.Code != "invalid_find" {
				t.Errorf("%s ended as %s %q", query, got.Status, got.Code)
			}
		}
		t.ends(t.run("probe", `["find",{"collection":"records","index":["price"],"limit":1001}]`), "failed",
			"invalid_range")
	},

	"find agrees with the ledger's order of fields": func(t tester) {
		described, err := abi.CheckV2(probe.Contract.ABI)
		must(t.T, err)
		m := model{described.Collection("records"), rand.New(rand.NewPCG(20, 1)), map[string]string{}}
		for range 12 {
			var steps, want []string
			for range 12 { // each find sees stored records, and the writes of its own call
				query, keys := m.find()
				steps, want = append(steps, query, m.write(), m.write()), append(want, keys)
			}
			t.reads(t.run("probe", "%s", strings.Join(steps, ",")), "%s", strings.Join(want, ","))
		}
	},
}

// model keeps the probe's records, and answers a query with the types that the executor and the reports use.
type model struct {
	*abi.Collection
	random  *rand.Rand
	records map[string]string
}

func (m model) pick(field string) string { return fitting[field][m.random.IntN(len(fitting[field]))] }

// write returns a step.
func (m model) write() string {
	key := fmt.Sprint("rec:", m.random.IntN(40))
	if m.random.IntN(6) == 0 {
		delete(m.records, key)
		return fmt.Sprintf(`["delete",%q]`, key)
	}
	var members []string
	for _, field := range slices.Sorted(maps.Keys(fitting)) {
		if m.random.IntN(8) > 0 {
			members = append(members, fmt.Sprintf("%q:%s", field, m.pick(field)))
		}
	}
	m.records[key] = "{" + strings.Join(members, ",") + "}"
	return fmt.Sprintf(`["put",%q,%s]`, key, m.records[key])
}

func (m model) valueOf(field int, record string) abi.Value {
	row, _ := m.Row("rec:", []byte(record))
	return row[field]
}

func (m model) compare(field int, a, b string) int {
	return m.Fields[field].Type.Compare(m.valueOf(field, a), m.valueOf(field, b))
}

// find returns a step, and the keys that it must give.
func (m model) find() (step, keys string) {
	index := m.Indexes[m.random.IntN(len(m.Indexes))]
	query := map[string]any{"collection": m.Name, "index": index.Names, "limit": 1 + m.random.IntN(20)}
	found, equal := slices.Collect(maps.Keys(m.records)), []json.RawMessage{}
	narrow := func(place int, value string, holds func(order int, isNull bool) bool) {
		field, other := index.Fields[place], fmt.Sprintf("{%q:%s}", index.Names[place], value)
		found = slices.DeleteFunc(found, func(key string) bool {
			return !holds(m.compare(field, m.records[key], other), !m.valueOf(field, m.records[key]).Valid)
		})
	}
	for place := 0; place < len(index.Fields) && m.random.IntN(3) == 0; place++ {
		equal = append(equal, json.RawMessage(m.pick(index.Names[place])))
		narrow(place, string(equal[place]), func(order int, _ bool) bool { return order == 0 })
	}
	for side, operator := range []string{"lt", "gt"} {
		if len(equal) == len(index.Fields) || m.random.IntN(2) == 0 {
			continue
		}
		bound, inclusive := m.pick(index.Names[len(equal)]), m.random.IntN(2)
		query[operator+"e"[:inclusive]] = json.RawMessage(bound)
		narrow(len(equal), bound, func(order int, isNull bool) bool {
			return bound == "null" || !isNull && (cmp.Compare(order, 0) == 2*side-1 || order == 0 && inclusive == 1)
		})
	}
	slices.SortFunc(found, func(a, b string) (order int) {
		for _, field := range index.Fields {
			order = cmp.Or(order, m.compare(field, m.records[a], m.records[b]))
		}
		return cmp.Or(order, cmp.Compare(a, b))
	})
	if query["equal"] = equal; m.random.IntN(2) == 0 {
		query["descending"] = true
		slices.Reverse(found)
	}
	encoded, _ := json.Marshal([]any{"find", query})
	answer, _ := json.Marshal(append([]string{}, found...))
	return string(encoded), string(answer)
}

func aMigrationConvertsEachKeyOnce(t tester) {
	var puts, gets, want []string
	for i := range 450 {
		puts, want = append(puts, fmt.Sprintf(`["put","old:%03d",%[1]d]`, i)), append(want, fmt.Sprint(i+1))
		gets = append(gets, fmt.Sprintf(`{"key":"old:%03d"}`, i))
	}
	t.ends(t.run("probe", "%s", strings.Join(puts, ",")), "executed", "")
	path := filepath.Join(t.TempDir(), "abi.json")
	must(t.T, os.WriteFile(path, []byte(strings.Replace(string(probe.Contract.ABI), `"actions": {`,
		`"actions": {"convert": {"migration": true},`, 1)), 0o600))
	t.upgrade(t.T, path)
	t.reads(t.run("probe", `["get_many",[%s]]`, strings.Join(gets, ",")), "[%s]", strings.Join(want, ","))
	t.keyIsFor("probe", "old:007", "alice auditor")
	t.ends(t.run("peer", `["call","probe","convert",{}]`), "failed", "migration_only")
}
