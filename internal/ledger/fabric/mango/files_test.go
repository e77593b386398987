package mango

import (
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/platform/jsonx"
)

const folder = "META-INF/statedb/couchdb/"

func TestIndexFilesAreReadAsAnEditorSavesThem(t *testing.T) {
	indexes, err := ReadIndexes(map[string][]byte{
		folder + "indexes/.DS_Store": {0},
		folder + "indexes/a.json":    []byte(`{"index":{"fields":["old"]},"ddoc":"d","name":"n"}`),
		folder + "indexes/b.json": []byte("\ufeff{\r\n" + `"index":{"fields":["a",{"b.c":"DESC"}]},"ddoc":"_design/d",` +
			`"name":"n","type":"json"}` + "\r\n"),
		folder + "collections/deals/indexes/a.json": []byte(`{"index":{"fields":["a"],"partial_filter_selector":{ "b": 1 }}}`),
	})
	const want = `[{"collection":"deals","fields":["a"],"partial_filter_selector":{"b":1}},` +
		`{"ddoc":"d","name":"n","fields":["a","b.c"]}]`
	if got := string(jsonx.MustMarshal(indexes)); err != nil || got != want {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestABadIndexFileIsRefusedWithItsNameAndCause(t *testing.T) {
	for _, c := range [][3]string{
		{"index/a.json", `{}`, "an index is a .json file in"},
		{"indexes/a.json", `{"index":`, "line 1"},
		{"indexes/a.json", `{"index":{}}`, "1 to 8 fields"},
		{"indexes/a.json", `{"index":{"field":["a"]}}`, "field"},
		{"indexes/a.json", `{"index":{"fields":[1]}}`, "is a name"},
		{"indexes/a.json", `{"index":{"fields":["a"]},"type":"text"}`, `must be "json"`},
		{"indexes/a.json", `{"index":{"fields":["a"],"partial_filter_selector":{"a":{"$no":1}}}}`, "$no"},
	} {
		_, err := ReadIndexes(map[string][]byte{folder + c[0]: []byte(c[1])})
		if err == nil || !strings.HasPrefix(err.Error(), folder+c[0]) || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%s: got %v, want %q", c[1], err, c[2])
		}
	}
}
