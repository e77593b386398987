package abi

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

const tokenABI = `{"abi":1,"actions":{
 "transfer":{"args":{"type":"object","required":["to","amount","symbol"],"additionalProperties":false,"properties":{
   "to":{"type":"string","pattern":"^[a-z0-9][a-z0-9._-]*$","maxLength":64},
   "amount":{"type":"string","pattern":"^[0-9]+(\\.[0-9]+)?$"},"symbol":{"type":"string"},"memo":{"type":"string"}}},
  "reads":["token:{symbol}"],"writes":["balance:{symbol}:{$sender}","balance:{symbol}:{to}"]},
 "supply":{"query":true,"result":{"type":"string"}}},
 "events":{"balance":{"args":{"type":"object","required":["account"],"properties":{"account":{"type":"string"}}}}}}`

func parse(t testing.TB, doc string) *ABI {
	t.Helper()
	parsed, err := Load([]byte(doc))
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func withArgs(schema string) string { return `{"abi":1,"actions":{"a":{"args":` + schema + `}}}` }

func doubling(levels int) string {
	defs := `"d0":{"type":"string"}`
	for i := 1; i <= levels; i++ {
		defs += fmt.Sprintf(`,"d%d":{"anyOf":[{"$ref":"#/$defs/d%d"},{"$ref":"#/$defs/d%[2]d"}]}`, i, i-1)
	}
	return fmt.Sprintf(`{"properties":{"x":{"$ref":"#/$defs/d%d"}},"$defs":{%s}}`, levels, defs)
}

func TestParseRefusesAndNamesTheCause(t *testing.T) {
	for doc, want := range map[string]string{
		``:                                     "not valid JSON",
		`{"abi":2}`:                            `"abi" must be 1`,
		`{"abi":1,"action":{}}`:                `unknown member "/action"`,
		`{"abi":1,"abi":1}`:                    "repeated",
		`{"abi":1,"actions":[]}`:               `"/actions" has the wrong type`,
		`{"abi":1,"actions":{"a/b":{}}}`:       "a name is a letter",
		`{"abi":1,"notifications":[{}]}`:       "notifications: contract",
		strings.Repeat(" ", MaxBytes+1):        "at most 131072 bytes",
		withArgs(`{"type":"strnig"}`):          "args/type",
		withArgs(`3`):                          "must be of type boolean or object",
		withArgs(`{"$ref":"other.json"}`):      "must point into its own schema",
		withArgs(`{"$ref":"` + dialect + `"}`): "must point into its own schema",
		withArgs(`{"$ref":"#/$defs/none"}`):    "must point into its own schema",
		withArgs(`{"$ref":"#"}`):               "refers to itself",
		withArgs(`{"$dynamicRef":"#a"}`):       "$dynamicRef is not supported",
		withArgs(`{"$schema":"draft-07"}`):     "$schema must be",
		withArgs(`{"pattern":"(a)\\1"}`):       "back-reference",
		withArgs(`{"minimum":1e999999999}`):    "args/minimum: a number's exponent",
		withArgs(doubling(60)):                 "steps for one value",
		withArgs(`{"pattern":"` + strings.Repeat("a{1000}", 120) + `"}`):         "instructions",
		withArgs(`{"allOf":[` + strings.Repeat("{},", maxSubschemas) + `true]}`): "subschemas",
	} {
		if _, err := CheckV2([]byte(doc)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80s: got %v, want %q", doc, err, want)
		}
	}
}

func TestAdmitGivesOneFixedReason(t *testing.T) {
	const tree = `{"properties":{"kids":{"items":{"$ref":"#"}},"n":{"type":"integer"}}}`
	for _, c := range []struct{ schema, args, want string }{
		{`{"required":["to"]}`, `{}`, `args: lacks the member "to"`},
		{`{"additionalProperties":false}`, `{"z":1,"b":1,"c":1}`, `args: has the unknown member "b"`},
		{`{"additionalProperties":{"type":"string"}}`, `{"z":1,"b":1,"c":1}`,
			`args/b: must be of type string, not number`},
		{`{"additionalProperties":{"propertyNames":{"maxLength":1}}}`, `{"z":{"yy":1},"b":{"xx":1}}`,
			`args: no member may have the name "xx"`},
		{`{"maximum":9007199254740992}`, `9007199254740993`, `args: must be at most 9007199254740992`},
		{`{"maximum":9007199254740993}`, `9007199254740993`, ``},
		{`{"multipleOf":0.01}`, `19.99`, ``},
		{`{"enum":[1,"a"]}`, `2`, `args: must be one of [1,"a"]`},
		{`{"anyOf":[{"type":"null"},{"type":"string"}]}`, `1`,
			`args: fits no alternative; for the first, args: must be of type null, not number`},
		{`{"properties":{"a b/%":{"$ref":"#/$defs/x%20y"}},"$defs":{"x y":false}}`, `{"a b/%":1}`,
			`args/a b~1%: is not allowed`},
		{`{"$id":"https://example.com/a","$schema":"` + dialect + `"}`, `1`, ``},
		{tree, `{"kids":[{"kids":[{"n":1.5}]}]}`, `args/kids/0/kids/0/n: must be of type integer, not number`},
		{`true`, `{"n":1e999999999}`, `args/n: a number's exponent lies between -400 and 400`},
		{`true`, `{"n":1,"n":2}`, `args/n: a member's name is repeated`},
		{`true`, `[1`, `args/0: not valid JSON`},
		{`true`, `1 2`, `args: more than one JSON value`},
		{
			`{"anyOf":[{"items":{"$ref":"#"},"minItems":2},{"items":{"$ref":"#"}}]}`,
			strings.Repeat("[", 60) + strings.Repeat("]", 60),
			`args: too large to check against this schema in 500000 steps`,
		},
		{`{"items":{"type":"integer"}}`, "[" + strings.Repeat("1,", 50_000) + "1]", ``},
	} {
		action := parse(t, withArgs(c.schema)).Action("a")
		for range 8 {
			got := ""
			if _, _, err := action.Admit("alice", []byte(c.args)); err != nil {
				got = err.Error()
			}
			if got != c.want {
				t.Errorf("%s on %.60s: got %q, want %q", c.schema, c.args, got, c.want)
				break
			}
		}
	}
}

func TestHintsThatCannotBeKeysAreDropped(t *testing.T) {
	action := parse(t, `{"abi":1,"actions":{"a":{"reads":["n:{n}","{absent}","{list}","{nul}","{long}","open{"],`+
		`"writes":["{$sender}","{to}"]}}}`).Action("a")
	reads, writes, err := action.Admit("alice",
		[]byte(`{"n":9007199254740993,"list":[],"nul":"\u0000","to":"alice","long":"`+strings.Repeat("x", 513)+`"}`))
	if err != nil || !slices.Equal(reads, []string{"n:9007199254740993", "open{"}) ||
		!slices.Equal(writes, []string{"alice"}) {
		t.Errorf("got %q, %q, %v", reads, writes, err)
	}
}

func TestEventsMustBeDeclaredAndValid(t *testing.T) {
	token := parse(t, tokenABI)
	if err := token.CheckEvent("balance", []byte(`{"account":"a"}`)); err != nil {
		t.Error(err)
	}
	if token.CheckEvent("balance", []byte(`{}`)) == nil || token.CheckEvent("other", []byte(`{}`)) == nil {
		t.Error("a bad event passed")
	}
	if !slices.Equal(token.ActionNames(), []string{"supply", "transfer"}) || !token.Action("supply").Query ||
		token.Action("other") != nil {
		t.Errorf("actions: %v", token.ActionNames())
	}
}

func FuzzParseAndAdmit(f *testing.F) {
	f.Add(tokenABI, `{"to":"bob","amount":"1","symbol":"USD"}`)
	f.Add(withArgs(doubling(3)), `{"x":[1e5,null]}`)
	f.Fuzz(func(t *testing.T, doc, args string) {
		parsed, err := CheckV2([]byte(doc))
		if _, again := CheckV2([]byte(doc)); fmt.Sprint(err) != fmt.Sprint(again) {
			t.Fatalf("%v, then %v", err, again)
		}
		if err != nil {
			return
		}
		for _, name := range parsed.ActionNames() {
			admit := func() string { return fmt.Sprint(parsed.Action(name).Admit("alice", []byte(args))) }
			if first, second := admit(), admit(); first != second {
				t.Fatalf("%s, then %s", first, second)
			}
		}
	})
}

// BenchmarkTransfer makes the three checks of one transfer.
func BenchmarkTransfer(b *testing.B) {
	token := parse(b, tokenABI)
	args, event := []byte(`{"to":"account12345","amount":"12.50","symbol":"USD"}`),
		[]byte(`{"account":"account12345","symbol":"USD","balance":"100.25"}`)
	b.ReportAllocs()
	for b.Loop() {
		if _, _, err := token.Action("transfer").Admit("alice", args); err != nil ||
			token.CheckEvent("balance", event) != nil || token.CheckEvent("balance", event) != nil {
			b.Fatal("refused")
		}
	}
}
