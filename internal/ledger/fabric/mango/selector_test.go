package mango

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

var things = map[string]string{
	"a": `{"n":1,"s":"tom","tags":["x","y"],"at":{"city":"Oslo","zip":1},"a.b":1}`,
	"b": `{ "n": 2.0, "s": "Tom", "tags": [], "at": {"zip": 2, "city": "Bern"}, "parts": [{"w": 1}, {"w": 5}] }`,
	"c": `{"n":-7,"s":"e\u0301\n","tags":["x",["z"]],"at":null,"parts":[{"w":6},{}]}`,
	"d": `{"n":"3","n":"1"}`,
	"e": "\x00",
	"f": `[1]`,
}

func TestSelectorsMatchAsInCouchDB(t *testing.T) {
	m := newMemory(t, things)
	for selector, keys := range map[string]string{
		`{}`:                                     "a b c d e f",
		`{"n":2}`:                                "b",
		`{"n":"1"}`:                              "d",
		`{"n":{"$gt":1}}`:                        "b d", // a string is above every number
		`{"n":{"$gte":-7,"$lt":2e0}}`:            "a c",
		`{"n":{"$lte":null}}`:                    "",
		`{"s":"tom"}`:                            "a",
		`{"s":"\u00e9\n"}`:                       "c",
		`{"s":{"$gt":"tom","$lt":"tomb"}}`:       "b",
		`{"s":{"$ne":"tom"}}`:                    "b c",
		`{"at":{"city":"Oslo"}}`:                 "a",
		`{"at.zip":2}`:                           "b",
		`{"a\\.b":1}`:                            "a",
		`{"at":{"$eq":{"zip":1,"city":"Oslo"}}}`: "a",
		`{"at":{}}`:                              "",
		`{"at":null}`:                            "c",
		`{"tags":"x"}`:                           "",
		`{"tags":["x","y"]}`:                     "a",
		`{"tags.1":"y"}`:                         "a",
		`{"tags":{"$in":["y",7]}}`:               "a",
		`{"tags":{"$nin":["y"]}}`:                "b c",
		`{"n":{"$in":[1,"1"]}}`:                  "a d",
		`{"n":{"$in":[]}}`:                       "",
		`{"n":{"$nin":[]}}`:                      "a b c d",
		`{"tags":{"$all":["y","x"]}}`:            "a",
		`{"tags":{"$all":[["x","y"]]}}`:          "a",
		`{"tags":{"$all":[["z"]]}}`:              "c",
		`{"tags":{"$all":[]}}`:                   "",
		`{"tags":{"$size":0}}`:                   "b",
		`{"s":{"$exists":false}}`:                "d e f",
		`{"at.zip":{"$exists":false}}`:           "d e f", // not c, where at has no members
		`{"at":{"$type":"null"}}`:                "c",
		`{"n":{"$mod":[2,0]}}`:                   "b",
		`{"n":{"$mod":[2,-1]}}`:                  "c",
		`{"s":{"$beginsWith":"T"}}`:              "b",
		`{"s":{"$regex":"(?i)^TO"}}`:             "a b",
		`{"s":{"$regex":"^e..$"}}`:               "c", // bytes, and an end before a last line feed
		`{"s":{"$regex":"^[]$t](?=o)"}}`:         "a",
		`{"s":{"$regex":"[\\s]\\z"}}`:            "c",

		`{"parts":{"$elemMatch":{"w":{"$gt":1,"$lt":6}}}}`:  "b",
		`{"parts":{"$allMatch":{"w":{"$gt":0}}}}`:           "b",
		`{"tags":{"$allMatch":{"$type":"string"}}}`:         "a",
		`{"at":{"$keyMapMatch":{"$eq":"zip"}}}`:             "a b",
		`{"parts":{"$elemMatch":{"$not":{"w":{"$gt":0}}}}}`: "c",

		`{"$or":[{"n":1},{"s":"Tom"}]}`:       "a b",
		`{"n":{"$or":[1,2]}}`:                 "a b",
		`{"$not":{"s":"tom"}}`:                "b c", // not those that lack it
		`{"$nor":[{"n":1},{"n":2}]}`:          "c d",
		`{"$not":{"$nor":[{"n":1},{"n":2}]}}`: "a b",
		`{"$not":{"s":{"$exists":true}}}`:     "d e f",
		`{"s":{"$not":{"$regex":"om"}}}`:      "c",
		`{"$not":{"n":1,"s":"Tom"}}`:          "a b c d",
		`{"$or":[]}`:                          "",
		`{"$and":[]}`:                         "",
		`{"n":1,"$or":[]}`:                    "a",

		`{"_id":{"$gt":null}}`:          "a b c d e f",
		`{"_id":{"$gt":"B","$lt":"c"}}`: "a b", // by bytes
		`{"_id":{"$regex":"[ef]"}}`:     "e f",
	} {
		m.want(t, `{"selector":`+selector+`}`, keys)
	}
}

func TestFieldsAndTheOtherMembersActAsOnAPeer(t *testing.T) {
	m := newMemory(t, things)
	for members, want := range map[string]string{
		`"limit":0,"r":1`:                      things["a"],
		`"skip":1`:                             things["b"],
		`"use_index":["_design/none","such"]`:  things["a"],
		`"fields":["s","at.zip","none","_id"]`: `{"at":{"zip":1},"s":"tom"}`,
		`"fields":["tags.1"]`:                  `{"tags":{"1":"y"}}`,
		`"fields":["tags","tags.1"]`:           `{"tags":["x","y"]}`,
		`"fields":[]`:                          `{}`,
		`"sort":[{"s":"desc"}]`:                things["b"],
	} {
		records, _, err := m.page(`{"selector":{},`+members+`}`, 1, "")
		if err != nil || len(records) != 1 || string(records[0].Value) != want {
			t.Errorf("%s: got %q, %v", members, records, err)
		}
	}
}

