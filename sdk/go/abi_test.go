package indenture

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

type invoiceArgs struct {
	ID    string       `json:"id"`
	Due   *time.Time   `json:"due"`
	Lines []invoiceRow `json:"lines,omitempty"`
}

type invoiceRow struct {
	Count int          `json:"count"`
	Price Decimal      `json:"price"`
	Parts []invoiceRow `json:"parts,omitempty"`
}

const invoiceABI = `{"abi":1,"actions":{"raw":{},"add":{"args":{"type":"object","required":["id"],"properties":{
	"id":{"enum":["a","b"]},"due":{"anyOf":[{"type":"string"},{"type":"null"}]},
	"lines":{"type":"array","items":{"$ref":"#/$defs/row"}}},
	"$defs":{"row":{"type":"object","required":["count","price"],"properties":{"count":{"type":"integer"},
	"price":{"type":["string","number"]},"parts":{"type":"array","items":{"$ref":"#/$defs/row"}}}}}}}}}`

func TestCheckABIComparesArgsWithTheirType(t *testing.T) {
	contract := Contract{Actions: Handlers{
		"add": Typed(func(*Call, invoiceArgs) error { return nil }),
		"raw": func(*Call) error { panic("the check has run a handler") },
	}}
	for _, c := range []struct{ old, changed, fault string }{
		{"", "", ""},
		{`"due":`, `"Due":`, "args/Due: the ABI lists it, and the handler does not take it"},
		{`"due":`, `"Due":`, "args/due: the handler takes it, and the ABI does not list it"},
		{`["id"]`, `[]`, "args/id: the handler needs it, and the ABI does not require it"},
		{`["id"]`, `["id","lines"]`, "args/lines: the ABI requires it, and the handler takes it as optional"},
		{`"b"]`, `2]`, "args/id: the ABI admits integer or string, and the handler takes string"},
		{`"b"]`, `null]`, "args/id: the ABI admits null or string"},
		{`"integer"`, `"number"`, "args/lines/*/count: the ABI admits number, and the handler takes integer"},
		{`{"type":"integer"}`, `{}`, "args/lines/*/count: the ABI admits anything"},
	} {
		path := filepath.Join(t.TempDir(), "abi.json")
		if err := os.WriteFile(path, []byte(strings.Replace(invoiceABI, c.old, c.changed, 1)), 0o600); err != nil {
			t.Fatal(err)
		}
		err := contract.CheckABI(path)
		if (err == nil) != (c.fault == "") || err != nil && !strings.Contains(err.Error(), "action add: "+c.fault) {
			t.Errorf("with %s for %s: %v, want %q", c.changed, c.old, err, c.fault)
		}
	}
}

func TestAHarnessRefusesWhatAMissingMarkWouldShow(t *testing.T) {
	h := NewHarness()
	err := h.Deploy("admin", "c", Contract{ABI: []byte(`{"private":true}`)}, map[string]int{"secret": 1}).Err
	if ErrorCode(err) != "would_disclose" {
		t.Errorf("a private constructor with args: %v", err)
	}
	for name, handle := range (Handlers{
		"seal":  func(c *Call) error { c.PutFor(For("alice"), "k", 1); return nil },
		"erase": func(c *Call) error { c.Erase("k"); return nil },
	}) {
		h.Deploy("admin", "c", Contract{Actions: Handlers{name: handle}}, nil)
		if err := h.Call("alice", "c", name, nil).Err; ErrorCode(err) != "not_confidential" {
			t.Errorf("to %s without a mark: %v", name, err)
		}
	}
}
