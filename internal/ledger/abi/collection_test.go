package abi

import (
	"cmp"
	"fmt"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

func withCollection(members string) string { return `{"abi":1,"collections":{"c":{` + members + `}}}` }

const balances = `"prefix":"balance:","key":["symbol","account"],"value":"amount",
	"fields":{"symbol":"text","account":"text","amount":"decimal"}`

func TestABadCollectionIsRefusedWithItsCause(t *testing.T) {
	const one = `"prefix":"p","fields":{"a":"text"}`
	for doc, want := range map[string]string{
		withCollection(`"fields":{"a":"text"}`):                                "needs the prefix",
		withCollection(`"prefix":"p"`):                                         `"fields" gives`,
		withCollection(`"prefix":"p","fields":{"a":"string"}`):                 `no type "string"`,
		withCollection(`"prefix":"p","fields":{"a":null}`):                     `no type ""`,
		withCollection(`"prefix":"p","fields":{"Key":"text"}`):                 "every record has",
		withCollection(`"prefix":"p","fields":{"a b":"text"}`):                 "a name is",
		withCollection(`"prefix":"p","fields":{"a":"text","A":"text"}`):        "only in case",
		withCollection(`"prefix":"p","fields":{"a":"time"},"key":["a"]`):       "text or integer",
		withCollection(one + `,"indexes":[["b"]]`):                             `"b" is not one`,
		withCollection(one + `,"indexes":[[]]`):                                "1 to 4 fields",
		withCollection(one + `,"indexes":[["a"],["a"]]`):                       "twice",
		withCollection(one + `,"index":[["a"]]`):                               `did you mean "indexes"`,
		withCollection(one + `,"value":"b"`):                                   "whole value",
		withCollection(one + `},"d":{"prefix":"p:","fields":{"a":"text"}`):     "overlaps",
		`{"abi":1,"actions":{"a":{"migration":true,"query":true}}}`:            "neither a query",
		withCollection(`"prefix":"p","fields":{"a":"text"},"key":["a","a"]  `): "each once",
	} {
		if _, err := CheckV2([]byte(doc)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", doc, err, want)
		}
	}
	for _, doc := range []string{`{"abi":1,"collections":null}`, `{"abi":1,"actions":{"a":{"migration":false}}}`} {
		if _, err := CheckV1([]byte(doc)); err == nil || !strings.Contains(err.Error(), "unknown member") {
			t.Errorf("under the first rules, %s: %v", doc, err)
		}
	}
}

func TestAFieldHasOneTextForEachValueAndIsNullWhereItDoesNotFit(t *testing.T) {
	const misfit, null = "!", "null"
	for kind, cases := range map[FieldType]map[string]string{
		Text: {`"é\n"`: "é\n", `""`: "", `"a\u0000"`: misfit, `1`: misfit, `null`: null, `["a"]`: misfit},
		Decimal: {
			`"1.50"`: "1.5", `150e-2`: "1.5", `"-0.0"`: "0", `"007"`: "7", `1E+3`: "1000", `"-0.00120"`: "-0.0012",
			`"100"`: "100", `0.5`: "0.5", `0e99999999999`: "0", `1e99`: "1" + strings.Repeat("0", 99), `1e100`: misfit,
			`1e-100`: "0." + strings.Repeat("0", 99) + "1", `1e-101`: misfit, `1e99999999999`: misfit, `"1."`: misfit,
			`"NaN"`: misfit, `"1,5"`: misfit, `""`: misfit, `"1e"`: misfit, `" 1"`: misfit, `true`: misfit,
			`"0e99999999999x"`: misfit,
		},
		Integer: {
			`2.0`: "2", `2e1`: "20", `-9223372036854775808`: "-9223372036854775808", `9223372036854775808`: misfit,
			`1.5`: misfit, `"2"`: misfit, `-0`: "0", `1e19`: misfit,
		},
		Time: {
			`"2026-01-31t01:00:00.1234567+02:00"`: "2026-01-30T23:00:00.123456Z",
			`"2026-01-31"`:                        "2026-01-31T00:00:00.000000Z",
			`"0000-12-31T23:59:59Z"`:              misfit, `"9999-12-31T23:59:59-01:00"`: misfit,
			`"2026-02-30"`:          misfit,
			`"2026-01-31T09:30:00"`: misfit, `1769817600`: misfit,
		},
		Boolean: {`true`: "true", `"true"`: misfit, `0`: misfit},
	} {
		c := parse(t, withCollection(`"prefix":"p","fields":{"f":"`+string(kind)+`"}`)).Collection("c")
		for value, want := range cases {
			row, bad := c.Row("p", jsonx.Raw(`{"other":1,"f":`+value+`}`))
			got := row[0].Text
			if bad != nil && !row[0].Valid && bad.Field == "f" {
				got = misfit
			} else if !row[0].Valid {
				got = null
			}
			if got != want {
				t.Errorf("%s %s: got %q, want %q", kind, value, got, want)
			}
		}
		if c.Check("p", jsonx.Raw(`{}`)) != nil || c.Check("p", jsonx.Raw(`"f"`)) == nil {
			t.Errorf("%s: an absent member must fit, and a value that is no object must not", kind)
		}
	}
}

func TestFieldsComeFromTheKeyAndTheWholeValueWithoutAllocating(t *testing.T) {
	c := parse(t, withCollection(balances)).CollectionOf("balance:USD:a")
	row, bad := c.Row("balance:USD:a:b", jsonx.Raw(`"12.50"`))
	if want := []Value{{"USD", true}, {"a:b", true}, {"12.5", true}}; bad != nil || !slices.Equal(row, want) {
		t.Errorf("got %v, %v", row, bad)
	}
	if bad := c.Check("balance:USD", jsonx.Raw(`"1"`)); bad == nil || bad.Field != "account" {
		t.Errorf("a short key: %v", bad)
	}
	value := jsonx.Raw(`"1000000.5"`)
	if count := testing.AllocsPerRun(10, func() { _ = c.Check("balance:USD:alice", value) }); count > 0 {
		t.Errorf("checking a balance allocates %v times", count)
	}
}

func TestTheLongestEntryIsAKey(t *testing.T) {
	c := parse(t, withCollection(`"prefix":"p","fields":{"a":"text","b":"text","c":"text","d":"text"},
		"indexes":[["a","b","c","d"]]`)).Collection("c")
	text, key := strings.Repeat("é", MaxIndexedTextBytes/2), strings.Repeat("p", ledger.MaxKeyBytes)
	value := fmt.Appendf(nil, `{"a":%[1]q,"b":%[1]q,"c":%[1]q,"d":%[1]q}`, text)
	for _, entry := range c.Entries(strings.Repeat("n", ledger.MaxNameBytes), key, value) {
		back, err := c.Indexes[0].RecordKey(entry)
		err = cmp.Or(err, ledger.Key{Contract: ledger.IndexContract, Key: entry.Key}.Check())
		if err != nil || back != key {
			t.Errorf("got %q, %v", back, err)
		}
	}
	if c.Check(key, value) != nil || c.Check(key, fmt.Appendf(nil, `{"a":"%sx"}`, text)) == nil {
		t.Error("the limit on indexed text is not where it is said to be")
	}
}

// The model compares with math/big and strings, and knows nothing of entries.
func TestARangeOfEntriesIsWhatFilteringAndSortingGive(t *testing.T) {
	samples := map[FieldType][]string{
		Text:    {`""`, `"a"`, `"a\u0001"`, `"ab"`, `"b"`, `"é"`, `"\uffff"`, `"😀"`},
		Decimal: {`0`, `"-0.1"`, `-0.11`, `-1`, `-10`, `"1.50"`, `1.5`, `1.05`, `15`, `1e99`, `-1e99`, `1e-100`},
		Integer: {`0`, `-1`, `9`, `10`, `11`, `100`, `9223372036854775807`, `-9223372036854775808`},
		Time:    {`"0001-01-01"`, `"1969-12-31T23:59:59.999999Z"`, `"1970-01-01"`, `"1970-01-01T01:00:00+01:00"`},
		Boolean: {`true`, `false`},
	}
	compare := func(kind FieldType, a, b Value) int {
		x, _ := new(big.Rat).SetString(a.Text)
		y, _ := new(big.Rat).SetString(b.Text)
		switch {
		case !a.Valid || !b.Valid:
			return strings.Compare(fmt.Sprint(b.Valid), fmt.Sprint(a.Valid))
		case kind == Decimal || kind == Integer:
			return x.Cmp(y)
		}
		return strings.Compare(a.Text, b.Text)
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		kinds := []FieldType{fieldTypes[random.IntN(5)], fieldTypes[random.IntN(5)]}
		draw := func(field int) jsonx.Raw {
			all := append([]string{"null"}, samples[kinds[field]]...)
			return jsonx.Raw(all[random.IntN(len(all))])
		}
		c := parse(t, withCollection(fmt.Sprintf(`"prefix":"p","fields":{"a":%q,"b":%q},"indexes":[["a","b"]]`,
			kinds[0], kinds[1]))).Collection("c")
		s, equal := Selection{Descending: random.IntN(2) == 0}, random.IntN(3)
		for field := range equal {
			s.Equal = append(s.Equal, draw(field))
		}
		if equal < 2 {
			*[]*jsonx.Raw{&s.Greater, &s.GreaterOrEqual, new(jsonx.Raw)}[random.IntN(3)] = draw(equal)
			*[]*jsonx.Raw{&s.Less, &s.LessOrEqual, new(jsonx.Raw)}[random.IntN(3)] = draw(equal)
		}
		keys, err := c.Indexes[0].Range("x", s)
		if err != nil {
			t.Fatal(err)
		}
		rows := map[string][]Value{}
		var want, got []string
		var entries []Entry
		for _, key := range []string{"p", "p1", "p10", "p2", "pa", "pab", "pé", "p\x01", "pz", "pzz", "p3", "p4"} {
			value := fmt.Appendf(nil, `{"a":%s,"b":%s}`, draw(0), draw(1))
			row, _ := c.Row(key, value)
			rows[key], entries = row, append(entries, c.Entries("x", key, value)...)
			order := func(field int, bound jsonx.Raw) int {
				other, _ := kinds[field].read(bound)
				if kinds[field].Compare(row[field], other) != compare(kinds[field], row[field], other) {
					t.Fatalf("Compare(%v, %v) is wrong", row[field], other)
				}
				return compare(kinds[field], row[field], other)
			}
			within := func(bound jsonx.Raw, orders ...int) bool {
				return jsonx.IsNull(bound) || row[equal].Valid && slices.Contains(orders, order(equal, bound))
			}
			picked := within(s.Greater, 1) && within(s.GreaterOrEqual, 0, 1) && within(s.Less, -1) &&
				within(s.LessOrEqual, -1, 0)
			for field, value := range s.Equal {
				picked = picked && order(field, value) == 0
			}
			if picked {
				want = append(want, key)
			}
		}
		slices.SortFunc(want, func(a, b string) int {
			return cmp.Or(compare(kinds[0], rows[a][0], rows[b][0]), compare(kinds[1], rows[a][1], rows[b][1]),
				strings.Compare(a, b))
		})
		if s.Descending {
			slices.Reverse(want)
		}
		slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(a.Key, b.Key) })
		for _, entry := range entries {
			if keys.Contains(entry.Key) { // one page for each entry
				key, _ := c.Indexes[0].RecordKey(entry)
				got, s.After = append(got, key), entry.Cursor()
				keys, _ = c.Indexes[0].Range("x", s)
			}
		}
		if !slices.Equal(got, want) {
			t.Fatalf("%v, %s: got %q, want %q of %v", kinds, jsonx.MustMarshal(s), got, want, rows)
		}
	}
}

func TestBreaksNamesWhatReadersOfACollectionLose(t *testing.T) {
	const before = `"prefix":"p","fields":{"a":"text","b":"time"},"indexes":[["a"]]`
	for after, want := range map[string]string{
		`"prefix":"p","fields":{"c":"text","b":"time","a":"text"},"indexes":[["b"],["a"]]`: "",
		`"prefix":"q","fields":{"a":"text","b":"time"},"indexes":[["a"]]`:                  "its prefix changed",
		`"prefix":"p","fields":{"a":"text"},"indexes":[["a"]]`:                             "field b was removed",
		`"prefix":"p","fields":{"a":"text","b":"text"},"indexes":[["a"]]`:                  "field b was time",
		`"prefix":"p","fields":{"a":"text","b":"time"}`:                                    "index [a] was removed",
	} {
		got := strings.Join(Breaks(parse(t, withCollection(before)), parse(t, withCollection(after))), "; ")
		if !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%s: got %q, want %q", after, got, want)
		}
	}
}