func TestABadQueryIsRefusedByName(t *testing.T) {
	const ours = "unsupported: "
	m := newMemory(t, map[string]string{"long": `{"s":"` + strings.Repeat("a", 100_000) + `"}`})
	for query, want := range map[string]string{
		`{'selector':{}}`:                           "must be a JSON object",
		`{}`:                                        "missing required key",
		`{"selector":[]}`:                           "invalid_selector_json",
		`{"selector":{},"order":[]}`:                `invalid key "order"`,
		`{"selector":{},"skip":-1}`:                 "skip is invalid",
		`{"selector":{},"update":"no"}`:             "update is invalid",
		`{"selector":{},"fields":"a"}`:              "must be an array",
		`{"selector":{},"use_index":1}`:             "use_index is invalid",
		`{"selector":{},"sort":[{"a":"up"}]}`:       "invalid_sort_field",
		`{"selector":{},"sort":["a",{"b":"desc"}]}`: "unsupported_mixed_sort",
		`{"selector":{},"bookmark":"W10"}`:          "invalid_bookmark",
		selecting(`{"a":{"$like":"x"}}`):            `invalid operator "$like"`,
		selecting(`{"$text":"x"}`):                  "text index",
		selecting(`{"$gt":1}`):                      "missing a field name",
		selecting(`{"a..b":1}`):                     "invalid_field_name",
		selecting(`{"$or":{}}`):                     "operator $or",
		selecting(`{"$not":[]}`):                    "operator $not",
		selecting(`{"a":{"$in":1}}`):                "operator $in",
		selecting(`{"a":{"$exists":1}}`):            "operator $exists",
		selecting(`{"a":{"$mod":[0,1]}}`):           "operator $mod",
		selecting(`{"a":{"$size":1.0}}`):            "operator $size",
		selecting(`{"a":{"$regex":"("}}`):           "never closed",
		selecting(`{"a":{"$regex":"\\p{L}"}}`):      ours + `$regex does not take \p`,
		selecting(`{"a":{"$regex":"(a)\\1"}}`):      ours + `$regex does not take \1`,
		selecting(`{"a":{"$regex":"(?x)a"}}`):       ours + `$regex does not take "(?x"`,
		selecting(`{"a":{"$regex":"(ab){9999}"}}`):  ours + "the pattern of $regex is too large",
		selecting(`{"s":{"$regex":"(ab){900}"}}`):   ours + "a call's queries take at most",
		selecting(`{"_rev":"1"}`):                   ours + "the field _rev",

		selecting(`{"a":{"$elemMatch":{"$nor":[]}}}`):                          ours + "CouchDB finds nothing",
		selecting(strings.Repeat(`{"a":`, 99) + "1" + strings.Repeat("}", 99)): ours + "a selector nests",
		selecting(`{"a":"` + strings.Repeat("x", maxQueryBytes) + `"}`):        ours + "a query has at most",
	} {
		_, _, err := m.page(query, 1, "")
		got := fmt.Sprint(err)
		_, isOurs := errors.AsType[*Unsupported](err)
		if isOurs {
			got = ours + got
		}
		if !strings.Contains(got, want) || isOurs != strings.HasPrefix(want, ours) {
			t.Errorf("%.80s: got %s, want %s", query, got, want)
		}
	}
}

func selecting(selector string) string { return `{"selector":` + selector + `}` }

// Whoever calls a chaincode that takes a query chooses its text, and every node that runs the call parses it.
func TestAShortQueryCannotFillMemory(t *testing.T) {
	list := func(item string, count int) string { return "[" + strings.Repeat(item+",", count-1) + item + "]" }
	isRefused := func(err error) bool {
		_, refused := errors.AsType[*Unsupported](err)
		return refused
	}
	patterns := func(count int) string { return `{"a":{"$or":` + list(`{"$regex":"(ab){900}"}`, count) + `}}` }
	for name, selector := range map[string]string{
		"patterns":       patterns(400),
		"a long name":    `{"` + strings.Repeat("a.", 5000) + `a":{"$or":` + list("1", 400) + `}}`,
		"inner patterns": `{"b":{"$elemMatch":` + patterns(400) + `}}`,
	} {
		if _, err := Parse(selecting(selector)); !isRefused(err) {
			t.Errorf("a selector with %s: %v", name, err)
		}
	}
	if _, err := (&Index{Fields: []string{"a"}, Filter: []byte(patterns(10))}).Compile(); !isRefused(err) {
		t.Errorf("a partial filter: %v", err)
	}

	query, err := Parse(selecting(`{"$or":` + list(`{"owner.city":"Oslo"}`, 5000) + `}`))
	if err != nil {
		t.Fatal(err)
	}
	m, budget, opened := newMemory(t, map[string]string{"k": `{"owner":{"city":"Oslo"}}`}), &Budget{}, 0
	for ; err == nil && opened < 100; opened++ {
		rows, _ := query.Open(nil, "")
		_, err = rows.Next(m, budget, 1)
	}
	if !isRefused(err) || opened < 10 {
		t.Errorf("after %d large queries in one call: %v", opened, err)
	}
}
