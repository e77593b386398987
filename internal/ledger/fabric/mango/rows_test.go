package mango

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/platform/jsonx"
)

// long is cut in an entry, and longer ones begin with it.
var long = strings.Repeat("l", maxPartBytes)

type chooser struct{ *rand.Rand }

func (c chooser) pick(choices ...string) string { return choices[c.IntN(len(choices))] }

func (c chooser) text() string {
	return `"` + c.pick("", "", long[5:], long) + c.pick("", "a", "A", "ab", "b", `a\u0000`, "·", "é") + `"`
}

func (c chooser) value() string {
	return c.pick(c.text(), c.text(), c.text(), "1", "2", "-1", "null", "true", "[]", "[1,"+c.text()+"]", `{"d":1}`)
}

func (c chooser) field() string { return c.pick("a", "a", "a", "b", "b", "c.d", "_id") }

func (c chooser) condition(depth int) string {
	if depth > 0 && c.IntN(3) == 0 {
		if c.IntN(5) == 0 {
			return `{"$not":` + c.condition(depth-1) + `}`
		}
		return fmt.Sprintf(`{%q:[%s,%s]}`, c.pick("$and", "$or", "$or", "$nor"), c.condition(depth-1), c.condition(0))
	}
	operator := c.pick("$eq", "$eq", "$eq", "$ne", "$lt", "$lte", "$gt", "$gte",
		"$in", "$nin", "$exists", "$beginsWith")
	arg := c.value()
	switch operator {
	case "$in", "$nin":
		arg = "[" + c.value() + "," + c.value() + "," + c.value() + "]"
	case "$exists":
		arg = c.pick("true", "true", "false")
	case "$beginsWith":
		arg = c.text()
	}
	return fmt.Sprintf(`{%q:{%q:%s}}`, c.field(), operator, arg)
}

func TestAQueryGivesTheSameRowsWithAndWithoutAnIndex(t *testing.T) {
	c, served := chooser{rand.New(rand.NewPCG(3, 4))}, 0
	for range 40 {
		values := map[string]string{}
		for i := range 40 {
			members := []string{`"a":` + c.value(), `"b":` + c.value(), `"c":` + c.pick(`{"d":`+c.value()+`}`, "1")}
			key, _ := decode([]byte(c.text()))
			values[key.(string)+c.pick("", fmt.Sprint(i))] = "{" + strings.Join(members[c.IntN(8)/7:], ",") + "}"
		}
		index := by(slices.Compact([]string{c.field(), c.field(), c.field()}[:1+c.IntN(3)])...)
		plain, indexed := newMemory(t, values), newMemory(t, values, index)
		for range 25 {
			conditions, sort, direction := []string{c.condition(2)}, []string{}, c.pick("asc", "desc")
			for _, name := range index.Fields[:c.IntN(len(index.Fields)+1)] {
				operator := c.pick("$eq", "$gte", "$lte")
				conditions = append(conditions, fmt.Sprintf(`{%q:{%q:%s}}`, name, operator, c.value()))
			}
			first := c.IntN(len(index.Fields) + 1)
			for _, name := range index.Fields[first*c.IntN(2):] {
				sort = append(sort, fmt.Sprintf(`{%q:%q}`, name, direction))
			}
			text := fmt.Sprintf(`{"selector":{"$and":[%s]},"sort":[%s]}`, strings.Join(conditions, ","),
				strings.Join(sort, ","))
			want, got := plain.keys(t, text, 1000), indexed.keys(t, text, []int{1, 3, 1000}[c.IntN(3)])
			if paged := plain.keys(t, text, 7); !slices.Equal(paged, want) {
				t.Fatalf("%s: pages give %q, and one gives %q", text, paged, want)
			}
			if len(sort) == 0 {
				slices.Sort(got)
			}
			if !slices.Equal(got, want) {
				t.Fatalf("%s by %v: got %q, want %q", text, index.Fields, got, want)
			}
			if query, _ := Parse(text); query.chooseIndex(indexed.indexes) != nil && len(got) > 1 {
				served++
			}
		}
	}
	if served < 200 {
		t.Errorf("an index served only %d queries that have several rows", served)
	}
}

func TestAnIndexedQueryReadsLittleMoreThanItsPage(t *testing.T) {
	values := map[string]string{}
	for i := range 3000 {
		values[fmt.Sprintf("k%04d", i)] = fmt.Sprintf(`{"type":"asset","id":"%s%d","n":%d,"s":"v%[3]d"}`, long, i%3, i)
	}
	m := newMemory(t, values, by("type", "n"), by("id"), by("s"))
	for members, want := range map[string]string{
		`{"type":"asset","n":{"$gt":2000}}`:                    "k2003",
		`{"type":"asset"},"sort":[{"n":"desc"}]`:               "k2997",
		`{"type":"asset","n":{"$in":[2999,5,1500,7]}}`:         "k1500",
		`{"$or":[{"s":"v9"},{"s":"v1"},{"s":{"$gt":"v998"}}]}`: "k0999",
		`{"id":"` + long + `1"}`:                               "k0007",
		`{"s":{"$beginsWith":"v29"}}`:                          "k2900",
		`{"_id":{"$beginsWith":"k29"}}`:                        "k2902",
	} {
		text := `{"selector":` + members + `}`
		m.read = 0
		_, bookmark, _ := m.page(text, 2, "")
		records, _, err := m.page(text, 2, bookmark)
		if err != nil || len(records) == 0 || records[0].Key != want || m.read > 6 {
			t.Errorf("%s: got %.5q after %d reads: %v", text, records, m.read, err)
		}
	}
}

func TestTheIndexThatCouchDBPicksGivesTheOrder(t *testing.T) {
	open := Index{Design: "open", Fields: []string{"b"}, Filter: jsonx.Raw(`{"open":true}`)}
	m := newMemory(t, map[string]string{
		"x": `{"a":3,"b":2,"open":true}`, "y": `{"a":2,"b":1,"open":true}`, "z": `{"a":1,"b":3}`, "w": `{"a":0}`,
	}, by("b", "a"), by("a"), open)
	const both = `{"selector":{"a":{"$gt":0},"b":{"$gt":0}}`
	m.want(t, `{"selector":{"a":{"$ne":9}}}`, "w z y x")
	m.want(t, `{"selector":{"b":{"$gt":0}}}`, "x y z")
	m.want(t, both+`}`, "y x z")
	m.want(t, both+`,"use_index":["_design/d","a"]}`, "z y x")
	m.want(t, both+`,"use_index":"_design/open"}`, "y x")
}

func TestABookmarkOutlastsItsRowAndBelongsToOneOrder(t *testing.T) {
	const text = `{"selector":{"a":{"$gt":0}}}`
	values := map[string]string{"x": `{"a":2}`, "y": `{"a":1}`}
	_, bookmark, _ := newMemory(t, values, by("a")).page(text, 1, "")
	delete(values, "y")
	m := newMemory(t, values, by("a"))
	records, last, _ := m.page(text, 5, bookmark)
	none, again, _ := m.page(text, 5, last)
	if len(records) != 1 || len(none) != 0 || again != last {
		t.Errorf("got %q and %q, with the bookmarks %q and %q", records, none, last, again)
	}
	if _, first, _ := m.page(`{"selector":{"a":9}}`, 5, ""); first != "nil" {
		t.Errorf("an empty first page has the bookmark %q", first)
	}
	if _, _, err := m.page(`{"selector":{},"sort":[{"a":"desc"}]}`, 5, bookmark); err == nil {
		t.Error("a bookmark was taken in the other direction")
	}
}
